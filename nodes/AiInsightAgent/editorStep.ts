import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import {
	addToStep,
	isPartOfStep,
	setLastNodeOfStep,
	skipToToolExecutor,
	steppedNode,
} from '../shared/internals/editorRun';
import { followedUpRun } from '../shared/internals/storedExecution';
import { approvalLoop, waitNodes } from './wiring';

/** Where a step ends: at a node outside the approval loop, at one before anybody is asked, or with the Answer. */
type StepEnd = 'outsideLoop' | 'withinLoop' | 'answer';

function endOfStep(context: IExecuteFunctions, stepped: string, loop: string[]): StepEnd {
	if (stepped === context.getNode().name) return 'answer';
	if (!loop.includes(stepped)) return 'outsideLoop';
	const asksSomebody = waitNodes(context, stepped).some(({ name }) => isPartOfStep(context, name));
	return asksSomebody ? 'answer' : 'withinLoop';
}

/**
 * Execute step ends when its node has run once, which would strand the calls. Here a step on the agent, or one that
 * asks somebody, goes round the loop and ends with the Answer. A step on a tool does not run the agent at all.
 */
export async function withinEditorStep(
	context: IExecuteFunctions,
	pass: () => Promise<INodeExecutionData[][]>,
): Promise<INodeExecutionData[][] | null> {
	const stepped = steppedNode(context);
	if (stepped === undefined) return pass();
	// With null, n8n records no run, which a later step would take for the agent's result.
	if (skipToToolExecutor(context)) return null;

	const agent = context.getNode().name;
	const loop = [agent, ...approvalLoop(context).map(({ name }) => name)];
	const end = endOfStep(context, stepped, loop);
	// The calls stopped where the user wanted them to, and were not dropped.
	if (end === 'withinLoop') return followedUpRun(context.getInputData()) ? null : pass();

	// Even for a later node, n8n leaves out the deactivated ones, which would drop the calls.
	addToStep(context, loop);
	const output = await pass();
	const hasAnswers = output[0].length > 0;
	if (end === 'answer') setLastNodeOfStep(context, hasAnswers ? agent : undefined);
	return output;
}
