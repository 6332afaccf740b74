import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { type Fault, toFault } from '../../core/fault';
import { newBudget } from '../../core/run/budget';
import { reopenFailed, runPass } from '../../core/run/loop';
import { startRun } from '../../core/run/startRun';
import { stopClocks } from '../../core/waiting/clocks';
import { openBoard } from '../shared/board';
import { assertHostIsSupported } from '../shared/hostCheck';
import { cancelFollowUp, scheduleFollowUp } from '../shared/internals/storedExecution';
import { endSessionsOnFinish } from '../shared/sessions';
import { saveAnswers } from './memory';
import { modelsOf } from './models';
import { answerOutput, approvalOutput } from './outputs';
import { hostFor } from './passHost';
import { readPassInput } from './passInput';
import { hasMemory, type Parts, readRun } from './readRun';
import { readRunOptions, type RunOptions } from './readSettings';
import { type Origin, RunStore, type StoredRun } from './runStore';
import { assertPricesAreKnown, saveTotals, withSpending } from './spending';
import { SubNodes } from './subNodes';
import { mayDropCalls } from './wiring';

function partsFor(context: IExecuteFunctions, origin: Origin, options: RunOptions): Parts {
	const subNodes = new SubNodes(context, origin);
	return { subNodes, models: modelsOf(context, subNodes, options) };
}

async function newRun(
	context: IExecuteFunctions,
	input: Origin,
): Promise<{ stored: Omit<StoredRun, 'lastPass'>; parts: Parts }> {
	const options = readRunOptions(context);
	const parts = partsFor(context, input, options);
	const run = await readRun(context, parts, options);
	await assertPricesAreKnown(run, parts.models, options);
	run.budget = newBudget(options.budgetUsd, options.budgetTokens);
	return { stored: { ...input, options, run, undeliveredRows: [], hasEnded: false }, parts };
}

/** The last pass may be on a worker that has not met the servers, and yet has to end their sessions. */
async function adoptSessions({ subNodes }: Parts, { run }: StoredRun): Promise<void> {
	const toolsets = await subNodes.toolsets().catch(() => []);
	const firstUsers = new Map(
		run.questions.map(({ setup }, index) => [run.setups[setup ?? -1], index]),
	);
	for (const [setup, question] of firstUsers) {
		const used = toolsets.filter(({ node }) =>
			setup?.toolsets.some((toolset) => toolset.node === node),
		);
		await Promise.allSettled(
			used.map(async (toolset) => (await toolset.client(question)).adoptSession()),
		);
	}
}

async function conclude(
	context: IExecuteFunctions,
	store: RunStore,
	stored: StoredRun,
	parts: Parts,
	fault?: Fault,
): Promise<INodeExecutionData[][]> {
	stored.hasEnded = true;
	await adoptSessions(parts, stored);
	if (hasMemory(context)) await saveAnswers(parts.subNodes, stored.run);
	if (fault && !context.continueOnFail()) throw fault;
	const output = await answerOutput(context, stored, stored.run);
	// Only an output that starts with an error item makes Retry On Fail run the pass again.
	if (!output[0][0].json.error) store.forget(stored);
	return output;
}

async function pass(context: IExecuteFunctions, input: Origin): Promise<INodeExecutionData[][]> {
	assertHostIsSupported(context);
	endSessionsOnFinish(context);
	const board = await openBoard(context);
	const store = new RunStore(context);
	const passInput = readPassInput(context, store, input);
	if (passInput.kind === 'nothingToDo') return [[], []];
	stopClocks(board, Date.now());

	const { stored, parts } =
		passInput.kind === 'questions'
			? await newRun(context, input)
			: {
					stored: passInput.stored,
					parts: partsFor(context, passInput.stored, passInput.stored.options),
				};
	const kept = store.keep(stored);
	cancelFollowUp(context, kept.run.id);
	if (passInput.kind === 'repeatedPass') reopenFailed(kept.run, context.getExecutionId());

	const host = await hostFor(context, parts, kept, board);
	const result = await runPass(
		kept.run,
		passInput.kind === 'followUp' ? { ...host, hasPendingNodes: false } : host,
		passInput.kind === 'returnedCalls' ? passInput.returned : [],
	);
	await host.endPass();
	saveTotals(context, kept.run);
	board.executionId = host.executionId;
	// If a node dropped the last item, n8n would end the execution, and all its answers be lost.
	if (result.kind === 'waiting' && mayDropCalls(context)) scheduleFollowUp(context, kept.run.id);
	return result.kind === 'waiting'
		? approvalOutput(kept, result.outgoing)
		: conclude(context, store, kept, parts, result.fault).catch((error: unknown) =>
				Promise.reject(withSpending(error, kept.run)),
			);
}

export async function execute(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	const input = {
		items: context.getInputData(),
		source: context.getExecuteData().source?.main?.[0] ?? null,
	};
	try {
		return await pass(context, input);
	} catch (error) {
		// If the node threw under Continue, n8n would pass its input on as though it were answers.
		const fault = toFault(error);
		if (!context.continueOnFail()) return Promise.reject(error);
		return answerOutput(
			context,
			input,
			await startRun(
				input.items.map(() => fault),
				context.getExecutionId(),
			),
		);
	}
}
