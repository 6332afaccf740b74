import type { IExecuteFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { type Approval, isApproval } from '../../core/waiting/approval';
import { hasAgentRun } from '../shared/board';
import { reachableFrom } from '../shared/branches';
import { steppedNode } from '../shared/internals/editorRun';
import { canvas } from '../shared/internals/nodeContext';
import type { ErrorBranch } from './outputs';

const ERROR_OUTPUT = 1;

export function assertHasRun(context: IExecuteFunctions): void {
	if (hasAgentRun(context)) return;
	if (steppedNode(context) !== undefined) {
		throw new Fault(
			'setup',
			'These calls are left from an earlier execution, so they could not run and nobody was asked',
			'Press Execute step on the agent, or Execute workflow. Either makes new calls, and runs those that are accepted.',
		);
	}
	throw new Fault(
		'setup',
		'No AI Insight Agent has run in this execution, so nothing could run an accepted call',
		'Keep this node in the same workflow as the agent.',
	);
}

export function inputCalls(context: IExecuteFunctions): Approval[] {
	return context.getInputData().map(({ json }, place) => {
		if (isApproval(json)) return json;
		throw new Fault(
			'setup',
			`Item ${place + 1} is not a tool call from the AI Insight Agent`,
			"Connect this node to the agent's Approval output. A Set node in between needs Include Other Input Fields.",
		);
	});
}

export function errorBranchOf(context: IExecuteFunctions): ErrorBranch {
	if (context.getNode().onError !== 'continueErrorOutput') return 'none';
	const isAgent = (name: string): boolean =>
		canvas(context).nodes[name].type.endsWith('.aiInsightAgent');
	const reached = [...reachableFrom(context, ERROR_OUTPUT, isAgent)];
	if (reached.length === 0) return 'none';
	return reached.some(isAgent) ? 'fallback' : 'deadEnd';
}
