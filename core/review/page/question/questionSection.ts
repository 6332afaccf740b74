import type { ServerQuestion } from '../../../waiting/approval';
import { type Html, markedText, markup } from '../../html';
import { readVisitAddress } from '../../visitAddress';
import { SERVER_WORDS_LABEL } from '../../words';
import { argumentList } from '../argumentList';
import { background, choiceBetween, type Drawing } from '../callParts';
import { errorAt, fieldRow } from '../controls';
import type { Slot } from '../slots';
import { riskTag } from '../toolSection';
import { askedNames, formSchemaOf, questionFields } from './questionFields';

export type QuestionSlot = Slot & { call: ServerQuestion };

export function isQuestionSlot(slot: Slot): slot is QuestionSlot {
	return slot.call.kind === 'input';
}

/** What the button or the mark that says yes is called. */
export function answerLabel(slot: QuestionSlot): string {
	if (slot.call.url !== undefined) return 'Done, go on';
	return askedNames(formSchemaOf(slot)).length > 0 ? 'Answer' : 'Confirm';
}

/** As the browser will read it, in which form no character can hide. */
function webAddress({ href, host, protocol, username, password }: URL): Html {
	const hostAt = username || password ? href.indexOf('@') + 1 : `${protocol}//`.length;
	return markup`<p class="host">It leads to <b>${host}</b></p><p class="address"><a href="${href}" target="_blank" rel="noopener noreferrer">${href.slice(0, hostAt)}<b>${host}</b>${href.slice(hostAt + host.length)}</a></p>`;
}

function visit(url: string): Html {
	const address = readVisitAddress(url);
	const warnings = address.warnings.map(
		(each) => markup`<p class="warning">${markedText(each)}</p>`,
	);
	const shown =
		address.kind === 'web'
			? markup`${webAddress(address.url)}<p class="quiet">Open it only if you trust that host. It opens in a new tab: come back here when you are done.</p>`
			: markup`<p class="address">${markedText(address.text)}</p>`;
	return markup`<h3>The address that it asks you to open</h3>${warnings}${shown}`;
}

function form(slot: QuestionSlot, { draft, timeZone, isViewOnly }: Drawing): Html | false {
	const fields = isViewOnly ? [] : questionFields(slot, timeZone);
	if (fields.length === 0) return false;
	return markup`<h3>The server's form</h3>${fields.map((field) => fieldRow(field, draft, timeZone))}<p class="quiet">Your answer goes to the server, and n8n keeps it. Give no password or key here.</p>`;
}

/** A server's question, with the call that it belongs to folded away beneath it. */
export function questionSection(slot: QuestionSlot, drawing: Drawing): Html {
	const { call, position, group } = slot;
	const choice = choiceBetween(slot, drawing, [
		['answer', answerLabel(slot)],
		['decline', 'Decline'],
	]);
	return markup`<section class="tool question" id="tool${group}">
<header><h2>${markedText(call.tool)}</h2><p class="server">on <b>${markedText(call.server)}</b> ${riskTag(call)}</p></header>
<div class="shared" id="call${position}"><p class="description">${drawing.callCount > 1 ? `Call ${position + 1}` : 'This call'} has already begun. Declining does not undo what it has done so far.</p>
<h3>${SERVER_WORDS_LABEL}</h3><blockquote class="note">${markedText(call.message)}</blockquote>
${call.url === undefined ? form(slot, drawing) : visit(String(call.url))}
<details><summary>The call and its arguments</summary><p class="description">${markedText(call.description)}</p>${background(call)}<h3>Arguments</h3>${argumentList(call.args, call.fixedArgNames ?? [], drawing.differ)}</details>
${choice && markup`${choice}${errorAt(`choice${position}`, drawing.draft)}`}</div></section>`;
}
