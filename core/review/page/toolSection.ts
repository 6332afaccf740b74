import { plural } from '../../text';
import { inTurn } from '../../timeLimit';
import type { ShownCall } from '../../waiting/requests';
import { type Html, markedText, markup } from '../html';
import { labelOf, riskOf } from '../risk';
import { votesInWords } from '../words';
import { argumentList } from './argumentList';
import { background, choice, type Drawing, editorFor, markButtons } from './callParts';
import { callTable, columnsOf } from './callTable';
import type { Slot } from './slots';

const LONG_DESCRIPTION = 240;

export function riskTag(call: ShownCall): Html {
	const look = call.kind === 'input' ? 'asks' : riskOf(call);
	return markup`<span class="tag ${look}">${labelOf(call)}</span>`;
}

function haveSameBackground(one: ShownCall, other: ShownCall): boolean {
	const isSame = (key: 'question' | 'context' | 'rationale'): boolean => one[key] === other[key];
	return (
		isSame('question') &&
		isSame('context') &&
		isSame('rationale') &&
		votesInWords(one) === votesInWords(other)
	);
}

function card(slot: Slot, drawing: Drawing, hasOwnBackground: boolean): Html {
	const { call, position } = slot;
	return markup`<article class="call" id="call${position}">${hasOwnBackground && background(call)}
<h3>Arguments${drawing.callCount > 1 && ` of call ${position + 1}`}</h3>${argumentList(call.args, call.fixedArgNames ?? [], drawing.differ)}
${editorFor(slot, drawing)}${choice(slot, drawing)}</article>`;
}

async function calls(slots: Slot[], drawing: Drawing, hasOwnBackgrounds: boolean): Promise<Html> {
	const columns = await inTurn(() => columnsOf(slots));
	if (columns) return callTable(slots, columns, drawing, hasOwnBackgrounds);
	const cards: Html[] = [];
	for (const slot of slots) cards.push(await inTurn(() => card(slot, drawing, hasOwnBackgrounds)));
	return markup`${cards}`;
}

function standingChoice(slots: Slot[], { draft, isViewOnly }: Drawing): Html | false {
	const name = `standing${slots[0].group}`;
	if (isViewOnly || !slots.some(({ call }) => call.allowForRestOfRun)) return false;
	return markup`<label class="standing"><input type="checkbox" name="${name}" value="on"${draft.form.has(name) && markup` checked`}> If I accept, also accept later calls of this tool for the rest of this run</label>`;
}

/** The calls of one tool, under a name that stays in view. */
export async function toolSection(slots: Slot[], drawing: Drawing): Promise<Html> {
	const [{ call, group }] = slots;
	const description = markup`<p class="description">${markedText(call.description)}</p>`;
	const isLong = String(call.description).length > LONG_DESCRIPTION;
	const hasOwnMarks = !drawing.isViewOnly && slots.length > 1 && slots.length < drawing.callCount;
	const isBackgroundShared = slots.every((slot) => haveSameBackground(slot.call, call));
	return markup`<section class="tool ${riskOf(call)}" id="tool${group}">
<header><h2>${markedText(call.tool)}</h2><p class="server">${slots.length > 1 && `${plural(slots.length, 'call')} `}on <b>${markedText(call.server)}</b> ${riskTag(call)}</p></header>
<div class="shared">${isLong ? markup`<details><summary>The server's description</summary>${description}</details>` : description}
${isBackgroundShared && background(call)}${hasOwnMarks && markButtons(group, `these ${slots.length.toLocaleString('en-US')}`)}</div>
${await calls(slots, drawing, !isBackgroundShared)}${standingChoice(slots, drawing)}</section>`;
}
