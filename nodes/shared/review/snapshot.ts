import type { IRunExecutionData } from 'n8n-workflow';
import type { Board } from '../../../core/waiting/board';
import type { Phase } from '../../../core/waiting/standing';
import { storedBoard } from '../board';
import type { AnyContext } from '../internals/nodeContext';
import { storedExecutionReader } from '../internals/storedExecution';

/** An execution as the database has it. One that state version 1 parked has no board. */
export interface Snapshot {
	phase: Phase;
	board: Board | undefined;
	/** The wait node at which it is parked, whose link can take a vote. */
	waitNodeId: string | undefined;
}

/** The stored data has no status of its own. */
function phaseOf(stored: IRunExecutionData | undefined): Phase {
	if (!stored) return 'gone';
	if (stored.resultData.error) return 'failed';
	if (stored.waitTill) return 'parked';
	return stored.executionData?.nodeExecutionStack.length ? 'running' : 'ended';
}

export function snapshotReader(context: AnyContext, executionId: string): () => Promise<Snapshot> {
	const read = storedExecutionReader(context, executionId);
	return async () => {
		const stored = await read();
		const phase = phaseOf(stored);
		const node = stored?.executionData?.nodeExecutionStack[0]?.node;
		const isAtWaitNode = phase === 'parked' && node?.type.endsWith('.waitForApproval');
		return {
			phase,
			board: storedBoard(stored?.executionData?.contextData ?? {}),
			waitNodeId: isAtWaitNode ? node?.id : undefined,
		};
	};
}

/** Undefined unless it is parked. Blank if state version 1 parked it. */
export function parkIdOf({ phase, board }: Snapshot): string | undefined {
	return phase === 'parked' ? (board?.parkId ?? '') : undefined;
}
