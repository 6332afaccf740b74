import { isObject } from '../../json';
import { plural } from '../../text';
import { type Approval, RISK_LABELS, riskOf } from '../../waiting/approval';
import { type Html, markedText, markup } from '../html';
import { clockTime } from '../messages/invitation';
import { page } from './layout';
import { groupsOf } from './submission';
import { visibleJson } from '../visible';

export interface Review {
	calls: Approval[];
	approver: string;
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

function callSection(review: Review, index: number): Html {
	const call = review.calls[index];
	const isOneOfMany = review.calls.length > 1;
	const original = visibleJson(call.args);
	const typed = review.refused?.form.get(`args${index}`)?.replaceAll('\r\n', '\n') ?? original;
	const rows = Math.min(original.split('\n').length + 1, 14);
	return markup`<article class="call">
<h3>${isOneOfMany && `Call ${index + 1} · `}Question</h3><p class="question">${markedText(call.question)}</p>
<h3>Arguments</h3>${argumentList(call)}
<details${typed !== original && markup` open`}><summary>Edit the arguments${isOneOfMany && ' or give a reason'}</summary>
<label class="field">Arguments as JSON<textarea class="code" name="args${index}" rows="${rows}" spellcheck="false" autocapitalize="off" autocorrect="off">${typed}</textarea></label>
${isOneOfMany && reasonField(review, `reason${index}`, 'Reason for this call')}</details>
${isOneOfMany && choice(review, `choice${index}`, `Decision on call ${index + 1}`)}</article>`;
}

function groupSection(review: Review, group: number[]): Html {
	const call = review.calls[group[0]];
	const risk = riskOf(call);
	const description = markup`<p class="description">${markedText(call.description)}</p>`;
	const isLong = String(call.description).length > LONG_DESCRIPTION;
	const hasOwnChoice = group.length > 1 && group.length < review.calls.length;
	return markup`<section class="tool ${risk}"><header>
<h2>${markedText(call.tool)}</h2><p class="server">on <b>${markedText(call.server)}</b> <span class="tag ${risk}">${RISK_LABELS[risk]}</span></p>
${isLong ? markup`<details><summary>The server's description</summary>${description}</details>` : description}
${hasOwnChoice && choice(review, `group${group[0]}`, 'Decision on the calls of this tool', ` these ${group.length}`)}
</header>${group.map((index) => callSection(review, index))}</section>`;
}

export function reviewPage(review: Review): string {
	const { calls, approver, expiresAt, now, timeZone, refused } = review;
	const isMany = calls.length > 1;
	const all = isMany && ' all';
	const title = isMany
		? `Approve ${plural(calls.length, 'tool call')}?`
		: 'Approve this tool call?';
	const missed = calls[0].missedApprovers ?? [];
	return page(
		title,
		markup`<form method="post" data-remaining="${expiresAt - now}">
<div class="top"><h1>${title}</h1><p id="countdown" role="timer">${Math.floor((expiresAt - now) / 1000)} s left, until ${clockTime(expiresAt, timeZone)}</p></div>
<p id="problem" role="alert"${!refused && markup` hidden`}>${refused?.message}</p>
${groupsOf(calls).map((group) => groupSection(review, group))}
${reasonField(review, 'reason', 'Reason for rejecting (optional, the model is told)')}
<p class="quiet">Recorded as ${markedText(approver)}. Without a decision, nothing runs.${isMany && ' Accept all spares the calls that you marked Reject. Submit marked rejects those that you did not mark.'}${missed.length > 0 && markup` Not reached: ${markedText(missed.join(', '))}.`}</p>
<div class="buttons"><button name="submit" value="reject" class="reject">Reject${all}</button>${isMany && markup`<button name="submit" value="choices">Submit marked</button>`}<button name="submit" value="accept" class="accept">Accept${all}</button></div>
</form>`,
	);
}
