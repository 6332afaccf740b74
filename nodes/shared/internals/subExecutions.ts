import type {
	ExecuteWorkflowData,
	IExecuteFunctions,
	IRunExecutionData,
	IWorkflowExecuteAdditionalData,
} from 'n8n-workflow';
import { type Clock, systemClock } from '../../../core/clock';
import { Fault, toFault } from '../../../core/fault';
import { internals } from './nodeContext';
import { storedExecutionReader } from './storedExecution';

const POLL_MS = 500;
const LONGEST_WAIT_SECONDS = 600;

type Output = ExecuteWorkflowData['data'];

function withAdditionalData(
	context: IExecuteFunctions,
	overrides: Partial<IWorkflowExecuteAdditionalData>,
): IExecuteFunctions {
	// A copy would not do: sub-nodes write to it, such as the count that orders the log view.
	const additionalData = new Proxy(internals(context).additionalData, {
		get: (original, key) => Reflect.get(Object.hasOwn(overrides, key) ? overrides : original, key),
	});
	return Object.assign(Object.create(context), { additionalData });
}

/**
 * A view of the context that never parks its execution. n8n would park it beside a sub-workflow
 * that waits, and later put that sub-workflow's output in place of the node's.
 */
export function withoutParking(
	context: IExecuteFunctions,
	instead: {
		/** Gives the output of a sub-workflow that has parked. */
		ofParkedChild(executionId: string): Promise<Output>;
		/** Told that a sub-node asked to wait. */
		ofWaiting?(): void;
	},
): IExecuteFunctions {
	const { additionalData, runExecutionData } = internals(context);
	return withAdditionalData(context, {
		async executeWorkflow(workflow, _proxy, options) {
			const { parentExecution } = options;
			// The child inherits `executeWorkflow` from what it is given, and must keep n8n's own.
			const result = await additionalData.executeWorkflow(workflow, additionalData, {
				...options,
				parentExecution: parentExecution && { ...parentExecution, shouldResume: false },
			});
			if (!result.waitTill) return result;
			const data = await instead.ofParkedChild(result.executionId);
			return { ...result, data, waitTill: undefined };
		},
		// n8n calls this in the same tick in which it sets `waitTill`, so nothing else sees the wait.
		setExecutionStatus(status) {
			if (status !== 'waiting') return additionalData.setExecutionStatus?.(status);
			runExecutionData.waitTill = undefined;
			instead.ofWaiting?.();
		},
	});
}

/** The last node's output, if nothing is left to run. */
function finalOutput({
	waitTill,
	executionData,
	resultData,
}: IRunExecutionData): Output | undefined {
	if (waitTill || executionData?.nodeExecutionStack.length) return undefined;
	return resultData.runData[resultData.lastNodeExecuted ?? '']?.at(-1)?.data?.main;
}

async function pollForOutput(
	context: IExecuteFunctions,
	executionId: string,
	clock: Clock,
): Promise<Output> {
	const deadline = clock.now() + LONGEST_WAIT_SECONDS * 1000;
	let earlier: Output | undefined;
	while (clock.now() < deadline) {
		await clock.sleep(POLL_MS, context.getExecutionCancelSignal());
		const stored = await storedExecutionReader(context, executionId)();
		if (!stored) {
			const remedy = "In the sub-workflow's settings, save successful and failed executions.";
			throw new Fault('setup', 'it was not saved', remedy);
		}
		const { error } = stored.resultData;
		if (error) {
			const code = /Cancelled|Crashed/.test(error.name) ? 'dropped' : 'rejected';
			throw new Fault(code, error.message, 'Open that execution to see why.');
		}
		// The stored data has no status, and saved progress can look final between two nodes.
		const output = finalOutput(stored);
		if (output && earlier) return output;
		earlier = output;
	}
	const remedy = 'It goes on by itself: open that execution for its result, or shorten its wait.';
	throw new Fault('timeout', `it had not ended after ${LONGEST_WAIT_SECONDS} s`, remedy);
}

/** Waits for a parked sub-workflow. Only a fault with the code `rejected` means that it failed. */
export async function outputOfChild(
	context: IExecuteFunctions,
	executionId: string,
	clock: Clock = systemClock,
): Promise<Output> {
	try {
		return await pollForOutput(context, executionId, clock);
	} catch (error) {
		const { code, message, remedy } = toFault(error);
		throw new Fault(
			code,
			`The sub-workflow (execution ${executionId}) gave no result: ${message}`,
			remedy,
		);
	}
}
