import type { Bypassing } from './admitCalls';
import { type Asker, askApprovers, remindApprovers } from './asking';
import {
	type Board,
	type Closed,
	isOnBranch,
	type Posted,
	postedEntries,
	shareAlikeEntries,
} from './board';
import { closeOverdue } from './postings';

export type WaitStep =
	/** These go back to the agent. Whoever is still waited for is taken up again afterwards. */
	| { kind: 'handBack'; closed: Closed[] }
	/** Other calls are still on their way through the branch. Parking now would hold them up. */
	| { kind: 'standBy' }
	/** A task is to be polled, or another wait node has open requests, whose links work only while the execution is parked there. */
	| { kind: 'giveWay'; waiting: Posted }
	/** A task is to be polled, so the input's item in this place goes on to the agent. */
	| { kind: 'passOn'; place: number }
	| { kind: 'park' };

function takeClosed({ entries }: Board, nodeId: string): Closed[] {
	const closed = Object.values(entries)
		.filter((entry) => entry.stage === 'closed')
		.filter(({ posting, isHandedBack }) => posting.nodeId === nodeId && !isHandedBack);
	for (const entry of closed) entry.isHandedBack = true;
	return closed;
}

/**
 * What a wait node does once its input is on the board. Calls that need nobody go back before any
 * message is sent, so that a link can be opened as soon as it arrives.
 */
export async function waitStep(
	board: Board,
	asker: Asker,
	{ ruled, diverted, task }: Bypassing,
	hasPendingNodes: boolean,
): Promise<WaitStep> {
	const { nodeId } = asker;
	closeOverdue(board, asker.now);
	const closed = takeClosed(board, nodeId);
	const waiting = postedEntries(board).find(({ posting }) => posting.nodeId === nodeId);
	if (closed.length + ruled.length + diverted.length > 0) return { kind: 'handBack', closed };
	const isPollDue = (board.poll?.dueAt ?? Infinity) <= asker.now;
	if (!waiting) {
		if (task === undefined) return { kind: 'handBack', closed };
		return isPollDue ? { kind: 'passOn', place: task } : { kind: 'park' };
	}

	const ofRun = Object.values(board.entries).filter(
		({ call }) => call.runId === waiting.call.runId,
	);
	if (hasPendingNodes && ofRun.some(isOnBranch)) return { kind: 'standBy' };
	const isOthersTurn = ofRun.some(
		(entry) => entry.stage === 'posted' && entry.asking && entry.posting.nodeId !== nodeId,
	);
	if (isOthersTurn || (isPollDue && waiting.asking)) return { kind: 'giveWay', waiting };

	await remindApprovers(board, asker);
	await askApprovers(board, asker);
	const undelivered = takeClosed(board, nodeId);
	if (undelivered.length > 0) return { kind: 'handBack', closed: undelivered };
	await shareAlikeEntries(board);
	return { kind: 'park' };
}
