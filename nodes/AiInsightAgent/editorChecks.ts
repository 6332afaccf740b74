import { type IExecuteFunctions, NodeConnectionTypes } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { pinnedItems } from '../shared/internals/editorRun';
import { approvalLoop, isWaitNode } from './wiring';

/** Other pinned data does no harm, such as that of a look-up whose result is merged into the calls. */
export function assertCallsAreNotPinned(context: IExecuteFunctions): void {
	const pinned = approvalLoop(context).find((node) => {
		const items = pinnedItems(context, node);
		return items && (isWaitNode(node) || items.some(({ json }) => json.insightRunId));
	});
	if (!pinned) return;
	throw new Fault(
		'setup',
		`"${pinned.name}" has pinned data, which would take the place of this run's calls`,
		'Unpin it: select that node and press P. Each run has calls of its own, so an earlier decision cannot be used again.',
	);
}

/** Only in the editor, since a published workflow may use the agent without tools. */
export function assertHasToolNode(context: IExecuteFunctions): void {
	if (context.getMode() !== 'manual') return;
	const attached = context.getParentNodes(context.getNode().name, {
		connectionType: NodeConnectionTypes.AiTool,
		depth: 1,
	});
	if (attached.length > 0) return;
	throw new Fault(
		'setup',
		'The agent has no tools, so the model could only answer from what it knows',
		'Press the plus under Tools, and add an MCP Toolset. To try the agent without tools, add one and deactivate it.',
	);
}
