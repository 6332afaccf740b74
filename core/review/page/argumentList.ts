import { isObject, type JsonObject, SIZE_OF_A_VALUE, sizeOf } from '../../json';
import { plainKey } from '../../text';
import { type Html, markedText, markup } from '../html';
import { visibleJson } from '../visible';
import type { Differ } from './textDiff';

/** Past these, a list or an object is shown as JSON. */
const DEEPEST_LIST = 5;
const LARGEST_LIST = 50_000 * SIZE_OF_A_VALUE;

const OLD_AND_NEW = [
	['old', 'new'],
	['before', 'after'],
	['original', 'modified'],
	['search', 'replace'],
	['find', 'replace'],
];

/** Quotes tell the text "5" from the number. They are drawn by the style, so no text can imitate them. */
export function plainValue(value: unknown): Html {
	return typeof value === 'string'
		? markup`<span class="string">${markedText(value)}</span>`
		: markup`<span class="json">${visibleJson(value)}</span>`;
}

export function argumentName(name: string, fixedNames: string[]): Html {
	return markup`${markedText(name)}${fixedNames.includes(name) && markup` <span class="tag">set by the workflow</span>`}`;
}

/** The names of an old and a new text, such as `oldText` and `newText`. */
export function textPairs(object: JsonObject): Array<[string, string]> {
	const names = Object.keys(object).filter((name) => typeof object[name] === 'string');
	const byPlainName = new Map(names.map((name) => [plainKey(name), name]));
	return [...byPlainName].flatMap(([plain, name]) =>
		OLD_AND_NEW.flatMap(([old, fresh]): Array<[string, string]> => {
			const partner = plain.includes(old) && byPlainName.get(plain.replace(old, fresh));
			return partner ? [[name, partner]] : [];
		}),
	);
}

function diffs(object: JsonObject, differ: Differ): Html[] {
	return textPairs(object).map(([old, fresh]) => {
		const diff = differ(String(object[old]), String(object[fresh]));
		return markup`<dt class="change">What changes from ${markedText(old)} to ${markedText(fresh)}</dt><dd class="diff">${diff ?? markup`<i>Too much to compare here. Read both texts below.</i>`}</dd>`;
	});
}

function entryList(
	object: JsonObject,
	differ: Differ,
	depth: number,
	fixedNames: string[] = [],
): Html {
	return markup`<dl>${diffs(object, differ)}${Object.entries(object).map(
		([name, value]) =>
			markup`<dt>${argumentName(name, fixedNames)}</dt><dd>${nestedValue(value, differ, depth + 1)}</dd>`,
	)}</dl>`;
}

function nestedValue(value: unknown, differ: Differ, depth: number): Html {
	const hasParts = typeof value === 'object' && value !== null && Object.keys(value).length > 0;
	if (!hasParts || depth > DEEPEST_LIST || sizeOf(value, LARGEST_LIST) > LARGEST_LIST)
		return plainValue(value);
	if (isObject(value)) return entryList(value, differ, depth);
	return markup`<ol start="0">${Object.values(value).map((item) => markup`<li>${nestedValue(item, differ, depth + 1)}</li>`)}</ol>`;
}

export function argumentList(args: JsonObject, fixedNames: string[], differ: Differ): Html {
	if (Object.keys(args).length === 0) return markup`<p class="quiet">No arguments</p>`;
	return markup`<div class="args">${entryList(args, differ, 0, fixedNames)}</div>`;
}
