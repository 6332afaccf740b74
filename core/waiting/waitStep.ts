import { type Asker, askApprovers, remindApprovers } from './asking';
import { type Board, type Closed, type Posted, postedEntries } from './board';
import { closeOverdue } from './postings';

export type WaitStep =
	/** These go back to the agent. Whoever is still waited for is taken up again afterwards. */
	| { kind: 'handBack'; closed: Closed[] }
	/** Another wait node has open requests, whose links work only while the execution is parked there. */
	| { kind: 'giveWay'; waiting: Posted }
	| { kind: 'park' };

function closedAt({ entries }: Board, nodeId: string): Closed[] {
	return Object.values(entries)
		.filter((entry) => entry.stage === 'closed')
		.filter((entry) => entry.posting.nodeId === nodeId);
}

/**
 * What a wait node does once its input is on the board. Calls that need nobody go back before any
 * message is sent, so that a link can be opened as soon as it arrives.
 */
export async function waitStep(
	board: Board,
	asker: Asker,
	hasRuledCalls: boolean,
): Promise<WaitStep> {
	const { nodeId } = asker;
	closeOverdue(board, asker.now);
	const closed = closedAt(board, nodeId);
	const posted = postedEntries(board);
	const waiting = posted.find(({ posting }) => posting.nodeId === nodeId);
	if (closed.length > 0 || hasRuledCalls || !waiting) return { kind: 'handBack', closed };
	const isOthersTurn = posted.some(
		({ call, posting, asking }) =>
			asking && posting.nodeId !== nodeId && call.runId === waiting.call.runId,
	);
	if (isOthersTurn) return { kind: 'giveWay', waiting };
	await remindApprovers(board, asker);
	await askApprovers(board, asker);
	const undelivered = closedAt(board, nodeId);
	return undelivered.length > 0 ? { kind: 'handBack', closed: undelivered } : { kind: 'park' };
}
