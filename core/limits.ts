export const MEGABYTE = 1024 * 1024;

export const LIMITS = {
	responseBytes: 32 * MEGABYTE,
	listEntries: 5_000,
	listPages: 500,
	schemaDepth: 64,
	schemaBytes: MEGABYTE,
	configurationBytes: MEGABYTE,
	redirects: 5,
	submissionBytes: MEGABYTE,
	/** One check or one step of a template. The rest of 250 ms is for what cannot be interrupted. */
	blockingMs: 150,
	patternCharacters: 20_000,
	/** How often a server may ask during one call, and for how many answers at once. */
	inputRounds: 20,
	inputRequests: 20,
	inputRequestBytes: 100_000,
	requestStateBytes: MEGABYTE,
} as const;

export const DEFAULTS = {
	resultCharacters: 50_000,
	maxSteps: 25,
	concurrency: 16,
	/** How far an unset Concurrency may grow. */
	mostConcurrency: 128,
	toolSearchAbove: 100,
	modelTimeoutSeconds: 300,
	modelRetries: 4,
	connectTimeoutSeconds: 15,
	requestTimeoutSeconds: 60,
	requestCeilingSeconds: 600,
	taskSeconds: 24 * 60 * 60,
	streamIdleSeconds: 300,
	serverRetries: 2,
	backoffMs: 500,
} as const;
