import { isObject } from '../../json';
import { plural } from '../../text';
import type { Approval } from '../../waiting/approval';
import type { CallReport } from '../../waiting/standing';
import { type Html, markedText, markup } from '../html';
import { RISK_LABELS, riskOf } from '../risk';
import { visibleJson } from '../visible';
import { clockTime, RATIONALE_LABEL, votesInWords } from '../words';
import { page } from './layout';
import type { Slot } from './slots';

export interface Review {
	slots: Slot[];
	approver: string;
	/** How the calls of this approver's previous request stand. */
	earlier: CallReport[];
	/** It is decided by the buttons of its Slack message, and not here. */
	isViewOnly: boolean;
	expiresAt: number;
	now: number;
	timeZone: string;
	/** A submission that was refused, shown again so that nothing typed is lost. */
	refused?: { form: Map<string, string>; message: string };
}

const LONG_DESCRIPTION = 240;

function argumentList({ args, fixedArgNames }: Approval): Html {
	const entries = Object.entries(isObject(args) ? args : { '(not an object)': args });
	if (entries.length === 0) return markup`<p class="quiet">No arguments</p>`;
	return markup`<dl class="args">${entries.map(
		([name, value]) =>
			markup`<dt>${markedText(name)}${fixedArgNames?.includes(name) && markup` <span class="tag">set by the workflow</span>`}</dt>${
				typeof value === 'string'
					? markup`<dd class="string">${markedText(value)}</dd>`
					: markup`<dd>${visibleJson(value)}</dd>`
			}`,
	)}</dl>`;
}

function choice({ refused }: Review, name: string, legend: string, suffix = ''): Html {
	const option = (value: string, label: string): Html =>
		markup`<label class="${value}"><input type="radio" name="${name}" value="${value}"${refused?.form.get(name) === value && markup` checked`}> ${label}${suffix}</label>`;
	return markup`<fieldset class="choice"><legend>${legend}</legend>${option('accept', 'Accept')}${option('reject', 'Reject')}</fieldset>`;
}

/** A text area, since Enter in a one-line field would press the form's first button. */
function reasonField({ refused }: Review, name: string, label: string): Html {
	return markup`<label class="field">${label}<textarea name="${name}" rows="2" maxlength="2000">${refused?.form.get(name)}</textarea></label>`;
}

function note(heading: string, text: string): Html | false {
	return Boolean(text) && markup`<h3>${heading}</h3><p class="question">${markedText(text)}</p>`;
}

function editor(review: Review, { call, position }: Slot): Html | false {
	const reason =
		review.slots.length > 1 && reasonField(review, `reason${position}`, 'Reason for this call');
	if (!call.allowEdits)
		return reason && markup`<details><summary>Give a reason</summary>${reason}</details>`;
	const original = visibleJson(call.args);
	const typed = review.refused?.form.get(`args${position}`)?.replaceAll('\r\n', '\n') ?? original;
	const rows = Math.min(original.split('\n').length + 1, 14);
	return markup`<details${typed !== original && markup` open`}><summary>Edit the arguments${reason && ' or give a reason'}</summary>
<label class="field">Arguments as JSON<textarea class="code" name="args${position}" rows="${rows}" spellcheck="false" autocapitalize="off" autocorrect="off">${typed}</textarea></label>
${reason}</details>`;
}

function callSection(review: Review, slot: Slot): Html {
	const { call, position } = slot;
	const isOneOfMany = review.slots.length > 1;
	const votes = votesInWords(call);
	return markup`<article class="call">
<h3>${isOneOfMany && `Call ${position + 1} · `}Question</h3><p class="question">${markedText(call.question)}</p>
${note('Context', call.context)}${note(RATIONALE_LABEL, call.rationale)}
<h3>Arguments</h3>${argumentList(call)}${votes && markup`<p class="votes">${markedText(votes)}</p>`}
${editor(review, slot)}
${isOneOfMany && choice(review, `choice${position}`, `Decision on call ${position + 1}`)}</article>`;
}

function standingChoice({ refused }: Review, slots: Slot[]): Html | false {
	const name = `standing${slots[0].group}`;
	return (
		slots.some(({ call }) => call.allowForRestOfRun) &&
		markup`<label class="standing"><input type="checkbox" name="${name}" value="on"${refused?.form.has(name) && markup` checked`}> If I accept, also accept later calls of this tool for the rest of this run</label>`
	);
}

function groupSection(review: Review, slots: Slot[]): Html {
	const [{ call, group }] = slots;
	const risk = riskOf(call);
	const description = markup`<p class="description">${markedText(call.description)}</p>`;
	const isLong = String(call.description).length > LONG_DESCRIPTION;
	const hasOwnChoice = slots.length > 1 && slots.length < review.slots.length;
	return markup`<section class="tool ${risk}"><header>
<h2>${markedText(call.tool)}</h2><p class="server">on <b>${markedText(call.server)}</b> <span class="tag ${risk}">${RISK_LABELS[risk]}</span></p>
${isLong ? markup`<details><summary>The server's description</summary>${description}</details>` : description}
${hasOwnChoice && choice(review, `group${group}`, 'Decision on the calls of this tool', ` these ${slots.length}`)}
</header>${slots.map((slot) => callSection(review, slot))}${standingChoice(review, slots)}</section>`;
}

export function reviewPage(review: Review): string {
	const { slots, approver, expiresAt, now, timeZone, refused } = review;
	const isMany = slots.length > 1;
	const all = isMany && ' all';
	const title = isMany
		? `Approve ${plural(slots.length, 'tool call')}?`
		: 'Approve this tool call?';
	const missed = [...new Set(slots.flatMap(({ call }) => call.missedApprovers))];
	const groups = [...Map.groupBy(slots, ({ group }) => group).values()];
	return page(
		title,
		markup`<form method="post" data-remaining="${expiresAt - now}">
<div class="top"><h1>${title}</h1><p id="countdown" role="timer">${Math.floor((expiresAt - now) / 1000)} s left, until ${clockTime(expiresAt, timeZone)}</p></div>
<p id="problem" role="alert"${!refused && markup` hidden`}>${refused?.message}</p>
${groups.map((group) => groupSection(review, group))}
${reasonField(review, 'reason', 'Reason for rejecting (optional, the model is told)')}
<p class="quiet">Recorded as ${markedText(approver)}. Without a decision, nothing runs.${isMany && ' Accept all spares the calls that you marked Reject. Submit marked rejects those that you did not mark.'}${missed.length > 0 && markup` Not reached: ${markedText(missed.join(', '))}.`}</p>
<div class="buttons"><button name="submit" value="reject" class="reject">Reject${all}</button>${isMany && markup`<button name="submit" value="choices">Submit marked</button>`}<button name="submit" value="accept" class="accept">Accept${all}</button></div>
</form>`,
	);
}
