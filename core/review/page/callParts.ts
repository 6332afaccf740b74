import { sizeOf } from '../../json';
import type { ShownCall } from '../../waiting/requests';
import { type Html, markedText, markup } from '../html';
import { RATIONALE_LABEL, votesInWords } from '../words';
import { errorLink } from './controls';
import type { Draft, Mark } from './draft';
import { editor, editorOnRequest } from './editor';
import type { Slot } from './slots';
import type { Differ } from './textDiff';

/** What every call on one page is drawn with. */
export interface Drawing {
	draft: Draft;
	differ: Differ;
	callCount: number;
	isViewOnly: boolean;
	timeZone: string;
}

const MOST_EDITORS = 25;
const LARGE_ARGS = 100_000;

function note(heading: string, text: string): Html | false {
	return Boolean(text) && markup`<h3>${heading}</h3><p class="note">${markedText(text)}</p>`;
}

/** Why the call was made, and who else has voted on it. */
export function background(call: ShownCall): Html {
	const votes = votesInWords(call);
	return markup`${note('Question', call.question)}${note('Context', call.context)}${note(RATIONALE_LABEL, call.rationale)}${votes && markup`<p class="votes">${markedText(votes)}</p>`}`;
}

export function choiceBetween(
	{ position }: Slot,
	{ draft, callCount, isViewOnly }: Drawing,
	marks: Array<[value: Mark, label: string]>,
): Html | false {
	if (isViewOnly || callCount === 1) return false;
	const name = `choice${position}`;
	const options = marks.map(
		([value, label]) =>
			markup`<label class="${value}"><input type="radio" name="${name}" value="${value}"${draft.form.get(name) === value && markup` checked`}>${label}</label>`,
	);
	const isAsked = marks.some(([value]) => value === 'answer');
	return markup`<div class="choice" role="radiogroup" aria-label="Decision on call ${position + 1}"${isAsked && markup` id="${name}" ${errorLink(name, draft)}`}>${options}</div>`;
}

export function choice(slot: Slot, drawing: Drawing): Html | false {
	return choiceBetween(slot, drawing, [
		['accept', 'Accept'],
		['reject', 'Reject'],
	]);
}

export function editorFor(slot: Slot, { draft, callCount, isViewOnly }: Drawing): Html | false {
	if (isViewOnly) return false;
	const { args, allowEdits } = slot.call;
	const isHeavy = callCount > MOST_EDITORS || (allowEdits && sizeOf(args, LARGE_ARGS) > LARGE_ARGS);
	return (isHeavy ? editorOnRequest : editor)(slot, draft, callCount > 1);
}

/** They set the marks of the calls that they reach, and decide nothing. */
export function markButtons(reach: string | number, words: string): Html {
	const button = (value: string, label: string): Html =>
		markup`<button name="mark" value="${value} ${reach}" formaction="#${typeof reach === 'number' && `tool${reach}`}">${label} ${words}</button>`;
	return markup`<div class="marks"><span>Mark:</span>${button('accept', 'Accept')}${button('reject', 'Reject')}</div>`;
}
