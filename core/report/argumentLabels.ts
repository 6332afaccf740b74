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

/** For each of some sorted texts, where it parts from the earlier ones, given how much neighbours share. */
function partings(shared: number[]): number[][] {
	const all: number[][] = [[]];
	for (const [index, length] of shared.entries())
		all.push([...all[index].filter((place) => place < length), length]);
	return all;
}

/** Short forms of the arguments of one tool's calls. Long ones keep the parts in which they differ. */
export function argumentLabels(allArgs: unknown[]): string[] {
	const texts = allArgs.map(written);
	const sorted = [...new Set(texts)].sort();
	const shared = sorted.slice(1).map((text, index) => sharedLength(text, sorted[index]));
	const fromEarlier = partings(shared);
	const fromLater = partings(shared.toReversed()).reverse();
	const labels = new Map(
		sorted.map((text, rank) => {
			const places = [...fromEarlier[rank], ...fromLater[rank]].sort((a, b) => a - b);
			return [text, around(text, places)];
		}),
	);
	return texts.map((text) => labels.get(text) ?? '');
}
