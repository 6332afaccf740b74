import { plural } from '../../text';
import type { CallReport } from '../../waiting/standing';
import { type Html, markedText, markup } from '../html';
import { type Risk, riskOf, riskRank } from '../risk';
import { clockTime } from '../words';
import { markButtons } from './callParts';
import type { Draft } from './draft';
import { reasonField } from './editor';
import { page } from './layout';
import type { Slot } from './slots';
import { reportList } from './standingPage';
import { loadDiffer } from './textDiff';
import { riskTag, toolSection } from './toolSection';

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
	draft?: Draft;
}

/** The calls of each tool, with the gravest tools first. */
function byTool(slots: Slot[]): Slot[][] {
	const rank = ([{ call }]: Slot[]): number => riskRank(call);
	return [...Map.groupBy(slots, ({ group }) => group).values()].sort((a, b) => rank(a) - rank(b));
}

function overview({ slots, isViewOnly }: Review, tools: Slot[][]): Html {
	const warning = (risk: Risk, words: string): string => {
		const count = slots.filter(({ call }) => riskOf(call) === risk).length;
		return count > 0 ? `${plural(count, 'call')} ${count === 1 ? 'is' : 'are'} ${words}. ` : '';
	};
	const warnings =
		warning('destructive', 'destructive') + warning('possiblyDestructive', 'possibly destructive');
	const lines = tools.map(
		({ 0: { call, group }, length }) =>
			markup`<li><a href="#tool${group}">${length.toLocaleString('en-US')} × ${markedText(call.tool)}</a> ${riskTag(call)}</li>`,
	);
	return markup`<section class="overview">${warnings && markup`<p class="warning">${warnings}</p>`}${tools.length > 1 && markup`<ul>${lines}</ul>`}${!isViewOnly && markButtons('all', 'all')}</section>`;
}

function countdown({ expiresAt, now, timeZone }: Review): Html {
	return markup`<p id="countdown" role="timer" data-remaining="${expiresAt - now}">${Math.floor((expiresAt - now) / 1000)} s left, until ${clockTime(expiresAt, timeZone)}</p>`;
}

/** The script replaces the words for several calls with their counts. */
function decisionBar(review: Review, { message }: Draft): Html {
	const buttons =
		review.slots.length === 1
			? markup`<button name="submit" value="reject" class="reject">Reject</button><button name="submit" value="accept" class="accept">Accept</button>`
			: markup`<button name="submit" value="choices" class="accept">Accept those marked Accept, reject all others</button>`;
	const rest = markup`<p id="unmarked"><span></span> <button name="mark" value="accept rest">Mark the rest Accept</button></p>`;
	return markup`<div class="bar"><p id="problem" role="alert">${message}</p>${review.slots.length > 1 && rest}${countdown(review)}<div class="buttons">${buttons}</div></div>`;
}

/** Enter in a field presses the form's first button, so that one sends nothing. Chromium would pass over a disabled one. */
const IDLE_BUTTON = markup`<button class="idle" formmethod="dialog" tabindex="-1" aria-hidden="true"></button>`;

function decisionForm(review: Review, draft: Draft, content: Html): Html {
	const missed = [...new Set(review.slots.flatMap(({ call }) => call.missedApprovers))];
	return markup`<form method="post" autocomplete="off">${IDLE_BUTTON}${content}
${reasonField('reason', 'Reason for rejecting (optional, the model is told)', draft)}
<p class="quiet">Recorded as ${markedText(review.approver)}. Without a decision, nothing runs.${missed.length > 0 && markup` Not reached: ${markedText(missed.join(', '))}.`}</p>
${decisionBar(review, draft)}</form>`;
}

export async function reviewPage(review: Review): Promise<string> {
	const { slots, earlier, isViewOnly, draft = { form: new Map() } } = review;
	const isMany = slots.length > 1;
	const title = isMany
		? `Approve ${plural(slots.length, 'tool call')}?`
		: 'Approve this tool call?';
	const drawing = { draft, differ: await loadDiffer(), callCount: slots.length, isViewOnly };
	const tools = byTool(slots);
	const sections: Html[] = [];
	for (const calls of tools) sections.push(await toolSection(calls, drawing));
	const content = markup`${isMany && overview(review, tools)}${sections}`;
	const before =
		earlier.length > 0 &&
		markup`<section class="earlier"><p>Your last request</p>${reportList(earlier)}</section>`;
	const body = isViewOnly
		? markup`${content}<div class="bar">${countdown(review)}<p>To decide, use the buttons in the Slack message.</p></div>`
		: decisionForm(review, draft, content);
	return page(title, markup`${before}<h1>${title}</h1>${body}`);
}
