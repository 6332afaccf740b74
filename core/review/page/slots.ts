import { memo } from '../../memo';
import type { Board, Request } from '../../waiting/board';
import { identityNeededBy } from '../../waiting/postings';
import { awaitedCalls, type ShownCall, shownCall } from '../../waiting/requests';

/**
 * A call's place on the page. Others may decide calls between showing the form and its submission,
 * so the numbers in its field names are places in the whole request.
 */
export interface Slot {
	call: ShownCall;
	position: number;
	/** The page groups calls by tool, and shows each question apart. A group is named by the position of its first call. */
	group: number;
	/** Whether it matters who votes, so that a link which people share will not do. */
	needsIdentity: boolean;
	/** Those who are excluded, or have voted already. */
	barredIds: string[];
}

/** The request's calls that its approver may decide at this time. */
export function openSlots(
	board: Board,
	requestId: string,
	{ calls }: Request,
	now: number,
): Slot[] {
	const inTime = awaitedCalls(board, requestId).filter(({ asking }) => asking.expiresAt >= now);
	const byId = new Map(inTime.map((awaited) => [awaited.posting.shown.callId, awaited]));
	const groups = new Map<string, number>();
	return calls.flatMap(({ kind, callId, server, tool, description, annotations }, position) => {
		const key = JSON.stringify([server, tool, description, annotations]);
		const group = kind === 'input' ? position : memo(groups, key, () => position);
		const awaited = byId.get(callId);
		if (!awaited) return [];
		const { terms, posting, asking } = awaited;
		return {
			call: shownCall(awaited, asking.expiresAt),
			position,
			group,
			needsIdentity: identityNeededBy(terms) !== undefined,
			barredIds: [...terms.excludedIds, ...posting.votes.map(({ by }) => by.id)],
		};
	});
}
