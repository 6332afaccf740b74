import type {
	IExecuteContextData,
	IExecuteData,
	INodeExecutionData,
	IRunExecutionData,
	IWebhookFunctions,
} from 'n8n-workflow';
import { messageOf } from '../../../core/fault';
import { memo } from '../../../core/memo';
import { type AnyContext, internals, type RunningContext } from './nodeContext';

/** The contexts of the workflow and its nodes. `webhook()` has no `getContext`, but n8n stores what it changes here. */
export function executionContexts(context: AnyContext): IExecuteContextData {
	return internals(context).runExecutionData.executionData?.contextData ?? {};
}

/** The node that is running or parked, and those that are still to run, each with its input. */
export function stackedNodes(context: AnyContext): IExecuteData[] {
	const { runExecutionData, executeData } = internals(context);
	return [...new Set([executeData, ...(runExecutionData.executionData?.nodeExecutionStack ?? [])])];
}

/** The run that an input is the follow-up of, if it is one. */
export function followedUpRun(items: INodeExecutionData[] | null = []): unknown {
	return items?.at(0)?.json.followUpOfRun;
}

/** The nodes that hold items while they wait for another input. n8n runs them when no other is left. */
export function holdingNodes(context: RunningContext): string[] {
	return Object.keys(internals(context).runExecutionData.executionData?.waitingExecution ?? {});
}

function nodeStack(context: RunningContext): IExecuteData[] {
	return internals(context).runExecutionData.executionData?.nodeExecutionStack ?? [];
}

/** Whether any node is still to run after this one, or holds items. A follow-up carries no call, and does not count. */
export function hasPendingNodes(context: RunningContext): boolean {
	const isStacked = nodeStack(context).some(({ data }) => !followedUpRun(data.main?.[0]));
	return isStacked || holdingNodes(context).length > 0;
}

/** Has n8n run this node once more, after all that is now to run and all that comes of it. */
export function scheduleFollowUp(context: RunningContext, runId: string): void {
	const { node, source } = internals(context).executeData;
	nodeStack(context).push({ node, source, data: { main: [[{ json: { followUpOfRun: runId } }]] } });
}

export function cancelFollowUp(context: RunningContext, runId: string): void {
	const stack = nodeStack(context);
	const place = stack.findIndex(({ data }) => followedUpRun(data.main?.[0]) === runId);
	if (place >= 0) stack.splice(place, 1);
}

/** The same for an execution and its retries, and for no other. */
export function lineageToken(context: AnyContext): string {
	return internals(context).runExecutionData.resumeToken ?? context.getExecutionId();
}

/** Reads the execution as the database has it now, also after the node's method has returned. */
export function storedExecutionReader(
	context: AnyContext,
	executionId: string,
): () => Promise<IRunExecutionData | undefined> {
	const { additionalData } = internals(context);
	return () => additionalData.getRunExecutionData(executionId);
}

/** n8n disables the node that it resumes. Enabled, it runs again with what `webhook()` returns as its input. */
export function runParkedNodeAgain(context: IWebhookFunctions): void {
	internals(context).executeData.node.disabled = false;
}

const purposesByStretch = new WeakMap<object, Set<string>>();

/**
 * Runs the first handler given for each purpose, when n8n has stored this stretch of the execution.
 * `onExecutionFinish` gives no status.
 */
export function onceExecutionIsStored(
	context: RunningContext,
	purpose: string,
	handler: (status: string) => void,
): void {
	const { hooks } = internals(context).additionalData as {
		hooks?: { addHandler(name: string, hook: (run: { status: string }) => void): void };
	};
	if (!hooks) return;
	const purposes = memo(purposesByStretch, hooks, () => new Set<string>());
	if (purposes.has(purpose)) return;
	purposes.add(purpose);
	const { logger } = context;
	hooks.addHandler('workflowExecuteAfter', ({ status }) => {
		// A throw would keep n8n's later handlers from running.
		try {
			handler(status);
		} catch (error) {
			logger.warn(`The ${purpose} could not be brought up to date: ${messageOf(error)}`);
		}
	});
}
