import { SessionPool } from '../../core/mcp/sessionPool';
import { isQueueMode } from './deployment';
import type { RunningContext } from './internals/nodeContext';

const IDLE_MS = 5 * 60_000;

export const sessions = new SessionPool({
	idleMs: IDLE_MS,
	hasOtherWorkers: isQueueMode,
});

/** n8n forgets such handlers at each wait, so every pass sets one. The execution does not wait for the DELETE. */
export function endSessionsOnFinish(context: RunningContext): void {
	const executionId = context.getExecutionId();
	context.onExecutionFinish?.(() => void sessions.close(executionId));
}
