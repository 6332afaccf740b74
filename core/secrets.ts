/** Shorter values are everyday words and numbers, so they are masked only where a text calls them a secret. */
const SHORTEST_SECRET = 6;
/** V8 refuses a pattern that holds a very long text. */
const LONGEST_IN_PATTERN = 1_000;
const MASK = '[secret]';

/** The value after a secret's name, or the password in a URL. */
const LABELLED_VALUE =
	/(?<=(?:token|secret|password|passwd|pwd|api[_-]?key)\\?["']? ?[:=] ?\\?["']?|\bBearer )[^\s"'\\,;&]{1,6}(?![^\s"'\\,;&])|(?<=:\/\/[^\s:/@]{0,64}:)[^\s/@]{1,5}(?=@)/gi;
/** What a setting with a secret's name holds when it is a switch. */
const SWITCH_VALUE = /^(true|false|null|none|yes|no|on|off|\d)$/i;
const BASE64_WORD = /(?<![\w+/-])[\w+/-]{8,4096}(?![\w+/-])={0,2}/g;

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

/** Only a word of its own: a mask inside longer base64 would corrupt a file. */
function maskInBase64(secrets: string[]): Redact {
	const words = new Set(
		secrets.flatMap((secret) => [
			Buffer.from(secret).toString('base64').replaceAll('=', ''),
			Buffer.from(secret).toString('base64url'),
		]),
	);
	return (text) =>
		text.replace(BASE64_WORD, (word) => (words.has(word.replaceAll('=', '')) ? MASK : word));
}

function maskWhereLabelled(secrets: string[]): Redact {
	const values = new Set(secrets.filter((secret) => secret && !SWITCH_VALUE.test(secret)));
	if (values.size === 0) return (text) => text;
	return (text) =>
		text.replace(LABELLED_VALUE, (value) => {
			if (values.has(value)) return MASK;
			// A sentence may end with it.
			return values.has(value.replace(/[.)}]$/, '')) ? MASK + value.slice(-1) : value;
		});
}

export function redactor(secrets: readonly string[]): Redact {
	const long = secrets.filter(({ length }) => length >= SHORTEST_SECRET);
	const short = secrets.filter(({ length }) => length < SHORTEST_SECRET);
	const steps = [maskAnywhere(long), maskInBase64(long), maskWhereLabelled(short)];
	return (text) => steps.reduce((rest, step) => step(rest), text);
}
