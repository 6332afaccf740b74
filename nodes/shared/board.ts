import type { IExecuteContextData } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { STATE_VERSION } from '../../core/run/state';
import { assertStoredShape } from '../../core/storedShape';
import { type Board, board as boardShape, emptyBoard } from '../../core/waiting/board';
import type { AnyContext } from './internals/nodeContext';
import { executionContexts } from './internals/storedExecution';

export function assertNotNewer(version: unknown): void {
	if (Number(version) <= STATE_VERSION) return;
	const message = `This run was parked by a newer release of the package (state version ${version})`;
	throw new Fault('setup', message, 'Install the same release on every n8n process.');
}

export function storedBoard({ flow }: IExecuteContextData): Board | undefined {
	const stored = flow?.mcpInsightBoard;
	if (!stored) return undefined;
	assertNotNewer(stored.version);
	if (stored.version === 2) Object.assign(stored, { version: 3, tasks: {}, poll: null });
	assertStoredShape(boardShape, stored);
	return stored;
}

export function hasAgentRun(context: AnyContext): boolean {
	return Object.values(executionContexts(context)).some(({ runs }) => runs);
}

/** The execution's board. Whichever of our nodes first meets state from an older release migrates it here. */
export async function openBoard(context: AnyContext): Promise<Board> {
	const contexts = executionContexts(context);
	const stored = storedBoard(contexts);
	if (stored) return stored;
	const board = emptyBoard(context.getExecutionId());
	if (hasAgentRun(context))
		(await import('./version1Execution')).migrateVersion1Execution(context, board);
	(contexts.flow ??= {}).mcpInsightBoard = board;
	return board;
}
