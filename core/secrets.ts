const SECRET_NAME = /auth|key|token|secret|pass|pwd|cookie|sig|credential|(^|[_-])pat$/i;
const OPAQUE_VALUE = /^(?=.*\d)(?=.*[a-z])[\w=+-]{24,}$/i;

/** Shorter values are everyday words and numbers, and masking them would corrupt results. */
const SHORTEST_SECRET = 6;

export type Redact = (text: string) => string;

/** Picks the secrets out of headers, variables or query parameters, by their name or their look. */
export function secretsAmong(entries: Iterable<[string, string]>): string[] {
	return [...entries]
		.filter(([name, value]) => SECRET_NAME.test(name) || OPAQUE_VALUE.test(value))
		.map(([, value]) => value.replace(/^(Bearer|Basic|Token)\s+/i, ''));
}

export function secretsInUrl(url: URL): string[] {
	const segments = url.pathname.split('/').map((segment): [string, string] => ['', segment]);
	return secretsAmong([...url.searchParams, ...segments]);
}

export function redactor(secrets: readonly string[]): Redact {
	const spellings = secrets
		.filter((secret) => secret.length >= SHORTEST_SECRET)
		.flatMap((secret) => [
			secret,
			encodeURIComponent(secret.toWellFormed()),
			JSON.stringify(secret).slice(1, -1),
		]);
	const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
	return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text);
}
