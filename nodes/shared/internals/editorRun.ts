import type { IExecuteFunctions, INode, INodeExecutionData, IRunExecutionData } from 'n8n-workflow';
import { internals, type RunningContext } from './nodeContext';

/** n8n reads this anew for each node, and stores it with a parked execution. */
function startData(context: RunningContext): NonNullable<IRunExecutionData['startData']> {
	return internals(context).runExecutionData.startData ?? {};
}

/** The node on which Execute step was pressed. */
export function steppedNode(context: RunningContext): string | undefined {
	const { originalDestinationNode, destinationNode } = startData(context);
	return (originalDestinationNode ?? destinationNode)?.nodeName;
}

export function isPartOfStep(context: RunningContext, name: string): boolean {
	return startData(context).runNodeFilter?.includes(name) ?? true;
}

/** With their sub-nodes, which n8n's own agent runs as nodes. */
export function addToStep(context: RunningContext, names: string[]): void {
	const start = startData(context);
	if (!start.runNodeFilter) return;
	const { workflow } = internals(context);
	const subNodes = names.flatMap((name) => workflow.getParentNodes(name, 'ALL_NON_MAIN'));
	start.runNodeFilter = [...new Set([...start.runNodeFilter, ...names, ...subNodes])];
}

/** n8n passes nothing on from a step's last node. When the execution ends, it puts the original back for the editor. */
export function setLastNodeOfStep(context: RunningContext, nodeName: string | undefined): void {
	const start = startData(context);
	start.originalDestinationNode ??= start.destinationNode;
	start.destinationNode = nodeName === undefined ? undefined : { nodeName, mode: 'inclusive' };
}

/** For a step on a tool, n8n adds a node that calls the tool in place of its agent. */
export function isToolExecutor({ type }: INode): boolean {
	return type === '@n8n/n8n-nodes-langchain.toolExecutor';
}

/**
 * n8n takes the last node that a tool leads to for its agent, puts the executor there, and runs all that comes before.
 * If this node is among those, the executor gets its input and is all that still runs. Says whether that was so.
 */
export function skipToToolExecutor(context: IExecuteFunctions): boolean {
	const { workflow, node, executeData, runExecutionData } = internals(context);
	const start = startData(context);
	const executor = workflow.nodes[start.destinationNode?.nodeName ?? ''];
	if (!executor || !isToolExecutor(executor)) return false;
	if (!workflow.getParentNodes(node.name, 'ALL').includes(String(executor.parameters.node)))
		return false;
	start.runNodeFilter = [executor.name, ...workflow.getParentNodes(executor.name, 'ALL_NON_MAIN')];
	const { data, source } = executeData;
	runExecutionData.executionData?.nodeExecutionStack.unshift({ node: executor, data, source });
	return true;
}

/** What n8n gives in place of running the node. A production execution has no pins. */
export function pinnedItems(
	context: RunningContext,
	{ name, disabled }: INode,
): INodeExecutionData[] | undefined {
	return disabled ? undefined : internals(context).runExecutionData.resultData.pinData?.[name];
}
