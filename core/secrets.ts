/** Shorter values are everyday words and numbers, and masking them would corrupt results. */
const SHORTEST_SECRET = 6;
/** V8 refuses a pattern that holds a very long text. */
const LONGEST_IN_PATTERN = 1_000;
const MASK = '[secret]';

export type Redact = (text: string) => string;

/** Finds all secrets of a usual length in one pass over a text, however many there are. */
export function redactor(secrets: readonly string[]): Redact {
	const spellings = secrets
		.filter((secret) => secret.length >= SHORTEST_SECRET)
		.flatMap((secret) => [
			secret,
			encodeURIComponent(secret.toWellFormed()),
			JSON.stringify(secret).slice(1, -1),
		]);
	const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
	const searches: Array<string | RegExp> = longestFirst.filter(
		({ length }) => length > LONGEST_IN_PATTERN,
	);
	// The mask matches itself, so that a password such as "secret" is not found inside it.
	const usual = [...longestFirst.slice(searches.length), MASK];
	searches.push(new RegExp(usual.map(RegExp.escape).join('|'), 'g'));
	return (text) => searches.reduce<string>((rest, search) => rest.replaceAll(search, MASK), text);
}
