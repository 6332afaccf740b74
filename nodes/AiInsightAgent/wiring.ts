import {
	type IDataObject,
	type IExecuteFunctions,
	type INode,
	NodeConnectionTypes,
} from 'n8n-workflow';
import { Fault } from '../../core/fault';
import type { Host } from '../../core/run/work';
import { reachableFrom } from '../shared/branches';
import { canvas } from '../shared/internals/nodeContext';
import { assertChatCanShowCards, assertRunsOnEveryItem } from '../shared/nodeSettings';
import { CHANNELS } from '../WaitForApproval/channels';

const APPROVAL_OUTPUT = 1;

export const WIRING_REMEDY =
	"Connect the agent's Approval output to a Wait for Approval node, and that node's output back to the agent's input.";

/** The nodes that an item on the Approval output can reach, the agent itself included if it leads back. */
export function approvalBranch(context: IExecuteFunctions, upTo?: string): Set<string> {
	const ends = [context.getNode().name, upTo];
	return reachableFrom(context, APPROVAL_OUTPUT, (name) => ends.includes(name));
}

/** The nodes of the branch that lead back to the agent. */
export function approvalLoop(context: IExecuteFunctions): INode[] {
	const { nodes } = canvas(context);
	const branch = approvalBranch(context);
	return context
		.getParentNodes(context.getNode().name)
		.filter(({ name }) => branch.has(name))
		.map(({ name }) => nodes[name]);
}

export function isWaitNode({ disabled, type }: INode): boolean {
	return !disabled && type.endsWith('.waitForApproval');
}

export function waitNodes(context: IExecuteFunctions, upTo?: string): INode[] {
	const { nodes } = canvas(context);
	return [...approvalBranch(context, upTo)].map((name) => nodes[name]).filter(isWaitNode);
}

/** A node that continues on error is left to do so. */
export function assertWaitNodesHaveCredentials(context: IExecuteFunctions): void {
	for (const node of waitNodes(context)) {
		const { name, credential } = CHANNELS[String(node.parameters.channel)];
		if (!credential || node.credentials?.[credential] || continuesOnError(node)) continue;
		throw new Fault(
			'setup',
			`"${node.name}" has no credential for its ${name} channel, so nobody could be asked`,
			'Open that node, and choose or create a credential.',
		);
	}
}

function continuesOnError({ onError, continueOnFail }: INode): boolean {
	return Boolean(continueOnFail || onError?.startsWith('continue'));
}

/** Whether the branch has any node but the agent itself and wait nodes. */
export function mayDropCalls(context: IExecuteFunctions): boolean {
	return approvalBranch(context).size > waitNodes(context).length + 1;
}

export function kindOfApprovalBranch(context: IExecuteFunctions): Host['approvalBranch'] {
	if (!approvalBranch(context).has(context.getNode().name)) return 'none';
	return waitNodes(context).length > 0 ? 'waitNode' : 'rules';
}

function assertToolNodeIsUsable(node: INode): void {
	const { name, type, retryOnFail } = node;
	if (type.endsWith('HitlTool')) {
		throw new Fault(
			'setup',
			`"${name}" is one of n8n's human review nodes, which do nothing under this agent`,
			'Attach its tools to the agent directly: the agent asks for approval itself.',
		);
	}
	if (type.endsWith('.mcpToolset')) return;
	if (continuesOnError(node)) {
		throw new Fault(
			'setup',
			`The tool "${name}" is set to continue on error, which would audit a failed call as a success`,
			'Set its On Error to Stop Workflow. The agent goes on after a failed call, and tells the model.',
		);
	}
	if (retryOnFail) {
		throw new Fault(
			'setup',
			`Retry On Fail is on for the tool "${name}", which could run an approved call twice`,
			"Turn it off in that node's settings.",
		);
	}
}

export function toolNodes(context: IExecuteFunctions): INode[] {
	const { nodes } = canvas(context);
	const attached = context.getParentNodes(context.getNode().name, {
		connectionType: NodeConnectionTypes.AiTool,
		depth: 1,
	});
	return attached.filter(({ disabled }) => !disabled).map(({ name }) => nodes[name]);
}

/** Refuses the settings under which calls or answers would be lost. */
export function assertWorkflowIsSound(context: IExecuteFunctions): void {
	if ((context.getWorkflowSettings() as IDataObject).executionOrder !== 'v1') {
		throw new Fault(
			'setup',
			'This workflow uses the legacy execution order v0',
			"In the workflow's settings, set Execution Order (Execution Logic) to v1.",
		);
	}
	assertRunsOnEveryItem(context.getNode());
	toolNodes(context).forEach(assertToolNodeIsUsable);
	for (const node of waitNodes(context)) {
		assertRunsOnEveryItem(node);
		if (node.parameters.channel === 'chat') assertChatCanShowCards(context, node);
	}
}
