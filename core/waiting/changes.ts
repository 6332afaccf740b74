import { digest } from '../json';
import type { Board, Request } from './board';
import { awaitedCalls } from './requests';
import { type CallReport, isOver, type Phase, reportsOn } from './standing';

/** A request whose messages no longer say how things stand. */
export interface Change {
	requestId: string;
	request: Request;
	/** `abandoned`: the execution stopped while the request was open. */
	state: 'open' | 'closed' | 'abandoned';
	/** In the order of the request's calls. */
	reports: CallReport[];
}

function stateOf(awaitedCount: number, phase: Phase): Change['state'] {
	if (awaitedCount === 0) return 'closed';
	return isOver(phase) ? 'abandoned' : 'open';
}

/** The node's requests that have changed since the last time. Call it in the run that sends a request, too. */
export function takeChanges(board: Board, nodeId: string, phase: Phase): Change[] {
	const changes: Change[] = [];
	for (const [requestId, request] of Object.entries(board.requests)) {
		if (request.nodeId !== nodeId) continue;
		const awaitedCount = awaitedCalls(board, requestId).length;
		const state = stateOf(awaitedCount, phase);
		const reports = reportsOn(board, request, phase);
		const said = digest([state, awaitedCount, reports]);
		const isJustSent = state === 'open' && !request.announced;
		if (!isJustSent && said !== request.announced)
			changes.push({ requestId, request, state, reports });
		request.announced = said;
	}
	return changes;
}
