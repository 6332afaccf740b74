import { plural } from '../../text';
import { inTurn } from '../../timeLimit';
import type { CallReport } from '../../waiting/standing';
import { type Html, markedText, markup } from '../html';
import { type Risk, riskOf, riskRank } from '../risk';
import { clockTime, questionsTitle, withoutDecision } from '../words';
import { markButtons } from './callParts';
import type { Draft } from './draft';
import { reasonField } from './editor';
import { page } from './layout';
import { TIME_ZONE_FIELD } from './question/answer';
import { answerLabel, isQuestionSlot, questionSection } from './question/questionSection';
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

function overview({ slots: everySlot, isViewOnly }: Review, tools: Slot[][]): Html {
	const slots = tools.flat();
	const questions = everySlot
		.filter(isQuestionSlot)
		.map(
			({ call, group }) =>
				markup`<li><a href="#tool${group}">${markedText(call.tool)}</a> ${riskTag(call)}</li>`,
		);
	const reach = questions.length > 0 ? 'all but the questions' : 'all';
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
	return markup`<section class="overview">${warnings && markup`<p class="warning">${warnings}</p>`}${tools.length + questions.length > 1 && markup`<ul>${questions}${lines}</ul>`}${!isViewOnly && slots.length > 0 && markButtons('all', reach)}</section>`;
}

function countdown({ expiresAt, now, timeZone }: Review): Html {
	return markup`<p id="countdown" role="timer" data-remaining="${expiresAt - now}">${Math.floor((expiresAt - now) / 1000)} s left, until ${clockTime(expiresAt, timeZone)}</p>`;
}

/** The script replaces the words for several calls with their counts. */
function buttons(slots: Slot[]): Html {
	const [first] = slots;
	if (slots.length > 1) {
		const others = slots.every(isQuestionSlot) ? '' : ', and reject calls with no mark';
		const words = slots.some(isQuestionSlot)
			? `Send what is marked${others}`
			: 'Accept those marked Accept, reject all others';
		return markup`<button name="submit" value="choices" class="accept">${words}</button>`;
	}
	const [no, value, yes] = isQuestionSlot(first)
		? ['Decline', 'answer', answerLabel(first)]
		: ['Reject', 'accept', 'Accept'];
	return markup`<button name="submit" value="reject" class="reject" formnovalidate>${no}</button><button name="submit" value="${value}" class="accept">${yes}</button>`;
}

function decisionBar(review: Review, { message }: Draft): Html {
	const rest = markup`<p id="unmarked"><span></span> <button name="mark" value="accept rest">Mark the rest Accept</button></p>`;
	return markup`<div class="bar"><p id="problem" role="alert">${message}</p>${review.slots.length > 1 && rest}${countdown(review)}<div class="buttons">${buttons(review.slots)}</div></div>`;
}

/** Enter in a field presses the form's first button, so that one sends nothing. Chromium would pass over a disabled one. */
const IDLE_BUTTON = markup`<button class="idle" formmethod="dialog" tabindex="-1" aria-hidden="true"></button>`;

function decisionForm(review: Review, draft: Draft, content: Html): Html {
	const missed = [...new Set(review.slots.flatMap(({ call }) => call.missedApprovers))];
	return markup`<form method="post" autocomplete="off">${IDLE_BUTTON}${content}
${!review.slots.every(isQuestionSlot) && reasonField('reason', 'Reason for rejecting (optional, the model is told)', draft)}${review.slots.some(isQuestionSlot) && markup`<input type="hidden" name="${TIME_ZONE_FIELD}" value="${review.timeZone}">`}
<p class="quiet">Recorded as ${markedText(review.approver)}. ${withoutDecision(review.slots.map(({ call }) => call))}${missed.length > 0 && markup` Not reached: ${markedText(missed.join(', '))}.`}</p>
${decisionBar(review, draft)}</form>`;
}

export async function reviewPage(review: Review): Promise<string> {
	const { slots, earlier, isViewOnly, timeZone, draft = { form: new Map() } } = review;
	const isMany = slots.length > 1;
	const title =
		questionsTitle(slots.map(({ call }) => call)) ??
		(isMany ? `Approve ${plural(slots.length, 'tool call')}?` : 'Approve this tool call?');
	const drawing = {
		draft,
		differ: await loadDiffer(),
		callCount: slots.length,
		isViewOnly,
		timeZone,
	};
	const tools = byTool(slots.filter((slot) => !isQuestionSlot(slot)));
	const sections: Html[] = [];
	for (const slot of slots.filter(isQuestionSlot))
		sections.push(await inTurn(() => questionSection(slot, drawing)));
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
