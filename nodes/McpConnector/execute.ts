import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { cancelledFault, Fault, toFault } from '../../core/fault';
import { DEFAULTS } from '../../core/limits';
import { ignoredKeysNotice } from '../../core/mcp/connectionTest';
import type { ServerClient } from '../../core/mcp/serverClient';
import { runInOrder } from '../../core/ordering';
import { assertHostIsSupported } from '../shared/hostCheck';
import { toNodeError } from '../shared/nodeError';
import { binaryOf, showWarnings } from '../shared/output';
import { perItem, readNumber } from '../shared/parameters';
import { serverClients } from '../shared/serverClients';
import { endSessionsOnFinish } from '../shared/sessions';
import type { Operation, Task } from './item';
import { Ledger } from './ledger';
import { OPERATIONS } from './operations';

type Result = INodeExecutionData[] | Fault;

function operationOf(context: IExecuteFunctions): Operation {
	const name = `${context.getNodeParameter('resource', 0)}.${context.getNodeParameter('operation', 0)}`;
	if (OPERATIONS[name]) return OPERATIONS[name];
	throw new Fault(
		'setup',
		`There is no operation ${name}`,
		'Choose the resource and the operation again.',
	);
}

async function runTask(context: IExecuteFunctions, task: Task, item: number): Promise<Result> {
	try {
		const outputs: INodeExecutionData[] = [];
		for (const { json, files = [] } of await task.run()) {
			outputs.push({
				json: json as IDataObject,
				...(await binaryOf(context, files)),
				pairedItem: { item },
			});
		}
		return outputs;
	} catch (error) {
		return toFault(error);
	}
}

export async function execute(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	assertHostIsSupported(context);
	endSessionsOnFinish(context);
	const operation = operationOf(context);
	const optionsAt = perItem(
		context,
		['options'],
		(item) => context.getNodeParameter('options', item, {}) as IDataObject,
	);
	const clientAt = serverClients(context);
	const ledger = new Ledger(context);
	const signal = context.getExecutionCancelSignal();
	const keepsGoing = context.continueOnFail();
	const results: Result[] = [];
	const warnings: string[] = [];
	const clients = new Set<ServerClient>();
	let hasFailed = false;
	const record = (index: number, result: Result): void => {
		results[index] = result;
		hasFailed ||= result instanceof Fault;
	};

	// Every item's parameters are read first, so that bad input stops the node before any call runs.
	const tasks: Array<Task & { index: number }> = [];
	for (const index of context.getInputData().keys()) {
		const recalled = ledger.recall(index);
		if (recalled) record(index, recalled);
		else if (keepsGoing || !hasFailed) {
			try {
				const options = optionsAt(index);
				const client = (): Promise<ServerClient> =>
					clientAt(index, options).then((made) => (clients.add(made), made));
				tasks.push({
					index,
					...(await operation({
						context,
						index,
						options,
						client,
						warn: (warning) => warnings.push(warning),
					})),
				});
			} catch (error) {
				record(index, toFault(error));
			}
		}
	}

	const concurrency =
		tasks.length === 0
			? 1
			: readNumber(optionsAt(tasks[0].index).concurrency, 'Concurrency', {
					fallback: DEFAULTS.concurrency,
					min: 1,
					whole: true,
				});
	await runInOrder(tasks, { mayOverlap: (task) => task.mayOverlap, concurrency }, async (task) => {
		if (signal?.aborted || (hasFailed && !keepsGoing)) return;
		record(task.index, await runTask(context, task, task.index));
		if (task.isCall) ledger.note(task.index, results[task.index]);
	});
	ledger.close(hasFailed || signal?.aborted === true);
	if (signal?.aborted) throw cancelledFault();

	for (const client of clients)
		warnings.push(...ignoredKeysNotice(client.endpoint), ...[client.takeNotice() ?? []].flat());
	showWarnings(context, warnings);
	return [
		results.flatMap((result, item) => {
			if (!(result instanceof Fault)) return result;
			if (!keepsGoing) throw toNodeError(context.getNode(), result, item);
			return { json: { error: result.explanation }, pairedItem: { item } };
		}),
	];
}
