import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import pLimit, { type LimitFunction } from 'p-limit';
import { toFault } from '../../core/fault';
import { memo } from '../../core/memo';
import { suppliedNode } from '../shared/internals/nodeContext';

/** By the node's context in an execution. */
const queues = new WeakMap<object, LimitFunction>();

/** Fits a run of the node to the agents that run their tools themselves, in place of n8n's engine. */
export async function fittedToAgent(
	context: IExecuteFunctions,
	run: () => Promise<INodeExecutionData[][]>,
): Promise<INodeExecutionData[][]> {
	const agent = suppliedNode(context);
	if (!agent) return run();
	// The journal would take two runs of the node at once for a repeat.
	const output = memo(queues, context.getContext('node'), () => pLimit(1))(run);
	if (agent.type.endsWith('.aiInsightAgent')) return output;
	// For a thrown error, n8n's older agents give the model an empty result, and Retry On Fail sends the call again.
	return output.catch((error: unknown) => [[{ json: { error: toFault(error).explanation } }]]);
}
