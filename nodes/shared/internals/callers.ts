import type { IRunExecutionData } from 'n8n-workflow';
import { type AnyContext, internals } from './nodeContext';

/** The execution that started a sub-workflow's, if one did. An error workflow has a parent too, but is never run again. */
export function parentIdOf(context: AnyContext): string | undefined {
	if (context.getMode() === 'error') return undefined;
	return internals(context).runExecutionData.parentExecution?.executionId;
}

/** The same for a stored execution, with the token that it shares with its retries. */
export function ancestryOf(stored: IRunExecutionData): { parentId?: string; token?: string } {
	return { parentId: stored.parentExecution?.executionId, token: stored.resumeToken };
}

/** n8n passes the outermost execution's mode down, until the first wait. */
export function isCalledByRetry(context: AnyContext): boolean {
	return internals(context).additionalData.rootExecutionMode === 'retry';
}

/** What the execution's first node gave, which in a sub-workflow is what its caller sent. */
export function triggerItems(context: AnyContext): unknown {
	const { runData } = internals(context).runExecutionData.resultData;
	const first = Object.values(runData).find(([run]) => run?.executionIndex === 0);
	return first?.[0].data?.main?.[0]?.map(({ json }) => json);
}
