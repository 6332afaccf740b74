import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { type PassResult, reopenFailed, runPass, stopRun } from '../../core/run/loop';
import { startRun } from '../../core/run/startRun';
import { Fault, toFault } from '../../core/fault';
import { readReturningCall } from '../../core/waiting/returned';
import { assertHostIsSupported } from '../shared/hostCheck';
import { endSessionsOnFinish } from '../shared/sessions';
import { modelAccounts } from './account';
import { readRun, hasMemory, type Parts } from './readRun';
import { hostFor, type PassHost } from './passHost';
import { saveAnswers } from './memory';
import { answerOutput, approvalOutput } from './outputs';
import { readRunOptions, type RunOptions } from './readSettings';
import { type Origin, RunStore, type StoredRun } from './runStore';
import { SubNodes } from './subNodes';
import { approvalBranch } from './wiring';

function partsFor(context: IExecuteFunctions, origin: Origin, options: RunOptions): Parts {
	const subNodes = new SubNodes(context, origin);
	return { subNodes, accounts: modelAccounts(subNodes.questions, options) };
}

/** Judges the input as returning calls of the run, and advances it. */
async function resume(
	stored: StoredRun,
	host: PassHost,
	input: Origin,
	others: number,
): Promise<PassResult> {
	try {
		if (stored.fatal) throw new Fault('setup', stored.fatal.message, stored.fatal.remedy);
		if (others > 0)
			throw new Fault(
				'setup',
				'Calls of several runs came back together',
				'Remove the Merge node that joins them, or give each trigger an agent of its own.',
			);
		const returning = input.items.map(({ json }) => readReturningCall(json));
		return await runPass(stored.run, host, returning, input.source?.previousNode);
	} catch (error) {
		return stopRun(stored.run, host, toFault(error));
	}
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
	if (hasMemory(context)) await saveAnswers(parts.subNodes, stored);
	if (fault && !context.continueOnFail()) throw fault;
	const output = await answerOutput(context, stored, stored.run);
	// Only an output that starts with an error item makes Retry On Fail run the pass again.
	if (!output[0][0].json.error) store.forget(stored);
	return output;
}

async function pass(context: IExecuteFunctions, input: Origin): Promise<INodeExecutionData[][]> {
	assertHostIsSupported(context);
	endSessionsOnFinish(context);
	const store = new RunStore(context);
	const runIds = new Set(input.items.map(({ json }) => json.insightRunId).filter(Boolean));
	const named = store.open().filter(({ run }) => runIds.has(run.id));
	// Items from the branch that lost their run id must not start over as new questions.
	const isFromBranch =
		store.open().length > 0 && approvalBranch(context).has(input.source?.previousNode ?? '');
	const retried = store.retried();
	const known =
		retried ?? named[0] ?? (runIds.size === 0 && isFromBranch ? store.open().at(-1) : undefined);
	if (!known && runIds.size > 0) return [[], []];

	const options = known?.options ?? readRunOptions(context);
	const parts = partsFor(context, known ?? input, options);
	const stored = store.keep(
		known ?? {
			...input,
			options,
			run: await readRun(context, parts, options),
			undeliveredRows: [],
			remembered: [],
			hasEnded: false,
		},
	);
	if (retried) reopenFailed(stored.run);
	stored.hasEnded = false;

	const host = await hostFor(context, parts, stored);
	const hasReturningCalls = known && (runIds.size > 0 || !retried || stored.fatal);
	const result = await (hasReturningCalls
		? resume(stored, host, input, named.length - 1)
		: runPass(stored.run, host));
	host.endPass();
	if (result.kind === 'waiting') return approvalOutput(stored, result.approvals);
	const { fault } = result;
	if (fault?.code === 'setup' && fault !== host.audit.failure)
		stored.fatal = { message: fault.message, remedy: fault.remedy };
	return conclude(context, store, stored, parts, fault);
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
