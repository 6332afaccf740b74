import { messageOf } from '../../core/fault';
import { digest } from '../../core/json';
import { assertStoredShape } from '../../core/storedShape';
import { Journal, journalState } from '../../core/waiting/journal';
import { keyStore } from './internals/keyStore';
import type { RunningContext } from './internals/nodeContext';
import {
	executionContexts,
	lineageToken,
	onceExecutionIsStored,
} from './internals/storedExecution';

/** Far longer than n8n can hold an old snapshot that it may still write back. */
const KEPT_WHILE_PARKED_MS = 10 * 60_000;

function clearQuietly(journal: Journal, { logger }: Pick<RunningContext, 'logger'>): () => void {
	return () => {
		journal
			.clear()
			.catch((error: unknown) => logger.warn(`The journal was not cleared: ${messageOf(error)}`));
	};
}

/** The execution's journal. It is kept for as long as the execution can be retried or come back. */
export function openJournal(context: RunningContext): Journal {
	const flow = (executionContexts(context).flow ??= {});
	const state: unknown = (flow.mcpInsightJournal ??= { counts: {}, isBehind: false });
	assertStoredShape(journalState, state);
	if (context.getMode() === 'retry') state.isBehind = true;
	const journal = new Journal(keyStore(context, digest(lineageToken(context))), state);
	const clear = clearQuietly(journal, { logger: context.logger });
	onceExecutionIsStored(context, (status) => {
		const hasWaitingCalls = Object.keys(flow.mcpInsightBoard?.entries ?? {}).length > 0;
		if (status === 'success') clear();
		// Parked at somebody else's node, the execution may end without running one of ours again.
		if (status === 'waiting' && !hasWaitingCalls) setTimeout(clear, KEPT_WHILE_PARKED_MS).unref();
	});
	return journal;
}
