import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { DEFAULTS } from '../../core/limits';
import {
	group,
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

export type Subject = 'tool' | 'prompt';

/** The names under which a node stores the arguments of each. */
export const ARGUMENT_PARAMETERS = {
	tool: { mode: 'inputMode', fields: 'argumentFields', notes: 'argumentNotes' },
	prompt: { mode: 'promptInputMode', fields: 'promptFields', notes: 'promptNotes' },
};

const METHODS = {
	tool: { fields: 'getArgumentFields', notes: 'getArgumentNotes' },
	prompt: { fields: 'getPromptFields', notes: 'getPromptNotes' },
};

/** What the editor writes for a mapper with no fields. As the default, it is not stored. */
const NO_FIELDS = {
	mappingMode: 'defineBelow',
	value: {},
	matchingColumns: [],
	schema: [],
	attemptToConvertTypes: false,
	convertFieldsToString: false,
};

const CALL = { resource: ['tool'], operation: ['call'] };
const GET_PROMPT = { resource: ['prompt'], operation: ['get'] };

function inputMode(subject: Subject, mode: 'fields' | 'json'): INodeProperties {
	return {
		displayName: 'Input Mode',
		name: ARGUMENT_PARAMETERS[subject].mode,
		type: 'options',
		noDataExpression: true,
		default: mode,
		options: [
			{
				name: 'Fields',
				value: 'fields',
				description: `One field for each of the ${subject}'s arguments`,
			},
			{ name: 'JSON', value: 'json', description: 'All arguments as one JSON object' },
		],
	};
}

function mapper(subject: Subject, kind: 'fields' | 'notes'): INodeProperties {
	return {
		displayName: 'Arguments',
		name: ARGUMENT_PARAMETERS[subject][kind],
		type: 'resourceMapper',
		noDataExpression: true,
		default: kind === 'notes' ? NO_FIELDS : { mappingMode: 'defineBelow', value: null },
		typeOptions: {
			loadOptionsDependsOn: [`${subject}.value`, 'options.serverInJson'],
			resourceMapper: {
				resourceMapperMethod: METHODS[subject][kind],
				mode: 'add',
				valuesLabel: 'Arguments',
				fieldWords: { singular: 'argument', plural: 'arguments' },
				addAllFields: false,
				supportAutoMap: false,
				hideNoDataError: true,
			},
		},
	};
}

function argumentInputs(subject: Subject, operation: Record<string, string[]>): INodeProperties[] {
	const { mode } = ARGUMENT_PARAMETERS[subject];
	return [
		...shownWhen({ ...operation, [mode]: ['fields'] }, mapper(subject, 'fields')),
		...shownWhen(
			{ ...operation, [mode]: ['json'] },
			{ displayName: 'Arguments', name: 'argumentsJson', type: 'json', default: '{}' },
		),
		// A field has no description, and its label is cut after some 25 characters. The one place
		// where a panel shows a server's text in full is the notice of a mapper that has no fields.
		...shownWhen(operation, mapper(subject, 'notes')),
	];
}

// In an expression, a resource locator stands for its value.
export const subtitle =
	'={{ { call: $parameter.tool, get: $parameter.prompt, read: $parameter.uri }[$parameter.operation] || $parameter.operation + ": " + $parameter.resource }}';

export const properties: INodeProperties[] = [
	...shownWhen(
		{ '@tool': [true] },
		{
			displayName:
				"As a tool of n8n's AI Agent, this node <b>asks nobody</b>: every call that the model makes runs at once. The AI Insight Agent asks for approval first.",
			name: 'asksNobodyNotice',
			type: 'notice',
			default: '',
		},
	),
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
	...shownWhen(
		CALL,
		locator('tool', 'Tool', 'searchTools', 'create_ticket'),
		inputMode('tool', 'fields'),
	),
	...argumentInputs('tool', CALL),
	...shownWhen(GET_PROMPT, locator('prompt', 'Prompt', 'searchPrompts', 'summarise')),
	// Version 1 began with JSON alone, and a workflow does not store a default.
	...shownWhen({ ...GET_PROMPT, '@version': [1] }, inputMode('prompt', 'json')),
	...shownWhen({ ...GET_PROMPT, '@version': [{ _cnd: { gt: 1 } }] }, inputMode('prompt', 'fields')),
	...argumentInputs('prompt', GET_PROMPT),
	...shownWhen(
		{ resource: ['resource'], operation: ['read'] },
		locator('uri', 'Resource URI', 'searchResources', 'file:///notes.md'),
	),
	optionsCollection([
		...serverOptions,
		...group('Batch', [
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
		]),
		...group(
			'Changes',
			shownWhen(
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
		),
	]),
];
