import pLimit from 'p-limit';
import { Fault, toFault } from '../fault';
import type { JsonObject } from '../json';
import { memo } from '../memo';
import { randomId } from '../randomId';
import { eachInTurn } from '../timeLimit';
import {
	type Board,
	type Effect,
	type Portal,
	type Posted,
	type Request,
	postedEntries,
} from './board';
import { closeUnasked, identityNeededBy, peopleToAsk, possibleVotes } from './postings';
import { awaitedCalls, earlierReports, isSameSeries, type ShownCall, shownCall } from './requests';
import type { CallReport } from './standing';
import type { Person } from './vote';

/** One message to one approver. */
export interface Notice {
	occasion: 'request' | 'reminder' | 'escalation';
	requestId: string;
	approver: Person;
	sender: string;
	portal: Portal | null;
	/** A setting of one of its calls that a group's link cannot honour. */
	identityNeededBy: string | undefined;
	/** How the calls of this approver's previous request stand. */
	earlier: CallReport[];
	/** The receipts of the messages that this approver has had in the execution, oldest first. */
	thread: JsonObject[];
	/** The distinct subjects of its calls. */
	subjects: string[];
	calls: ShownCall[];
	/** Until the earliest deadline among its calls. */
	remainingMs: number;
}

export interface Delivery {
	/** Kept with the request, to find the message again. */
	receipt?: JsonObject;
	/** Where it arrived, if only sending it tells which spellings mean the same place. */
	place?: string;
	/** The message has buttons that say who pressed them. */
	hasButtons?: boolean;
}

/** What the steps of asking are given by a wait node. */
export interface Asker {
	nodeId: string;
	/** The time at which the approvers' clocks stand. */
	now: number;
	/** What becomes of a call that nobody could be told of. */
	undelivered: Effect;
	send(notice: Notice): Promise<Delivery>;
	warn(warning: string): void;
}

const MESSAGES_AT_ONCE = 5;

type Addressee = Pick<Request, 'approver' | 'sender' | 'portal' | 'previousId'>;

function threadOf({ requests }: Board, { approver, sender }: Addressee): JsonObject[] {
	return Object.values(requests)
		.filter((request) => request.approver.id === approver.id && request.sender === sender)
		.flatMap(({ receipts }) => receipts);
}

function noticeOf(
	board: Board,
	{ occasion, requestId, to }: { occasion: Notice['occasion']; requestId: string; to: Addressee },
	calls: Posted[],
	now: number,
): Notice {
	const remaining = ({ asking, terms }: Posted): number =>
		asking ? asking.expiresAt - now : terms.timeoutMs;
	return {
		occasion,
		requestId,
		approver: to.approver,
		sender: to.sender,
		portal: to.portal,
		identityNeededBy: calls.map(({ terms }) => identityNeededBy(terms)).find(Boolean),
		earlier: occasion === 'reminder' ? [] : earlierReports(board, to, 'parked'),
		thread: threadOf(board, to),
		subjects: [...new Set(calls.map(({ terms }) => terms.subject))].filter(Boolean),
		calls: calls.map((posted) => shownCall(posted, now + remaining(posted))),
		remainingMs: calls.reduce((least, posted) => Math.min(least, remaining(posted)), Infinity),
	};
}

interface Share extends Pick<Request, 'approver' | 'sender' | 'portal'> {
	calls: Posted[];
}

function sharesOf(unasked: Posted[]): Share[] {
	const shares = new Map<string, Share>();
	for (const posted of unasked) {
		const { sender, portal } = posted.terms;
		for (const approver of peopleToAsk(posted)) {
			// A group answers a question by its link, which the approvals beside it might not allow.
			const kind = approver.isGroup ? posted.posting.shown.kind : '';
			const key = [approver.id, sender, portal?.url, kind].join('\n');
			memo(shares, key, (): Share => ({ approver, sender, portal, calls: [] })).calls.push(posted);
		}
	}
	return [...shares.values()];
}

type Attempt = { share: Share } & ({ requestId: string } | { fault: Fault });

function addRequest(board: Board, requestId: string, request: Request): void {
	for (const earlier of Object.values(board.requests))
		if (earlier.ownVote && isSameSeries(earlier, request)) earlier.nextId ??= requestId;
	board.requests[requestId] = request;
}

