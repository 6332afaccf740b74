import {
	type IExecuteFunctions,
	type ILoadOptionsFunctions,
	type INodeExecutionData,
	type INodeType,
	type INodeTypeDescription,
	NodeConnectionTypes,
	type ResourceMapperFields,
} from 'n8n-workflow';
import { reportingFaults } from '../shared/nodeError';
import { serverMethods } from '../shared/serverMethods';
import { serverCredentials } from '../shared/serverProperties';
import { properties } from './properties';

export class McpConnector implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'MCP Connector',
		name: 'mcpConnector',
		icon: { light: 'file:../../icons/connector.svg', dark: 'file:../../icons/connector.dark.svg' },
		group: ['transform'],
		version: 1,
		subtitle:
			'={{ $parameter.operation === "call" && $parameter.tool?.value || $parameter.operation + ": " + $parameter.resource }}',
		description: 'Test an MCP server, call its tools, and read its prompts and resources',
		defaults: { name: 'MCP Connector' },
		codex: { categories: ['Development'], alias: ['Model Context Protocol', 'client', 'insight'] },
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		credentials: serverCredentials,
		properties,
	};

	methods = {
		...serverMethods,
		resourceMapping: {
			getArgumentFields(this: ILoadOptionsFunctions): Promise<ResourceMapperFields> {
				return reportingFaults(this, async () =>
					(await import('./resourceMapping')).getArgumentFields(this),
				);
			},
		},
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		return reportingFaults(this, async () => (await import('./execute')).execute(this));
	}
}
