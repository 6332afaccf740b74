import { isObject } from '../json';
import { safeEnd } from '../text';

const OPENING_CHARACTERS = 60;
const BEFORE_DIFFERENCE = 15;
const AFTER_DIFFERENCE = 25;

function written(args: unknown): string {
	if (!isObject(args)) return JSON.stringify(args) ?? '';
	return Object.entries(args)
		.map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
		.join(', ');
}

function sharedLength(a: string, b: string): number {
	let length = 0;
	while (length < a.length && a[length] === b[length]) length++;
	return length;
}

/** The text's opening and the surroundings of each place, with an ellipsis for what lies between. */
function around(text: string, places: number[]): string {
	let end = safeEnd(text, OPENING_CHARACTERS);
	let label = text.slice(0, end);
	for (const place of places) {
		if (place < end) continue;
		const start = Math.max(end, safeEnd(text, place - BEFORE_DIFFERENCE));
		if (start > end) label += '…';
		end = safeEnd(text, place + AFTER_DIFFERENCE);
		label += text.slice(start, end);
	}
	return end < text.length ? `${label}…` : label;
}

/** Where a text parts from the others, given how much each next one shares with its neighbour. */
function partings(shared: number[]): number[] {
	const places: number[] = [];
	for (const length of shared) if (length < (places.at(-1) ?? Infinity)) places.push(length);
	return places;
}

/** Short forms of the arguments of one tool's calls. Long ones keep the parts in which they differ. */
export function argumentLabels(allArgs: unknown[]): string[] {
	const texts = allArgs.map(written);
	const sorted = [...new Set(texts)].sort();
	const shared = sorted.slice(1).map((text, index) => sharedLength(text, sorted[index]));
	return texts.map((text) => {
		const rank = sorted.indexOf(text);
		const places = [...partings(shared.slice(0, rank).reverse()), ...partings(shared.slice(rank))];
		return around(
			text,
			places.sort((a, b) => a - b),
		);
	});
}
