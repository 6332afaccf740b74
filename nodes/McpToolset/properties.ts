import type { INodeProperties } from 'n8n-workflow';
import { TOOLSET_DEFAULTS } from '../../core/run/toolsetDefaults';
import {
	group,
	liquid,
	optionsCollection,
	rows,
	shownWhen,
	switchOption,
	textOption,
} from '../shared/properties';
import { authentication, serverOptions } from '../shared/serverProperties';

function picks(
	name: string,
	displayName: string,
	loadOptionsMethod: string,
	description: string,
): INodeProperties {
	const loadOptionsDependsOn = ['options.serverInJson', 'options.readResources'];
	const typeOptions = { loadOptionsMethod, loadOptionsDependsOn };
	return { displayName, name, type: 'multiOptions', typeOptions, default: [], description };
}

const parameter = [
	textOption('name', 'Parameter', "The parameter's name in the tool's schema", 'user_email'),
	textOption(
		'tool',
		'Tool',
		'Leave it empty for every tool that has the parameter',
		'search_tickets',
	),
];

export const properties: INodeProperties[] = [
	authentication,
	{
		displayName: 'Ask for Approval',
		name: 'approval',
		type: 'options',
		default: 'always',
		options: [
			{ name: 'Always', value: 'always', description: 'A person decides on every call' },
			{
				name: 'Unless Read-Only',
				value: 'unlessReadOnly',
				description: "Trusts the server's own word that a tool only reads",
			},
			{ name: 'Never', value: 'never', description: 'Every call runs at once' },
		],
	},
	{
		displayName: 'Enabled Tools',
		name: 'include',
		type: 'options',
		default: 'all',
		options: [
			{ name: 'All', value: 'all' },
			{
				name: 'Only Selected',
				value: 'selected',
				description: 'Tools that the server adds later stay off',
			},
			{
				name: 'All but Selected',
				value: 'except',
				description: 'Tools that the server adds later are on',
			},
		],
	},
	...shownWhen(
		{ include: ['selected', 'except'] },
		picks(
			'tools',
			'Selected Tools',
			'getTools',
			'With Only Selected, an empty selection enables no tool',
		),
	),
	optionsCollection([
		...serverOptions,
		...group('Approval', [
			picks(
				'alwaysAsk',
				'Always Ask For',
				'getTools',
				'Tools that need approval whatever the policy',
			),
			picks(
				'neverAsk',
				'Never Ask For',
				'getPinnedTools',
				'Tools that run without approval, until the server changes their definition',
			),
		]),
		...group('Arguments', [
			rows(
				'hiddenParameters',
				'Hidden Parameter',
				'Optional parameters that the model neither sees nor sets',
				parameter,
			),
			rows(
				'fixedArguments',
				'Fixed Argument',
				'Arguments that neither the model nor an approver can change',
				[
					...parameter,
					textOption(
						'value',
						'Value',
						'With an expression, each question has its own',
						'ops@example.com',
					),
				],
			),
			switchOption(
				'skipChecks',
				'Skip Argument Checks',
				'Whether to send arguments unchecked, for a server whose schemas are wrong',
			),
		]),
		...group('Model', [
			textOption(
				'title',
				'Title',
				"What the model, approvers and the audit call this server, in place of the credential's name for it",
				'Helpdesk EU',
			),
			textOption(
				'scope',
				'Scope',
				'Tells the model when to use this server',
				'Questions about support tickets in Europe',
				3,
			),
			rows('domains', 'Domain', 'The areas that this server covers, for the model to choose from', [
				textOption('id', 'ID', 'What the tools call it', '42'),
				textOption('name', 'Name', 'What people call it', 'Billing'),
			]),
			switchOption(
				'passInstructions',
				"Pass On Server's Instructions",
				"Whether to add the server's own instructions to the system prompt",
			),
			switchOption(
				'omitDescriptions',
				"Leave Out Server's Descriptions",
				"Whether to keep the server's descriptions of tools and parameters from the model",
			),
		]),
		...group('Results', [
			liquid(
				textOption(
					'resultTemplate',
					'Result Template',
					'A Liquid template that turns a result into what the model sees. It can use text, data, args, tool, server and question.',
					'{% for row in data.rows %}{{ row.name }} {% endfor %}',
					4,
				),
			),
			liquid({
				displayName: 'Progress Template',
				name: 'progressTemplate',
				type: 'string',
				default: TOOLSET_DEFAULTS.progressTemplate,
				description:
					'A Liquid template for progress while n8n is streaming. It can use title, tool, progress, total and message.',
			}),
		]),
		...group('Tools', [
			switchOption(
				'enabled',
				'Enabled',
				'Whether the agent gets this server. With an expression, each question chooses.',
				true,
			),
			picks(
				'skills',
				'Prompts as Skills',
				'getPrompts',
				"The server's prompts that the model may fetch, without approval",
			),
			switchOption(
				'readResources',
				'Read Resources',
				"Whether the model may list and read the server's resources, with the approval of a read-only tool",
			),
			switchOption(
				'concurrentWrites',
				'Run Writes Concurrently',
				"Whether a turn's calls to tools that are not read-only may overlap, and so lose their order",
			),
			switchOption(
				'leaveOutIfDown',
				'Leave Out If Down',
				'Whether to answer without this server when it cannot be reached, and name it in the Answer',
			),
		]),
	]),
];
