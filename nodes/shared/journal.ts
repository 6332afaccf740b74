import type { Logger } from 'n8n-workflow';
import { messageOf } from '../../core/fault';
import { digest } from '../../core/json';
import { assertStoredShape } from '../../core/storedShape';
import { alsoAt } from '../../core/waiting/callerJournal';
import {
	Journal,
	type JournalState,
	journalState,
	type KeyStore,
} from '../../core/waiting/journal';
import { isCalledByRetry, triggerItems } from './internals/callers';
import { keyStore } from './internals/keyStore';
import type { RunningContext } from './internals/nodeContext';
import {
	executionContexts,
	lineageToken,
	onceExecutionIsStored,
} from './internals/storedExecution';
import { journalOfOutermostCaller } from './outermostExecution';

/** Far longer than n8n can hold an old snapshot that it may still write back. */
const KEPT_WHILE_PARKED_MS = 10 * 60_000;

/** By execution. A later park replaces the timer, so that a loop's keys are cleared once. */
const clearings = new Map<string, NodeJS.Timeout>();

function scheduleClearing(
	executionId: string,
	journal: Journal,
	logger: Logger,
	delayMs: number,
): void {
	const clear = (): void => {
		clearings.delete(executionId);
		journal
			.clear()
			.catch((error: unknown) => logger.warn(`The journal was not cleared: ${messageOf(error)}`));
	};
	clearings.set(executionId, setTimeout(clear, delayMs).unref());
}

async function openKeys(
	context: RunningContext,
	state: JournalState,
	isFirstUse: boolean,
): Promise<KeyStore> {
	const token = lineageToken(context);
	const own = keyStore(context, digest(token));
	const caller = await journalOfOutermostCaller(context);
	if (!caller) return own;
	const place = await caller.placeOf({
		token,
		likeness: digest([context.getWorkflow().id, triggerItems(context)]),
		isNew: isFirstUse && context.getMode() !== 'retry',
		isCalledByRetry: isCalledByRetry(context),
		keysAt: (prefix) => keyStore(context, prefix),
	});
	if (place.wasTaken) state.isBehind = true;
	return alsoAt(place, own);
}

/** The execution's journal. It is kept for as long as the execution can be retried or come back. */
export async function openJournal(context: RunningContext): Promise<Journal> {
	const flow = (executionContexts(context).flow ??= {});
	const isFirstUse = !flow.mcpInsightJournal;
	const state: unknown = (flow.mcpInsightJournal ??= { counts: {}, isBehind: false });
	assertStoredShape(journalState, state);
	if (context.getMode() === 'retry') state.isBehind = true;
	const journal = new Journal(await openKeys(context, state, isFirstUse), state);
	const { logger } = context;
	const executionId = context.getExecutionId();
	clearTimeout(clearings.get(executionId));
	clearings.delete(executionId);
	onceExecutionIsStored(context, 'journal', (status) => {
		const { entries = {}, poll } = flow.mcpInsightBoard ?? {};
		const hasWaitingCalls = Object.keys(entries).length > 0 || Boolean(poll);
		if (status === 'success') scheduleClearing(executionId, journal, logger, 0);
		// Parked at somebody else's node, the execution may end without running one of ours again.
		if (status === 'waiting' && !hasWaitingCalls)
			scheduleClearing(executionId, journal, logger, KEPT_WHILE_PARKED_MS);
	});
	return journal;
}
