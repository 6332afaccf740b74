import pLimit from 'p-limit';
import { Fault, toFault } from '../fault';
import type { JsonObject } from '../json';
import { memo } from '../memo';
import { randomId } from '../randomId';
import { type Board, type Effect, type Posted, postedEntries } from './board';
import { closeUnasked, peopleToAsk } from './postings';
import { awaitedCalls, type ShownCall, shownCall } from './requests';
import type { Person } from './vote';

/** One message to one approver. */
export interface Notice {
	occasion: 'request' | 'reminder' | 'escalation';
	requestId: string;
	approver: Person;
	sender: string;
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

function noticeOf(
	head: Pick<Notice, 'occasion' | 'requestId' | 'approver' | 'sender'>,
	calls: Posted[],
	now: number,
): Notice {
	const remaining = ({ asking, terms }: Posted): number =>
		asking ? asking.expiresAt - now : terms.timeoutMs;
	return {
		...head,
		subjects: [...new Set(calls.map(({ terms }) => terms.subject))].filter(Boolean),
		calls: calls.map((posted) => shownCall(posted, now + remaining(posted))),
		remainingMs: calls.reduce((least, posted) => Math.min(least, remaining(posted)), Infinity),
	};
}

interface Share {
	approver: Person;
	sender: string;
	calls: Posted[];
}

function sharesOf(unasked: Posted[]): Share[] {
	const shares = new Map<string, Share>();
	for (const posted of unasked) {
		const { sender } = posted.terms;
		for (const approver of peopleToAsk(posted))
			memo(
				shares,
				`${approver.id}\n${sender}`,
				(): Share => ({ approver, sender, calls: [] }),
			).calls.push(posted);
	}
	return [...shares.values()];
}

type Attempt = { share: Share } & ({ requestId: string } | { fault: Fault });

async function sendRequest(board: Board, asker: Asker, share: Share): Promise<Attempt> {
	const { approver, sender, calls } = share;
	const requestId = randomId();
	const occasion = calls.every(({ isEscalated }) => isEscalated) ? 'escalation' : 'request';
	try {
		const notice = noticeOf({ occasion, requestId, approver, sender }, calls, asker.now);
		const { receipt, place } = await asker.send(notice);
		const samePlace = place && Object.values(board.requests).find((other) => other.place === place);
		board.requests[requestId] = {
			nodeId: asker.nodeId,
			approver: samePlace ? { ...approver, id: samePlace.approver.id } : approver,
			place,
			sender,
			calls: calls.map(({ posting }) => posting.shown),
			receipts: receipt ? [receipt] : [],
			ending: { kind: 'expired' },
		};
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
	for (const attempt of attempts)
		('fault' in attempt ? posting.missed : posting.askedOf).push(attempt.share.approver.name);
	const voters = [
		...posting.votes.map(({ by }) => by),
		...requestIds.map((id) => board.requests[id].approver),
	];
	if (new Set(voters.map(({ id }) => id)).size < terms.required) {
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
	for (const posted of unasked) startAsking(board, asker, posted, byCall.get(posted) ?? []);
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
		const { approver, sender, receipts } = board.requests[requestId];
		const head = { occasion: 'reminder', requestId, approver, sender } as const;
		try {
			const { receipt } = await asker.send(
				noticeOf(head, awaitedCalls(board, requestId), asker.now),
			);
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
	if (!requestId) return undefined;
	const { approver, sender } = board.requests[requestId];
	return noticeOf(
		{ occasion: 'request', requestId, approver, sender },
		awaitedCalls(board, requestId),
		now,
	);
}
