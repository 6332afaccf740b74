import type { Change } from 'diff';
import { type Html, markedText, markup } from '../html';

/** Nothing, if the texts are too long or too unlike to compare in time. */
export type Differ = (before: string, after: string) => Html | undefined;

const LONGEST_TEXTS = 200_000;
const MOST_CHANGES = 3_000;
const ONE_DIFF_MS = 40;
const ALL_DIFFS_MS = 120;

function part({ value, added, removed }: Change): Html {
	if (!added && !removed) return markedText(value);
	// A changed line end would otherwise have nothing to colour.
	const text = markedText(value.replace(/\r?\n/g, (end) => (end === '\n' ? '↵\n' : '␍↵\n')));
	return added ? markup`<ins>${text}</ins>` : markup`<del>${text}</del>`;
}

/** Compares word by word. The diffs of one page share an allowance of time. */
export async function loadDiffer(): Promise<Differ> {
	const { diffWordsWithSpace } = await import('diff');
	let leftMs = ALL_DIFFS_MS;
	return (before, after) => {
		if (leftMs <= 0 || before.length + after.length > LONGEST_TEXTS) return undefined;
		const started = performance.now();
		const changes = diffWordsWithSpace(before, after, { timeout: Math.min(leftMs, ONE_DIFF_MS) });
		const diff =
			changes && changes.length <= MOST_CHANGES ? markup`${changes.map(part)}` : undefined;
		leftMs -= performance.now() - started;
		return diff;
	};
}
