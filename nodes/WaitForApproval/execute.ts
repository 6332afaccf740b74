import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { isoTime } from '../../core/clock';
import { messageOf } from '../../core/fault';
import { admitCalls } from '../../core/waiting/admitCalls';
import { type Asker, newestNotice } from '../../core/waiting/asking';
import { type Board, postedEntries } from '../../core/waiting/board';
import { catchUpClocks, nextDueAt, startClocks } from '../../core/waiting/clocks';
import { waitStep } from '../../core/waiting/waitStep';
import { openBoard } from '../shared/board';
import { assertHostIsSupported } from '../shared/hostCheck';
import { hasPendingNodes } from '../shared/internals/storedExecution';
import { assertRunsOnEveryItem } from '../shared/nodeSettings';
import { showWarnings } from '../shared/output';
import { pairedWith } from '../shared/pairing';
import { hasExpression } from '../shared/parameters';
import { sessions } from '../shared/sessions';
import { clearAlarm, N8N_TIMER_DELAY_MS, setAlarm } from './alarm';
import { CHANNELS } from './channels';
import type { Messenger } from './channels/channel';
import { assertHasRun, errorBranchOf, inputCalls } from './input';
import { messageFor } from './message';
import { handBackOutput, itemFor } from './outputs';
import { parameterNames, termsReader } from './readTerms';
import { updateMessages } from './updateMessages';

/** A Webhook trigger may hand this to its caller, who is not an approver: it holds no link. */
function parkedStatus(board: Board): IDataObject {
	const deadlines = postedEntries(board).flatMap(({ asking }) => asking?.expiresAt ?? []);
	if (deadlines.length === 0) {
		const progress = Object.values(board.tasks);
		return { status: 'waitingForTask', callCount: progress.length, progress };
	}
	const expiresAt = isoTime(deadlines.reduce((first, deadline) => Math.min(first, deadline)));
	return { status: 'waitingForApproval', callCount: deadlines.length, expiresAt };
}

async function park(
	context: IExecuteFunctions,
	board: Board,
	messenger: Messenger,
): Promise<INodeExecutionData[][]> {
	const executionId = context.getExecutionId();
	const task = inputCalls(context).find((call) => call.kind === 'task');
	const isForTask = task && postedEntries(board).length === 0;
	const taskCard = isForTask && (await messenger.taskCard?.(task, nextDueAt(board)));
	const now = Date.now();
	startClocks(board, now);
	const dueAt = nextDueAt(board);
	sessions.keepUntil(executionId, dueAt + N8N_TIMER_DELAY_MS);
	await context.putExecutionToWait(new Date(dueAt + N8N_TIMER_DELAY_MS));
	setAlarm(context, board);

	// After a restart, n8n's timer passes the input on as it is.
	const items = context.getInputData();
	for (const [place, item] of items.entries())
		items[place] = { ...item, json: { ...item.json, stillWaiting: true } };

	const notice = messenger.card && newestNotice(board, now);
	return [
		[
			{
				json: parkedStatus(board),
				pairedItem: { item: 0 },
				...taskCard,
				...(notice && messenger.card?.(messageFor(context, notice))),
			},
		],
	];
}

export async function execute(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	const node = context.getNode();
	assertHostIsSupported(context);
	assertRunsOnEveryItem(node);
	assertHasRun(context);
	const board = await openBoard(context);
	// Under "retry execution", the agent first finds out which of the calls may have run.
	if (board.executionId !== context.getExecutionId()) return [context.getInputData()];
	clearAlarm(board.executionId);
	const now = catchUpClocks(board, Date.now());

	const channel = CHANNELS[String(node.parameters.channel)];
	const messenger = await channel.open(context);
	const undelivered = context.continueOnFail() ? 'passedOn' : 'failsQuestion';
	const isOneCallsFault =
		!context.continueOnFail() && hasExpression(context, parameterNames(channel));
	const errorBranch = errorBranchOf(context);
	const source = context.getInputSourceData();
	const bypassing = await admitCalls(board, {
		nodeId: node.id,
		fromNode: source.previousNode,
		calls: inputCalls(context),
		originOf: (place) => ({ ...pairedWith(source, place) }),
		termsAt: termsReader(context, channel, messenger),
		badTerms: isOneCallsFault ? 'blocksCall' : undelivered,
		hasFallback: errorBranch === 'fallback',
	});

	const warnings: string[] = [];
	const asker: Asker = {
		nodeId: node.id,
		now,
		undelivered,
		send: (notice) => messenger.send(messageFor(context, notice)),
		warn: (warning) => warnings.push(warning),
	};
	const step = await waitStep(board, asker, bypassing, hasPendingNodes(context));
	await updateMessages(context, board, messenger).catch((error: unknown) =>
		warnings.push(`The approval messages could not be updated: ${messageOf(error)}`),
	);
	showWarnings(context, warnings);

	if (step.kind === 'park') return park(context, board, messenger);
	if (step.kind === 'standBy') return [[]];
	if (step.kind === 'passOn')
		return [[{ ...context.getInputData()[step.place], pairedItem: { item: step.place } }]];
	if (step.kind === 'giveWay') return [[itemFor(step.waiting, { stillWaiting: true })]];
	return handBackOutput(context, step.closed, bypassing, errorBranch);
}
