/** A name's last word says what its value is: AUTH_TOKEN is a token, and AUTH_USER a user. */
const SECRET_NAME =
	/(authorization|token|secret|password|passwd|apikey|cookie|signature|credentials?|(^|_)(auth|key|pass|pwd|sig|pat))$/;
const PLAIN_NAME =
	/(^|_)(id|name|user|workspace|project|tenant|org|organization|account|team|space|ref|database|public)s?(_key)?$/;
const OPAQUE_VALUE = /^(?=.*\d)(?=.*[a-z])[\w=+-]{24,}$/i;

/** The password in a connection string, or a token inside a larger value. */
const EMBEDDED = /(?<=:\/\/[^\s:/@]{0,200}:)[^\s/@]+(?=@)|(?<=\bBearer )[\w.~+/=-]+/g;

/** Shorter values are everyday words and numbers, and masking them would corrupt results. */
const SHORTEST_SECRET = 6;

export type Redact = (text: string) => string;

function isSecret(name: string, value: string): boolean {
	const words = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase();
	const isOpaque = OPAQUE_VALUE.test(value);
	return PLAIN_NAME.test(words)
		? isOpaque && words.endsWith('key')
		: isOpaque || SECRET_NAME.test(words);
}

/** Picks the secrets out of headers, variables or query parameters, by their name or their look. */
export function secretsAmong(entries: Iterable<[string, string]>): string[] {
	return [...entries].flatMap(([name, value]) => [
		...(isSecret(name, value) ? [value.replace(/^(Bearer|Basic|Token)\s+/i, '')] : []),
		...(value.match(EMBEDDED) ?? []),
	]);
}

export function secretsInUrl(url: URL): string[] {
	const segments = url.pathname.split('/');
	const named = segments.map((segment, index): [string, string] => [
		segments[index - 1] ?? '',
		segment,
	]);
	return secretsAmong([
		...url.searchParams,
		...named.filter(([, segment]) => OPAQUE_VALUE.test(segment)),
	]);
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
