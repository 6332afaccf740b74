import { isoTime } from '../clock';
import type { JsonObject } from '../json';
import { memo } from '../memo';
import type { Approval } from './approval';
import { type Asking, type Board, entryOf, type Posted, type Request } from './board';
import { closeIfDecided, mayStand, routeOf } from './postings';
import type { Vote } from './vote';

/** A call as one approver is shown it: in a message, on the page and through the JSON API. */
export type ShownCall = Approval & {
	context: string;
	expiresAt: string;
	approvalsRequired: number;
	acceptedBy: string[];
	/** Who changed the arguments from what the model asked for. */
	editedBy: string | null;
	allowEdits: boolean;
	allowForRestOfRun: boolean;
	missedApprovers: string[];
};

export type Decision = {
	callId: string;
	decision: Vote['decision'];
	reason?: string;
	editedArgs?: JsonObject;
	forRestOfRun?: boolean;
};

export type Awaited = Posted & { asking: Asking };

export function requestOf({ requests }: Board, id: string): Request | undefined {
	return Object.hasOwn(requests, id) ? requests[id] : undefined;
}

/** The request's calls that still wait for its vote. */
export function awaitedCalls(board: Board, requestId: string): Awaited[] {
	return (requestOf(board, requestId)?.calls ?? [])
		.map(({ callId }) => entryOf(board, callId))
		.filter(
			(entry): entry is Awaited =>
				entry?.stage === 'posted' && Boolean(entry.asking?.requestIds.includes(requestId)),
		);
}

export function shownCall({ call, posting, terms }: Posted, expiresAt: number): ShownCall {
	return {
		...posting.shown,
		context: terms.context,
		expiresAt: isoTime(expiresAt),
		approvalsRequired: terms.required,
		acceptedBy: posting.votes.map(({ by }) => by.name),
		editedBy: call.carriedVotes.at(0)?.by.name ?? null,
		allowEdits: terms.allowEdits,
		allowForRestOfRun: mayStand(call, terms),
		missedApprovers: posting.missed,
	};
}

/** One submission through one link. `approver` is the name that the link was signed for. */
export interface Ballot {
	requestId: string;
	approver: string;
	decisions: Decision[];
	at: number;
}

export function castBallot(board: Board, { requestId, approver, decisions, at }: Ballot): void {
	// A request from state version 1 does not say whom it went to.
	const by = {
		id: board.requests[requestId].approver.id || approver.toLowerCase(),
		name: approver,
	};
	const byCall = new Map(decisions.map((decision) => [decision.callId, decision]));
	const answered = new Map<string, Decision[]>();
	for (const posted of awaitedCalls(board, requestId)) {
		const { call, posting, terms, asking, isEscalated } = posted;
		const given = byCall.get(posting.shown.callId);
		if (!given) continue;
		const { decision, reason, editedArgs, forRestOfRun } = given;
		const vote: Vote = {
			by,
			decision,
			at: isoTime(at),
			...(isEscalated && { inPlaceOf: routeOf(terms) }),
		};
		posting.votes.push({ ...vote, ...(reason && { reason }), ...(editedArgs && { editedArgs }) });
		if (forRestOfRun) grantStanding(board, call, vote);
		const askedNow = asking.requestIds;
		asking.requestIds = askedNow.filter((id) => id !== requestId);
		for (const id of closeIfDecided(board, posted) ? askedNow : [requestId])
			memo(answered, id, (): Decision[] => []).push(given);
	}
	for (const [id, given] of answered) {
		const accepted = given.filter(({ decision }) => decision === 'accept').length;
		const wasEdited = given.some(({ editedArgs }) => editedArgs);
		board.requests[id].ending = {
			kind: 'decided',
			by: approver,
			accepted,
			rejected: given.length - accepted,
			wasEdited,
		};
	}
}

function grantStanding(
	{ standingVotes }: Board,
	{ runId, toolKey }: Posted['call'],
	vote: Vote,
): void {
	const isGranted = standingVotes.some(
		(each) => each.runId === runId && each.toolKey === toolKey && each.vote.by.id === vote.by.id,
	);
	if (isGranted) return;
	const reason = `${vote.by.name} accepted this tool for the rest of the run.`;
	standingVotes.push({ runId, toolKey, vote: { ...vote, reason, isStanding: true } });
}

/** The requests that have closed since the last time, as they were. The board keeps only their ending. */
export function takeClosedRequests(board: Board, nodeId: string): Request[] {
	return Object.entries(board.requests).flatMap(([id, request]) => {
		const isNewlyClosed =
			request.nodeId === nodeId && request.calls.length > 0 && awaitedCalls(board, id).length === 0;
		if (!isNewlyClosed) return [];
		board.requests[id] = { ...request, calls: [], receipts: [] };
		return [request];
	});
}
