import { setImmediate } from 'node:timers/promises';
import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { systemClock } from '../../core/clock';
import { cancelledFault, Fault, toFault } from '../../core/fault';
import { ignoredKeysNotice } from '../../core/mcp/connectionTest';
import type { ServerClient } from '../../core/mcp/serverClient';
import { Limiters } from '../../core/net/limiter/limiters';
import { groupsInOrder } from '../../core/ordering';
import { assertHostIsSupported } from '../shared/hostCheck';
import { toNodeError } from '../shared/nodeError';
import { binaryOf, showWarnings } from '../shared/output';
import { perItem, readConcurrency } from '../shared/parameters';
import { serverClients } from '../shared/serverClients';
import { endSessionsOnFinish } from '../shared/sessions';
import { fittedToAgent } from './asTool';
import type { Operation, Task } from './item';
import { Ledger, type Result } from './ledger';
import { OPERATIONS } from './operations';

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

function notRepeatedFault(count: number, total: number): Fault {
	return new Fault(
		'sentEarlier',
		`An earlier attempt at this execution may have sent ${count} of these ${total} calls, so those were not sent again`,
		'Any others have now run. Check the rest on the server. With On Error set to Continue, the output says which they are.',
	);
}

async function runItems(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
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
	const limiters = new Limiters({
		clock: systemClock,
		signal,
		cap: readConcurrency(context.getNodeParameter('options.concurrency', 0, null)),
	});
	let hasFailed = false;
	const record = (index: number, result: Result): void => {
		results[index] = result;
		// A retry is there to run the rest, so the calls that it may not repeat do not stop it.
		hasFailed ||= result instanceof Fault && result.code !== 'sentEarlier';
	};

	function read(index: number): () => Promise<Task> {
		try {
			const options = optionsAt(index);
			const client = async (): Promise<ServerClient> => {
				const made = await clientAt(index, options);
				clients.add(made);
				made.limitBy(limiters);
				return made;
			};
			const warn = (warning: string): void => void warnings.push(warning);
			return operation({ context, index, options, client, warn });
		} catch (error) {
			return () => Promise.reject(error);
		}
	}

	// Every item is prepared first, so that bad input stops the node before any call runs. n8n's
	// expressions are slow, so later items are read while the first waits for the handshake.
	const tasks: Array<Task & { index: number }> = [];
	let preparing = Promise.resolve();
	for (const index of context.getInputData().keys()) {
		const recalled = ledger.recall(index);
		const prepare = recalled || (hasFailed && !keepsGoing) ? undefined : read(index);
		preparing = preparing.then(async () => {
			if (recalled) return record(index, recalled);
			if (!prepare || (hasFailed && !keepsGoing)) return;
			const task = await prepare().catch(toFault);
			if (task instanceof Fault) record(index, task);
			else tasks.push({ index, ...task });
		});
		await setImmediate();
	}
	await preparing;

	async function run(task: Task & { index: number }): Promise<void> {
		if (signal?.aborted || (hasFailed && !keepsGoing)) return;
		record(
			task.index,
			await ledger.runOnce(task.index, task, () => runTask(context, task, task.index)),
		);
	}
	for (const group of groupsInOrder(tasks, (task) => task.mayOverlap)) {
		const writes = group.some((task) => task.writeContent);
		await limiters.runAll(group, run, writes ? limiters.asWriter.concurrency : Infinity);
	}
	if (signal?.aborted) throw cancelledFault();
	const faults = results.filter((result) => result instanceof Fault);
	if (faults.length === 0) ledger.forget();
	if (!keepsGoing && !hasFailed && faults.length > 0)
		throw notRepeatedFault(faults.length, results.length);

	for (const client of clients)
		warnings.push(
			...ignoredKeysNotice(client.endpoint),
			...client.listWarnings,
			...[client.takeNotice() ?? []].flat(),
			...client.takeRefusals(),
		);
	showWarnings(context, warnings);
	return [
		results.flatMap((result, item) => {
			if (!(result instanceof Fault)) return result;
			// From the cause, the AI Insight Agent learns whether a call of its tool may have run.
			if (!keepsGoing && result.code !== 'sentEarlier')
				throw Object.assign(toNodeError(context.getNode(), result, item), { cause: result });
			return { json: { error: result.explanation }, pairedItem: { item } };
		}),
	];
}

export function execute(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	return fittedToAgent(context, () => runItems(context));
}
