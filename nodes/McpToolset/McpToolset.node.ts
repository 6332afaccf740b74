import {
	type INodeType,
	type INodeTypeDescription,
	type ISupplyDataFunctions,
	NodeConnectionTypes,
	NodeOperationError,
	type SupplyData,
} from 'n8n-workflow';
import { isToolExecutor } from '../shared/internals/editorRun';
import { suppliedNode } from '../shared/internals/nodeContext';
import { reportingFaults } from '../shared/nodeError';
import { serverMethods } from '../shared/serverMethods';
import { serverCredentials } from '../shared/serverProperties';
import { properties } from './properties';

export class McpToolset implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'MCP Toolset',
		name: 'mcpToolset',
		icon: { light: 'file:../../icons/toolset.svg', dark: 'file:../../icons/toolset.dark.svg' },
		group: ['transform'],
		version: 1,
		subtitle:
			'={{ { always: "always asks", unlessReadOnly: "asks unless read-only", never: "never asks" }[$parameter.approval] }}',
		description: "Give an MCP server's tools to the AI Insight Agent, with approval for each call",
		defaults: { name: 'MCP Toolset' },
		// With the category "AI", the editor would leave this node out of its main search.
		codex: {
			subcategories: { AI: ['Tools'], Tools: ['Other Tools'] },
			alias: ['Model Context Protocol', 'agent', 'approval', 'insight'],
		},
		inputs: [],
		outputs: [
			{
				type: NodeConnectionTypes.AiTool,
				displayName: 'Tools',
				filter: { nodes: ['n8n-nodes-mcp-insight.aiInsightAgent'] },
			},
		],
		credentials: serverCredentials,
		properties,
	};

	methods = serverMethods;

	async supplyData(this: ISupplyDataFunctions): Promise<SupplyData> {
		const supplied = suppliedNode(this);
		if (supplied && isToolExecutor(supplied)) {
			const { listForEditor } = await import('./listForEditor');
			const listing = await reportingFaults(this, () => listForEditor(this));
			// The executor takes anything with a name and an `invoke` for a tool.
			return { response: { name: this.getNode().name, invoke: async () => listing } };
		}
		if (supplied?.type.endsWith('.aiInsightAgent') === false) {
			throw new NodeOperationError(
				this.getNode(),
				'MCP Toolset works only with the AI Insight Agent',
				{
					description:
						'Other agents cannot ask for its approvals. Attach it to an AI Insight Agent.',
				},
			);
		}
		const { Toolset } = await import('./toolset');
		return { response: new Toolset(this) };
	}
}
