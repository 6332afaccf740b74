import { Fault } from '../../fault';
import { tryParseJson } from '../../json';
import { LIMITS, MEGABYTE } from '../../limits';
import type { Board, Request } from '../../waiting/board';
import { awaitedCalls, type Ballot, type Decision, requestOf } from '../../waiting/requests';
import { decisionsInWords } from '../words';
import { noticePage } from './layout';
import { type Review, reviewPage } from './reviewPage';
import { openSlots, type Slot } from './slots';
import { checkDecisions, fromForm, fromJson } from './submission';

/** The signed query of a review link. */
export interface Link {
	/** The request's id. */
	round: string;
	approver: string;
	/** Only the buttons of n8n's chat have one. */
	decision?: string;
}

export interface Visit {
	/** Absent when the signature is wrong. */
	link?: Link;
	/** Absent for a GET. */
	submission?: { isJson: boolean; body: string };
	wantsJson: boolean;
	now: number;
	timeZone: string;
}

export interface Reply {
	status: number;
	body: string | object;
	/** Present when this visit is a vote. It counts once the execution has resumed with it. */
	ballot?: Ballot;
}

const REFUSALS = {
	invalid: [403, 'Link not valid', 'This link is not valid. Open it exactly as it was sent.'],
	decided: [410, 'Already decided', 'This request was already decided, and that decision stands.'],
	expired: [410, 'Expired', 'The time for this request ran out, and its link decides nothing now.'],
	superseded: [
		410,
		'Superseded',
		'This request has expired. You have a newer one, with its own link.',
	],
	busy: [
		409,
		'Busy',
		'The workflow is running other calls, and has not taken your decision yet. Send it again in a moment.',
	],
} as const;

/** A form repeats every argument, indented and percent-encoded. */
const FORM_GROWTH = 20;

export function refusal({ wantsJson }: Visit, reason: keyof typeof REFUSALS): Reply {
	const [status, title, message] = REFUSALS[reason];
	return {
		status,
		body: wantsJson ? { decided: false, reason, title, message } : noticePage(title, message),
	};
}

function whyClosed(
	board: Board,
	id: string,
	request: Request,
): 'decided' | 'expired' | 'superseded' {
	if (awaitedCalls(board, id).length > 0) return 'expired';
	if (request.ending.kind === 'decided') return 'decided';
	const hasNewer = Object.entries(board.requests).some(
		([other, { approver }]) =>
			approver.id === request.approver.id && awaitedCalls(board, other).length > 0,
	);
	return hasNewer ? 'superseded' : 'expired';
}

function whatFollows(slots: Slot[], decisions: Decision[]): string {
	if (decisions.some(({ editedArgs }) => editedArgs))
		return 'an edited call may need new approvals before it runs';
	const needsOthers = slots.some(
		({ call }, place) =>
			decisions[place].decision === 'accept' && call.acceptedBy.length + 1 < call.approvalsRequired,
	);
	return needsOthers ? 'the workflow waits for the other approvals' : 'the workflow goes on';
}

function recorded(visit: Visit, link: Link, slots: Slot[], decisions: Decision[]): Reply {
	const accepted = decisions.filter(({ decision }) => decision === 'accept').length;
	const title = decisionsInWords({ accepted, rejected: decisions.length - accepted });
	const message = `Your decision is recorded, and ${whatFollows(slots, decisions)}. You can close this page.`;
	// The page's script sends a form and shows the words; a team's own screen needs none.
	const json =
		visit.submission?.isJson === false ? { decided: true, title, message } : { decided: true };
	return {
		status: 200,
		body: visit.wantsJson ? json : noticePage(title, message),
		ballot: { requestId: link.round, approver: link.approver, decisions, at: visit.now },
	};
}

function assertWithinLimit(body: string, { calls }: Request): void {
	if (body.length <= LIMITS.submissionBytes) return;
	if (body.length <= LIMITS.submissionBytes + FORM_GROWTH * JSON.stringify(calls).length) return;
	throw new Fault(
		'limit',
		`The submission is over the limit: ${LIMITS.submissionBytes / MEGABYTE} MB more than its calls need`,
		'Send one decision for each call, and shorter edits.',
	);
}

async function answerOpenRequest(
	visit: Visit,
	link: Link,
	request: Request,
	slots: Slot[],
): Promise<Reply> {
	const { now, timeZone, submission, wantsJson } = visit;
	const expiresAt = slots.reduce(
		(first, { call }) => Math.min(first, Date.parse(call.expiresAt)),
		Infinity,
	);
	const review: Review = { slots, approver: link.approver, expiresAt, now, timeZone };
	if (!submission && link.decision)
		return recorded(visit, link, slots, fromForm(slots, new Map([['submit', link.decision]])));
	if (!submission) {
		const json = { calls: slots.map(({ call }) => call), remainingMs: expiresAt - now };
		return { status: 200, body: wantsJson ? json : reviewPage(review) };
	}
	let form = new Map<string, string>();
	try {
		assertWithinLimit(submission.body, request);
		if (!submission.isJson) form = new Map(new URLSearchParams(submission.body));
		const requestedIds = new Set(request.calls.map(({ callId }) => callId));
		const decisions = submission.isJson
			? fromJson(slots, requestedIds, tryParseJson(submission.body))
			: fromForm(slots, form);
		return recorded(visit, link, slots, await checkDecisions(slots, decisions));
	} catch (error) {
		if (!(error instanceof Fault)) throw error;
		const message = error.explanation;
		return {
			status: error.code === 'limit' ? 413 : 400,
			body: wantsJson
				? { decided: false, reason: message }
				: reviewPage({ ...review, refused: { form, message } }),
		};
	}
}

/** Answers a request for a review link. It changes nothing. */
export async function answerVisit(visit: Visit, board: Board): Promise<Reply> {
	const { link } = visit;
	if (!link) return refusal(visit, 'invalid');
	const request = requestOf(board, link.round);
	if (!request) return refusal(visit, 'expired');
	// A copy of a running execution has its clocks stopped.
	const slots = openSlots(board, link.round, request, board.busySince ?? visit.now);
	if (slots.length === 0) return refusal(visit, whyClosed(board, link.round, request));
	return answerOpenRequest(visit, link, request, slots);
}
