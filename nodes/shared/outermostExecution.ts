import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/fault';
import { memo } from '../../core/memo';
import { CallerJournal } from '../../core/waiting/callerJournal';
import { ancestryOf, parentIdOf } from './internals/callers';
import type { AnyContext } from './internals/nodeContext';
import { storedExecutionReader } from './internals/storedExecution';
import { snapshotReader, type Snapshot } from './review/snapshot';

const FIRST_PAUSE_MS = 1_000;
const LONGEST_PAUSE_MS = 10 * 60_000;

/** By the id of an outermost execution that has not ended. */
const journals = new Map<string, CallerJournal>();

/** n8n tells a sub-workflow nothing of its caller's end, which may come in another process. */
async function canBeRetriedOnceOver(read: () => Promise<Snapshot>): Promise<boolean> {
	let seemedOver = false;
	for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
		await sleep(pauseMs, undefined, { ref: false });
		const { phase } = await read();
		if (phase === 'failed') return true;
		// Saved progress can look final between two nodes.
		if (phase === 'gone' || (phase === 'ended' && seemedOver)) return false;
		seemedOver = phase === 'ended';
	}
}

function watchedJournal(context: AnyContext, executionId: string, token: string): CallerJournal {
	const journal = new CallerJournal(token, executionId);
	const { logger } = context;
	canBeRetriedOnceOver(snapshotReader(context, executionId))
		.finally(() => journals.delete(executionId))
		.then((canBeRetried) => (canBeRetried ? undefined : journal.clear()))
		.catch((error: unknown) => logger.warn(`The journal was not cleared: ${messageOf(error)}`));
	return journal;
}

/** Nothing outside a sub-workflow, or if a caller is no longer stored, and so cannot be retried. */
export async function journalOfOutermostCaller(
	context: AnyContext,
	executionId = parentIdOf(context),
): Promise<CallerJournal | undefined> {
	if (!executionId) return undefined;
	if (journals.has(executionId)) return journals.get(executionId);
	const stored = await storedExecutionReader(context, executionId)();
	if (!stored) return undefined;
	const { parentId, token = executionId } = ancestryOf(stored);
	if (parentId) return journalOfOutermostCaller(context, parentId);
	return memo(journals, executionId, () => watchedJournal(context, executionId, token));
}
