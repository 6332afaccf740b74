import { isoTime } from '../clock';
import type { JsonObject } from '../json';
import type { Approval } from './approval';
import { type Asking, type Board, entryOf, type Posted, type Request } from './board';
import { mayStand } from './postings';
import { type CallReport, type Phase, reportsOn } from './standing';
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
	missedApprovers: readonly string[];
};

export type Decision = {
	callId: string;
	decision: Vote['decision'];
	reason?: string;
	editedArgs?: JsonObject;
	input?: JsonObject;
	forRestOfRun?: boolean;
};

export type Awaited = Posted & { asking: Asking };

export function requestOf({ requests }: Board, id: string): Request | undefined {
	return Object.hasOwn(requests, id) ? requests[id] : undefined;
}

type Series = Pick<Request, 'approver' | 'portal'>;

/** Whether one request may lead to the other. Each portal has its own way of letting people in. */
export function isSameSeries(one: Series, other: Series): boolean {
	return one.approver.id === other.approver.id && one.portal?.url === other.portal?.url;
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

/** How the calls of the same approver's previous request stand. */
export function earlierReports(
	board: Board,
	{ previousId }: Pick<Request, 'previousId'>,
	phase: Phase,
): CallReport[] {
	return previousId ? reportsOn(board, board.requests[previousId], phase) : [];
}
