import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { DEFAULTS } from '../../core/limits';
import {
	locator,
	numberOption,
	optionsCollection,
	shownWhen,
	switchOption,
} from '../shared/properties';
import { authentication, serverOptions } from '../shared/serverProperties';

function operations(resource: string, options: INodePropertyOptions[]): INodeProperties {
	return {
		displayName: 'Operation',
		name: 'operation',
		type: 'options',
		noDataExpression: true,
		displayOptions: { show: { resource: [resource] } },
		options,
		default: options[0].value,
	};
}

const argumentsJson: INodeProperties = {
	displayName: 'Arguments',
	name: 'argumentsJson',
	type: 'json',
	default: '{}',
};
const CALL = { resource: ['tool'], operation: ['call'] };

export const properties: INodeProperties[] = [
	authentication,
	{
		displayName: 'Resource',
		name: 'resource',
		type: 'options',
		noDataExpression: true,
		default: 'server',
		options: [
			{ name: 'Server', value: 'server' },
			{ name: 'Tool', value: 'tool' },
			{ name: 'Prompt', value: 'prompt' },
			{ name: 'Resource', value: 'resource' },
		],
	},
	operations('server', [
		{
			name: 'Test Connection',
			value: 'test',
			action: 'Test the connection',
			description: 'Report whether the server answers. A failure is an item too.',
		},
	]),
	operations('tool', [
		{
			name: 'Get Many',
			value: 'getAll',
			action: 'List tools',
			description: "List the server's tools",
		},
		{
			name: 'Call Tool',
			value: 'call',
			action: 'Call a tool',
			description: 'Call a tool once for each item, without asking for approval',
		},
	]),
	operations('prompt', [
		{
			name: 'Get Many',
			value: 'getAll',
			action: 'List prompts',
			description: "List the server's prompts",
		},
		{
			name: 'Get',
			value: 'get',
			action: 'Get a prompt',
			description: 'Get a prompt, filled in with arguments',
		},
	]),
	operations('resource', [
		{
			name: 'Get Many',
			value: 'getAll',
			action: 'List resources',
			description: "List the server's resources",
		},
		{
			name: 'Get Templates',
			value: 'getTemplates',
			action: 'List resource templates',
			description: 'List the URI templates of resources',
		},
		{
			name: 'Read',
			value: 'read',
			action: 'Read a resource',
			description: 'Read a resource by its URI',
		},
	]),
	...shownWhen(CALL, locator('tool', 'Tool', 'searchTools', 'create_ticket'), {
		displayName: 'Input Mode',
		name: 'inputMode',
		type: 'options',
		noDataExpression: true,
		default: 'fields',
		options: [
			{
				name: 'Fields',
				value: 'fields',
				description: "One field for each of the tool's parameters",
			},
			{ name: 'JSON', value: 'json', description: 'All arguments as one JSON object' },
		],
	}),
	...shownWhen(
		{ ...CALL, inputMode: ['fields'] },
		{
			displayName: 'Arguments',
			name: 'argumentFields',
			type: 'resourceMapper',
			noDataExpression: true,
			default: { mappingMode: 'defineBelow', value: null },
			typeOptions: {
				loadOptionsDependsOn: ['tool.value'],
				resourceMapper: {
					resourceMapperMethod: 'getArgumentFields',
					mode: 'add',
					valuesLabel: 'Arguments',
					fieldWords: { singular: 'argument', plural: 'arguments' },
					addAllFields: false,
					supportAutoMap: false,
					hideNoDataError: true,
				},
			},
		},
	),
	...shownWhen({ ...CALL, inputMode: ['json'] }, argumentsJson),
	...shownWhen(
		{ resource: ['prompt'], operation: ['get'] },
		locator('prompt', 'Prompt', 'searchPrompts', 'summarise'),
		argumentsJson,
	),
	...shownWhen(
		{ resource: ['resource'], operation: ['read'] },
		locator('uri', 'Resource URI', 'searchResources', 'file:///notes.md'),
	),
	optionsCollection([
		...serverOptions,
		...shownWhen(
			{ '/operation': ['call', 'get', 'read'] },
			numberOption(
				'concurrency',
				'Concurrency',
				DEFAULTS.concurrency,
				'The most items that run at once. Without this option, the node finds how many reads the server takes.',
			),
		),
		...shownWhen(
			{ '/operation': ['call'] },
			switchOption(
				'concurrentWrites',
				'Run Writes Concurrently',
				'Whether calls to tools that are not read-only may also overlap, and so lose their order',
			),
		),
		...shownWhen(
			{ '/resource': ['tool'], '/operation': ['getAll'] },
			switchOption(
				'markChanges',
				'Mark Changes',
				'Whether to mark each tool as new, changed, unchanged or removed since the last production execution',
			),
			{
				displayName: 'Saved Fingerprints',
				name: 'savedFingerprints',
				type: 'json',
				default: '{}',
				description:
					'Marks changes against these, given as {"tool name": "fingerprint"}, in place of the last execution',
			},
		),
	]),
];
