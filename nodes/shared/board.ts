import type { IExecuteContextData } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { STATE_VERSION } from '../../core/run/state';
import { assertStoredShape } from '../../core/storedShape';
import { giveWay } from '../../core/timeLimit';
import { type Board, board as boardShape, emptyBoard } from '../../core/waiting/board';
import type { AnyContext } from './internals/nodeContext';
import { executionContexts } from './internals/storedExecution';

/** Every node opens the board, but only what n8n has just read from its database can be unsound. */
const checked = new WeakSet<Board>();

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
	if (!checked.has(stored)) assertStoredShape(boardShape, stored);
	checked.add(stored);
	return stored;
}

export function hasAgentRun(context: AnyContext): boolean {
	return Object.values(executionContexts(context)).some(({ runs }) => runs);
}

/** The execution's board. Whichever of our nodes first meets state from an older release migrates it here. */
export async function openBoard(context: AnyContext): Promise<Board> {
	await giveWay();
	const contexts = executionContexts(context);
	const stored = storedBoard(contexts);
	if (stored) return giveWay().then(() => stored);
	const board = emptyBoard(context.getExecutionId());
	if (hasAgentRun(context))
		(await import('./version1Execution')).migrateVersion1Execution(context, board);
	(contexts.flow ??= {}).mcpInsightBoard = board;
	return board;
}
