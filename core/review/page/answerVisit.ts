import { Fault } from '../../fault';
import { tryParseJson } from '../../json';
import { LIMITS, MEGABYTE } from '../../limits';
import { giveWay } from '../../timeLimit';
import type { Board, Request } from '../../waiting/board';
import { castBallot } from '../../waiting/ballot';
import { awaitedCalls, type Decision, earlierReports, requestOf } from '../../waiting/requests';
import { isOver, reportsOn } from '../../waiting/standing';
import { decisionsInWords } from '../words';
import { draftAfter, isDraftStep } from './draft';
import { editor } from './editor';
import { FormFault } from './formFault';
import { closedReply, refusal, type RefusalReason } from './refusals';
import { type Review, reviewPage } from './reviewPage';
import { openSlots, type Slot } from './slots';
import { standingPage, standingSection } from './standingPage';
import { checkDecisions, fromForm, fromJson } from './submission';
import type { Link, Reply, Target, Visit } from './visit';

/** A request that a visit has reached, with the calls that it may decide. */
interface Opened {
	board: Board;
	requestId: string;
	request: Request;
	slots: Slot[];
}

/** A form repeats every argument, indented and percent-encoded. */
const FORM_GROWTH = 20;

/** The request that a link is for or, while it has no next one yet, the one that was voted on. */
export function requestAt(
	board: Board,
	{ kind, requestId }: Target,
): { id: string; request: Request; isPending: boolean } | undefined {
	const request = requestOf(board, requestId);
	if (!request || kind === 'request')
		return request && { id: requestId, request, isPending: false };
	if (!request.nextId) return { id: requestId, request, isPending: true };
	return { id: request.nextId, request: board.requests[request.nextId], isPending: false };
}

function whyClosed(board: Board, id: string, request: Request, { phase }: Visit): RefusalReason {
	if (awaitedCalls(board, id).length > 0) return isOver(phase) ? 'failed' : 'expired';
	if (request.ending.kind === 'decided') return 'decided';
	if (request.ending.kind === 'withdrawn') return phase === 'failed' ? 'failed' : 'withdrawn';
	const hasNewer = Object.entries(board.requests).some(
		([other, { approver }]) =>
			approver.id === request.approver.id && awaitedCalls(board, other).length > 0,
	);
	return hasNewer && !isOver(phase) ? 'superseded' : 'expired';
}

/** Why whoever is behind the link may not vote, though they may look. */
function whyNoVote(
	{ isVerified, member }: Link,
	{ request, slots }: Opened,
): RefusalReason | undefined {
	if (request.portal?.hasSignIn && !isVerified) return 'needsSignIn';
	if (request.voters === 'link')
		return member && member !== request.approver.id ? 'notYours' : undefined;
	return !member && slots.some(({ needsIdentity }) => needsIdentity) ? 'needsButtons' : undefined;
}