async function sendRequest(board: Board, asker: Asker, share: Share): Promise<Attempt> {
	const { approver, sender, portal, calls } = share;
	const requestId = randomId();
	const previousId =
		Object.keys(board.requests).findLast((id) => isSameSeries(board.requests[id], share)) ?? null;
	const to = { approver, sender, portal, previousId };
	const occasion = calls.every(({ isEscalated }) => isEscalated) ? 'escalation' : 'request';
	try {
		const { receipt, place, hasButtons } = await asker.send(
			noticeOf(board, { occasion, requestId, to }, calls, asker.now),
		);
		const samePlace = place
			? Object.values(board.requests).find((other) => other.place === place)
			: undefined;
		addRequest(board, requestId, {
			...to,
			nodeId: asker.nodeId,
			approver: { ...approver, id: samePlace?.approver.id ?? approver.id },
			place,
			voters: approver.isGroup && hasButtons ? 'members' : 'link',
			calls: calls.map(({ posting }) => posting.shown),
			receipts: receipt ? [receipt] : [],
			announced: '',
			ending: { kind: 'withdrawn' },
			ownVote: null,
			nextId: null,
		});
		return { share, requestId };
	} catch (error) {
		const fault = toFault(error);
		asker.warn(`${approver.name} was not reached. ${fault.explanation}`);
		return { share, fault };
	}
}

function undeliveredFault(attempts: Attempt[]): Fault {
	const failed = attempts.filter((attempt) => 'fault' in attempt);
	if (failed.length === 0)
		return new Fault(
			'input',
			'Too few could be asked for approval: several recipients are one and the same',
			'Name more approvers.',
		);
	const [{ share, fault }] = failed;
	const who = failed.length === attempts.length ? 'Nobody' : 'Too few';
	return new Fault(
		fault.code,
		`${who} could be asked for approval. ${share.approver.name}: ${fault.message}`,
		fault.remedy,
	);
}

function startAsking(board: Board, asker: Asker, posted: Posted, attempts: Attempt[]): void {
	const { posting, terms } = posted;
	const requestIds = attempts.flatMap((attempt) =>
		'requestId' in attempt ? attempt.requestId : [],
	);
	for (const attempt of attempts) {
		const list = 'fault' in attempt ? 'missed' : 'askedOf';
		posting[list] = [...posting[list], attempt.share.approver.name];
	}
	const reached = requestIds.map((id): Person => {
		const { approver, voters } = board.requests[id];
		return voters === 'members' ? approver : { id: approver.id, name: approver.name };
	});
	if (possibleVotes([...posting.votes.map(({ by }) => by), ...reached]) < terms.required) {
		closeUnasked(board, posted, posting, undeliveredFault(attempts), asker.undelivered);
		return;
	}
	const { timeoutMs, remindAfterMs } = terms;
	const remindAt = remindAfterMs === null ? null : asker.now + remindAfterMs;
	posted.asking = { requestIds, expiresAt: asker.now + timeoutMs, remindAt };
}

/** Asks everybody at once, each in one message with only their own calls. */
export async function askApprovers(board: Board, asker: Asker): Promise<void> {
	const unasked = postedEntries(board).filter(
		({ posting, asking }) => posting.nodeId === asker.nodeId && !asking,
	);
	const attempts = await pLimit(MESSAGES_AT_ONCE).map(sharesOf(unasked), (share) =>
		sendRequest(board, asker, share),
	);
	const byCall = new Map<Posted, Attempt[]>();
	for (const attempt of attempts)
		for (const posted of attempt.share.calls)
			memo(byCall, posted, (): Attempt[] => []).push(attempt);
	await eachInTurn(unasked, (posted) =>
		startAsking(board, asker, posted, byCall.get(posted) ?? []),
	);
}

/** An open request as it stands now. */
export function noticeFor(
	board: Board,
	requestId: string,
	occasion: Notice['occasion'],
	now: number,
): Notice {
	return noticeOf(
		board,
		{ occasion, requestId, to: board.requests[requestId] },
		awaitedCalls(board, requestId),
		now,
	);
}

/** Reminds those who have not voted, once for each call, with the link that they already have. */
export async function remindApprovers(board: Board, asker: Asker): Promise<void> {
	const due = new Set<string>();
	for (const { asking } of postedEntries(board)) {
		if (!asking || asking.remindAt === null || asking.remindAt > asker.now) continue;
		asking.remindAt = null;
		for (const id of asking.requestIds) due.add(id);
	}
	await pLimit(MESSAGES_AT_ONCE).map(due, async (requestId) => {
		const { approver, receipts } = board.requests[requestId];
		try {
			const { receipt } = await asker.send(noticeFor(board, requestId, 'reminder', asker.now));
			if (receipt) receipts.push(receipt);
		} catch (error) {
			asker.warn(`${approver.name} could not be reminded. ${toFault(error).explanation}`);
		}
	});
}

/** The newest open request, for a channel that shows it while the execution is parked. */
export function newestNotice(board: Board, now: number): Notice | undefined {
	const requestId = Object.keys(board.requests).findLast(
		(id) => awaitedCalls(board, id).length > 0,
	);
	return requestId ? noticeFor(board, requestId, 'request', now) : undefined;
}
