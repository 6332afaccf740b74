import { isObject, type JsonObject, tryParseJson } from '../json';
import { asText } from '../text';

/** Where frameworks and gateways put an error's words. */
const WORDS = [
	'message',
	'msg',
	'error',
	'error_description',
	'title',
	'detail',
	'details',
	'data',
];
const DEEPEST = 4;
const LONGEST_READ = 100_000;

/** Serializers write an unset error as null, as {}, or with a zero in each field. */
export function isSet(error: unknown): boolean {
	return typeof error === 'object' ? Object.values(error ?? {}).some(Boolean) : Boolean(error);
}

function isBlank(value: unknown): boolean {
	if (typeof value === 'object' && value !== null) return Object.keys(value).length === 0;
	return typeof value === 'boolean' || (value ?? '') === '';
}

function wordsIn(error: JsonObject, depth: number): string[] {
	const parts = WORDS.filter((key) => !isBlank(error[key])).map((key) =>
		errorText(error[key], depth + 1),
	);
	return parts.filter((part, index) => !parts.slice(0, index).some((each) => each.includes(part)));
}

/** The words of an error of any shape. Where it has none that are known, that is its JSON. */
export function errorText(error: unknown, depth = 0): string {
	const words = isObject(error) && depth < DEEPEST ? wordsIn(error, depth) : [];
	return words.join(': ') || asText(error).slice(0, LONGEST_READ);
}

/** The parts in which error pages say what is wrong. */
function pageText(markup: string): string {
	const parts = markup.matchAll(/<(?:title|h1|pre|message)\b[^<>]{0,200}>([^<]+)/gi);
	return [...new Set(parts.map(([, text]) => text.trim()))].join(': ');
}

/** What a server says in a body that is no result: JSON, an event, a page or plain text. */
export function replyText(body: string): string {
	const text = body.slice(0, LONGEST_READ).trim();
	if (text.startsWith('<')) return pageText(text);
	const json = tryParseJson(/^data:(.*)/m.exec(text)?.[1] ?? text);
	return json === undefined ? text : errorText(json);
}
