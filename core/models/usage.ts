import { z } from 'zod';

export const usage = z.object({
	/** Those read from the cache and written to it included. */
	inputTokens: z.number(),
	cachedInputTokens: z.number(),
	cacheWriteTokens: z.number(),
	/** Reasoning included. */
	outputTokens: z.number(),
	reasoningTokens: z.number(),
});

export type Usage = z.output<typeof usage>;

/** What a provider says about one request, as far as its price depends on it. */
export interface Metered {
	usage: Usage;
	/** The provider's name for the model that answered, which may be more exact than ours. */
	model?: string;
	serviceTier?: string;
	/** Anthropic's fast mode costs more. */
	speed?: string;
	/** The cache writes that are kept for an hour, which cost more. */
	hourCacheWriteTokens?: number;
}

export function tokenCount(reported: unknown): number {
	const count = Number(reported);
	return Number.isFinite(count) && count > 0 ? count : 0;
}

export function reportedName(reported: unknown): string | undefined {
	return typeof reported === 'string' && reported ? reported : undefined;
}

type Counts = Partial<Record<keyof Usage | 'totalTokens', unknown>>;

/** Takes counts as a server gave them. No part comes out larger than its whole. */
export function usageFrom(counts: Counts): Usage {
	const inputTokens = tokenCount(counts.inputTokens);
	const cachedInputTokens = Math.min(inputTokens, tokenCount(counts.cachedInputTokens));
	const written = tokenCount(counts.cacheWriteTokens);
	const spoken = tokenCount(counts.outputTokens);
	// xAI and Gemini leave reasoning out of the output, and have it in the total.
	const outputTokens = Math.max(spoken, tokenCount(counts.totalTokens) - inputTokens);
	const reasoning = tokenCount(counts.reasoningTokens) || outputTokens - spoken;
	return {
		inputTokens,
		cachedInputTokens,
		cacheWriteTokens: Math.min(inputTokens - cachedInputTokens, written),
		outputTokens,
		reasoningTokens: Math.min(outputTokens, reasoning),
	};
}

export function totalTokens({ inputTokens, outputTokens }: Usage): number {
	return inputTokens + outputTokens;
}

export function addUsage(sum: Usage, used: Usage): void {
	for (const key of usage.keyof().options) sum[key] += used[key];
}