/** Casts the ballot on the board that it is given, which is stored only if the execution resumes with it. */
function recordVote(
	visit: Visit,
	{ board, requestId, request, slots }: Opened,
	decisions: Decision[],
): Reply {
	const { approver, isVerified, member } = visit.link;
	castBallot(board, { requestId, approver, member, isVerified, decisions, at: visit.now });
	const count = (isQuestion: boolean, word: Decision['decision']): number =>
		decisions.filter(
			({ decision }, place) =>
				decision === word && (slots[place].call.kind === 'input') === isQuestion,
		).length;
	const next = visit.nextLink(requestId, request);
	const view = {
		title: decisionsInWords({
			accepted: count(false, 'accept'),
			rejected: count(false, 'reject'),
			answered: count(true, 'accept'),
			declined: count(true, 'reject'),
		}),
		message: decisions.some(({ editedArgs }) => editedArgs)
			? 'Your decision is recorded. An edited call may need new approvals before it runs.'
			: 'Your decision is recorded.',
		reports: reportsOn(board, request, 'running'),
		phase: 'running',
		next,
	} as const;
	// The page's script sends a form and shows the words; a team's own screen needs none.
	const words = visit.submission?.isJson === false && {
		title: view.title,
		html: standingSection(view).markup,
	};
	return {
		status: 200,
		body: visit.wantsJson ? { decided: true, next, ...words } : standingPage(view),
		isVote: true,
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

function reviewOf(visit: Visit, opened: Opened): Review {
	const { board, request, slots } = opened;
	// The clocks stand while the execution runs, so its deadlines lie that much later.
	const stoodMs = visit.now - (board.busySince ?? visit.now);
	const expiresAt = slots.reduce(
		(first, { call }) => Math.min(first, Date.parse(call.expiresAt)),
		Infinity,
	);
	return {
		slots,
		approver: visit.link.approver,
		earlier: earlierReports(board, request, visit.phase),
		isViewOnly: whyNoVote(visit.link, opened) !== undefined,
		expiresAt: expiresAt + stoodMs,
		now: visit.now,
		timeZone: visit.timeZone,
	};
}

/** Marking calls or opening an editor decides nothing. */
async function answerDraftStep(
	visit: Visit,
	opened: Opened,
	form: Map<string, string>,
): Promise<Reply> {
	const draft = draftAfter(opened.slots, form);
	if (!visit.wantsJson)
		return { status: 200, body: await reviewPage({ ...reviewOf(visit, opened), draft }) };
	const slot = opened.slots.find(({ position }) => position === draft.opened);
	return {
		status: 200,
		body: { decided: false, html: slot && editor(slot, draft, opened.slots.length > 1).markup },
	};
}

async function answerSubmission(
	visit: Visit,
	opened: Opened,
	{ isJson, body }: NonNullable<Visit['submission']>,
): Promise<Reply> {
	const { request, slots } = opened;
	let form = new Map<string, string>();
	try {
		assertWithinLimit(body, request);
		if (!isJson) form = new Map(new URLSearchParams(body));
		if (isDraftStep(form)) return await answerDraftStep(visit, opened, form);
		const requestedIds = new Set(request.calls.map(({ callId }) => callId));
		const decisions = isJson
			? fromJson(slots, requestedIds, tryParseJson(body))
			: await fromForm(slots, form);
		return recordVote(visit, opened, await checkDecisions(slots, decisions));
	} catch (error) {
		if (!(error instanceof Fault)) throw error;
		const message = error.explanation;
		const errors = error instanceof FormFault && !isJson ? error.byControl(form) : undefined;
		return {
			status: error.code === 'limit' ? 413 : 400,
			body: visit.wantsJson
				? { decided: false, reason: message, errors }
				: await reviewPage({ ...reviewOf(visit, opened), draft: { form, message, errors } }),
		};
	}
}

async function answerOpenRequest(visit: Visit, opened: Opened): Promise<Reply> {
	const { link, submission, wantsJson, now } = visit;
	const sent = submission ?? (link.decision && { isJson: false, body: `submit=${link.decision}` });
	if (sent) {
		const reason = whyNoVote(link, opened);
		return reason ? refusal(visit, reason) : answerSubmission(visit, opened, sent);
	}
	const review = reviewOf(visit, opened);
	const calls = opened.slots.map(({ call }) => call);
	const json = { calls, remainingMs: review.expiresAt - now, earlier: review.earlier };
	return { status: 200, body: wantsJson ? json : await reviewPage(review) };
}

function answerPendingLink(visit: Visit, board: Board, votedOn: Request): Reply {
	const { phase, submission, wantsJson } = visit;
	const reports = reportsOn(board, votedOn, phase);
	if (isOver(phase)) return closedReply(visit, 'ended', reports);
	const view = {
		title: 'No request yet',
		message: 'There is nothing for you to decide at the moment.',
		reports,
		phase,
	};
	if (submission)
		return {
			status: 400,
			body: wantsJson ? { decided: false, reason: view.message } : standingPage(view),
		};
	return { status: 202, body: wantsJson ? { calls: [], phase, reports } : standingPage(view) };
}

/** Answers a request for a review link, from a copy of the execution's board. */
export async function answerVisit(visit: Visit, board: Board): Promise<Reply> {
	const { link, phase } = visit;
	const found = requestAt(board, link.target);
	if (!found) return refusal(visit, 'expired');
	const { id: requestId, request } = found;
	if (found.isPending) return answerPendingLink(visit, board, request);
	const inTime = isOver(phase)
		? []
		: openSlots(board, requestId, request, board.busySince ?? visit.now);
	if (inTime.length === 0) {
		const reason = whyClosed(board, requestId, request, visit);
		return closedReply(
			visit,
			reason,
			reportsOn(board, request, phase),
			request.ownVote ?? undefined,
		);
	}
	await giveWay();
	const { member } = link;
	const slots = member ? inTime.filter(({ barredIds }) => !barredIds.includes(member)) : inTime;
	if (slots.length === 0) return refusal(visit, 'excluded');
	return answerOpenRequest(visit, { board, requestId, request, slots });
}
