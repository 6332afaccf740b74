/** Shorter values are everyday words and numbers, so they are masked only where a text calls them a secret. */
const SHORTEST_SECRET = 6;
/** V8 refuses a pattern that holds a very long text. */
const LONGEST_IN_PATTERN = 1_000;
const MASK = '[secret]';

/** What stands before a secret that is given by name, and before the password in a URL. */
const LABEL =
	/(?i:token|secret|password|passwd|pwd|api[_-]?key)\\?["']? ?[:=] ?\\?["']?|\bBearer |:\/\/[^\s:/@]{0,64}:/;
const VALUE_END = /[.)}]?(?:[\s"'\\,;&@]|$)/;
/** What a setting with a secret's name holds when it is a switch. */
const SWITCH_VALUE = /^(true|false|null|none|yes|no|on|off|\d)$/i;
const BASE64_LETTER = /[\w+/-]/;

const HTML_ESCAPES: Record<string, string> = {
	'&': '&amp;',
	'<': '&lt;',
	'>': '&gt;',
	'"': '&quot;',
	"'": '&#39;',
};

export type Redact = (text: string) => string;

/** As it is, and as servers escape it for a URL, a form, JSON and HTML. */
function spellingsOf(secret: string): string[] {
	const inUrl = encodeURIComponent(secret.toWellFormed());
	const inJson = JSON.stringify(secret).slice(1, -1);
	return [
		secret,
		inUrl,
		inUrl.replaceAll('%2F', '/'),
		new URLSearchParams({ '': secret }).toString().slice(1),
		inJson,
		inJson.replaceAll('/', '\\/'),
		secret.replace(/[&<>"']/g, (character) => HTML_ESCAPES[character]),
	];
}

/** Finds all secrets of a usual length in one pass over a text, however many there are. */
function maskAnywhere(secrets: string[]): Redact {
	const longestFirst = [...new Set(secrets.flatMap(spellingsOf))].sort(
		(a, b) => b.length - a.length,
	);
	const searches: Array<string | RegExp> = longestFirst.filter(
		({ length }) => length > LONGEST_IN_PATTERN,
	);
	// The mask matches itself, so that a password such as "secret" is not found inside it.
	const usual = [...longestFirst.slice(searches.length), MASK];
	searches.push(new RegExp(usual.map(RegExp.escape).join('|'), 'g'));
	return (text) => searches.reduce<string>((rest, search) => rest.replaceAll(search, MASK), text);
}

/** `surround` puts the texts first, since V8 finds a pattern quickly only by how it begins. */
function maskInPlace(texts: string[], surround: (anyText: string) => string): Redact {
	if (texts.length === 0) return (text) => text;
	const pattern = new RegExp(
		surround(`(?:${[...new Set(texts)].map(RegExp.escape).join('|')})`),
		'g',
	);
	return (text) => text.replace(pattern, MASK);
}

/** Only a word of its own: a mask inside longer base64 would corrupt a file. */
function maskInBase64(secrets: string[]): Redact {
	const words = secrets
		.map((secret) => Buffer.from(secret))
		.flatMap((bytes) => [bytes.toString('base64').replaceAll('=', ''), bytes.toString('base64url')])
		.filter(({ length }) => length <= LONGEST_IN_PATTERN);
	const letter = BASE64_LETTER.source;
	return maskInPlace(words, (word) => `${word}(?!${letter})(?<=(?<!${letter})${word})={0,2}`);
}

function maskWhereLabelled(secrets: string[]): Redact {
	const values = secrets.filter((secret) => secret && !SWITCH_VALUE.test(secret));
	return maskInPlace(
		values,
		(value) => `${value}(?=${VALUE_END.source})(?<=(?:${LABEL.source})${value})`,
	);
}

export function redactor(secrets: readonly string[]): Redact {
	const long = secrets.filter(({ length }) => length >= SHORTEST_SECRET);
	const short = secrets.filter(({ length }) => length < SHORTEST_SECRET);
	const steps = [maskAnywhere(long), maskInBase64(long), maskWhereLabelled(short)];
	return (text) => steps.reduce((rest, step) => step(rest), text);
}
