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
import { properties, type Subject, subtitle } from './properties';

function mapper(
	method: 'getArgumentFields' | 'getArgumentNotes',
	subject: Subject,
): (this: ILoadOptionsFunctions) => Promise<ResourceMapperFields> {
	return function () {
		return reportingFaults(this, async () =>
			(await import('./resourceMapping'))[method](this, subject),
		);
	};
}

export class McpConnector implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'MCP Connector',
		name: 'mcpConnector',
		icon: { light: 'file:../../icons/connector.svg', dark: 'file:../../icons/connector.dark.svg' },
		group: ['transform'],
		version: [1, 1.1],
		subtitle,
		description: 'Test an MCP server, call its tools, and read its prompts and resources',
		defaults: { name: 'MCP Connector' },
		codex: { categories: ['Development'], alias: ['Model Context Protocol', 'client', 'insight'] },
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		usableAsTool: true,
		credentials: serverCredentials,
		properties,
	};

	methods = {
		...serverMethods,
		resourceMapping: {
			getArgumentFields: mapper('getArgumentFields', 'tool'),
			getArgumentNotes: mapper('getArgumentNotes', 'tool'),
			getPromptFields: mapper('getArgumentFields', 'prompt'),
			getPromptNotes: mapper('getArgumentNotes', 'prompt'),
		},
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		return reportingFaults(this, async () => (await import('./execute')).execute(this));
	}
}
