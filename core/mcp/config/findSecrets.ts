import { unescape } from 'node:querystring';
import { looksRandom } from './looksRandom';

export type NamedValue = [name: string, value: string];

/** A name's last word says what its value is: AUTH_TOKEN is a token, and AUTH_USER a user. */
const SECRET_NAME =
	/(authorization|token|secret|password|passwd|passphrase|apikey|cookie|signature|credentials?|(^|_)(auth|key|pass|pwd|sig|pat))$/;
const PLAIN_NAME =
	/(^|_)(id|name|user|workspace|project|tenant|org|organization|account|team|space|ref|database|public|schema|table|dataset|bucket|index|branch|commit|revision|version|region|model|sort|partition)s?(_key)?$/;
/** The word after such a flag is not its value. */
const SWITCH_NAME = /^_+(no|skip|disable|enable|use|require)_/;
/** What a setting such as AUTH or CREDENTIALS holds when it holds no secret. */
const METHOD_OR_FILE =
	/^(bearer|oauth2?|api[_-]?key|(en|dis)abled|required|optional)$|^[.~]{0,2}\/.*\.[a-z\d]{2,4}$/i;

const SCHEME = /^(Bearer|Basic|Token)\s+/i;
const BEARER_TOKEN = /(?<=\bBearer )[\w.~+/=-]+/g;
const URL_IN_TEXT = /(?<![a-z\d+])[a-z\d+]{2,30}:\/\/[^\s"']+/gi;
/** `name=value` or `"name": "value"`, as in a cookie, a connection string, a header or JSON. */
const PAIR_IN_TEXT =
	/(?<![\w-])([\w-]{1,100})["']? ?[:=] ?["']?((?:Bearer |Basic |Token )?[^\s"';,]+)/gi;
const URL_PARTS = /^[^/]*\/\/([^/?#]*)([^?#]*)\??([^#]*)/;
/** Smithery and others take their settings as JSON in base64. */
const ENCODED_JSON = /^eyJ[\w+/-]+={0,2}$/;

function wordsOf(name: string): string {
	return name.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase();
}

/** The name decides where it can, and otherwise the look of the value does. */
function isSecret([name, value]: NamedValue): boolean {
	const words = wordsOf(name);
	if (PLAIN_NAME.test(words)) return words.endsWith('key') && looksRandom(value);
	const isNamedSecret = SECRET_NAME.test(words) && !SWITCH_NAME.test(words);
	const isSetting = METHOD_OR_FILE.test(value) && !/pass|pwd/.test(words);
	return (isNamedSecret && !isSetting) || looksRandom(value);
}

function secretsIn(values: NamedValue[]): string[] {
	return values.filter(isSecret).map(([, value]) => value.replace(SCHEME, ''));
}

/** Inside a longer text only names count, since a colon or an equals sign is often not a pair's. */
function secretsInPairs(text: string): string[] {
	const pairs = [...text.matchAll(PAIR_IN_TEXT)].map(([, name, value]): NamedValue => [
		name,
		value,
	]);
	return secretsIn(pairs.filter(([name]) => SECRET_NAME.test(wordsOf(name))));
}

/** A segment is named by the one before it, but /auth/callback and /token/refresh are routes. */
function pathValues(path: string): NamedValue[] {
	const segments = path.split('/').map((segment) => unescape(segment));
	return segments
		.map((segment, index): NamedValue => [segments[index - 1] ?? '', segment])
		.filter(([name, segment]) => looksRandom(segment) || (name !== 'auth' && /\d/.test(segment)));
}

/** A server may read a plus sign as itself or as a space, and may echo either. */
function queryValues(query: string): NamedValue[] {
	return [...new URLSearchParams(query.replaceAll('+', '%2B')), ...new URLSearchParams(query)];
}

/** Takes text, because a connection string with several hosts or `;name=value` is no valid URL. */
export function secretsInUrl(url: string): string[] {
	const [, authority = '', path = '', query = ''] = URL_PARTS.exec(url) ?? [];
	const [user, ...rest] = authority.slice(0, Math.max(0, authority.lastIndexOf('@'))).split(':');
	const password = rest.join(':');
	const values = [...pathValues(path), ...queryValues(query)];
	const encoded = values.map(([, value]) => value).filter((value) => ENCODED_JSON.test(value));
	return [
		password,
		unescape(password),
		...secretsIn([['', user], ...values]),
		...encoded.flatMap((value) => secretsInPairs(Buffer.from(value, 'base64').toString())),
		...url.split(';').slice(1).flatMap(secretsInPairs),
	].filter(Boolean);
}

/** Picks the secrets out of headers, variables or arguments, and out of the text inside each. */
export function secretsAmong(values: NamedValue[]): string[] {
	return values.flatMap(([name, value]) => {
		const urls = value.match(URL_IN_TEXT) ?? [];
		const found = [
			...secretsIn([[name, value]]),
			...urls.flatMap(secretsInUrl),
			...secretsInPairs(value.replace(URL_IN_TEXT, ' ')),
			...(value.match(BEARER_TOKEN) ?? []),
		];
		return [...new Set(found)];
	});
}

/** Each argument, named by its flag. */
export function argumentValues(args: string[]): NamedValue[] {
	return args.map((arg, index) => {
		const [, flag, value] = /^(--?[\w-]+|\w+)=(?!=*$)(.*)$/.exec(arg) ?? [];
		if (flag) return [flag, value];
		const previous = args[index - 1] ?? '';
		const isValue = /^-[\w-]+$/.test(previous) && !arg.startsWith('--');
		return [isValue ? previous : '', arg];
	});
}
