import type { INodeProperties } from 'n8n-workflow';
import { DEFAULTS } from '../../core/limits';
import {
	credentialSlot,
	group,
	liquid,
	locator,
	numberOption,
	optionsCollection,
	shownWhen,
	switchOption,
	textOption,
} from '../shared/properties';
import { PROVIDERS } from './providers';

const promptOptions = group('Prompt', [
	textOption(
		'systemPrompt',
		'System Prompt',
		'Instructions for the model',
		'You help the support team. Be brief.',
		4,
	),
	switchOption(
		'sendFiles',
		"Send Item's Files to Model",
		"Whether the images and PDFs on the question's item go to the model",
		true,
	),
	switchOption(
		'sendImages',
		'Send Images to Model',
		'Whether images go to the model. Turn it off for a model that takes only text.',
		true,
	),
]);

const modelOptions = group('Model', [
	// A Chat Model node has these settings itself.
	...shownWhen(
		{ '/provider': ['openai', 'anthropic', 'gemini'] },
		numberOption(
			'maxOutputTokens',
			'Max Output Tokens',
			16_000,
			'The longest reply, thinking included',
		),
		{
			displayName: 'Temperature',
			name: 'temperature',
			type: 'number',
			typeOptions: { minValue: 0, maxValue: 2, numberPrecision: 1 },
			default: 1,
			description: 'Many reasoning models refuse this setting',
		},
		{
			displayName: 'Reasoning Effort',
			name: 'reasoningEffort',
			type: 'options',
			default: 'medium',
			description: 'How long a reasoning model thinks. More effort takes more time and tokens.',
			options: [
				{ name: 'Low', value: 'low' },
				{ name: 'Medium', value: 'medium' },
				{ name: 'High', value: 'high' },
			],
		},
		{
			displayName: 'Extra Body Fields',
			name: 'extraBody',
			type: 'json',
			default: '{}',
			description: "Merged into each request, under the names that the provider's API uses",
		},
	),
	{
		...switchOption(
			'useFallback',
			'Use a Fallback Model',
			'Whether a Chat Model node carries on the conversation when the first model is down or out of quota',
		),
		noDataExpression: true,
	},
	numberOption(
		'modelTimeout',
		'Model Timeout',
		DEFAULTS.modelTimeoutSeconds,
		'Seconds to wait for one reply',
	),
	numberOption(
		'modelRetries',
		'Model Retries',
		DEFAULTS.modelRetries,
		'The most times to repeat a request after a rate limit, an overload or a lost connection. Without this option, the run waits about a minute for a model that is down.',
		0,
	),
	...shownWhen(
		{ '/provider': ['openai'] },
		{
			displayName: 'OpenAI API',
			name: 'openAiApi',
			type: 'options',
			default: 'auto',
			options: [
				{
					name: 'Auto',
					value: 'auto',
					description: "Responses on OpenAI's and Azure's hosts, Chat Completions elsewhere",
				},
				{ name: 'Responses', value: 'responses' },
				{ name: 'Chat Completions', value: 'chatCompletions' },
			],
		},
	),
]);

const toolOptions = group('Tools', [
	{
		displayName: 'Mode',
		name: 'mode',
		type: 'options',
		default: 'agent',
		options: [
			{ name: 'Agent', value: 'agent', description: 'The model calls tools until it can answer' },
			{
				name: 'One Shot',
				value: 'oneShot',
				description: 'The model picks one tool, which is called once',
			},
			{ name: 'Single Tool', value: 'singleTool', description: 'A fixed tool is called once' },
		],
	},
	...shownWhen(
		{ mode: ['singleTool'] },
		textOption(
			'tool',
			'Tool',
			'The name of the tool, or "server/tool" if two servers have it',
			'search_tickets',
		),
		{
			displayName: 'Arguments From',
			name: 'argumentSource',
			type: 'options',
			default: 'mapped',
			options: [
				{ name: 'The Question', value: 'mapped', description: 'Mapped with no model request' },
				{ name: 'The Model', value: 'model', description: 'The model fills them in' },
			],
		},
		{
			displayName: 'Tool Arguments',
			name: 'toolArguments',
			type: 'json',
			default: '{}',
			description:
				"The arguments as a JSON object, usually from an expression. Without this option, the question goes into the tool's one text parameter.",
		},
	),
	numberOption(
		'resultCharacters',
		'Max Result Characters',
		DEFAULTS.resultCharacters,
		'How much of a tool result the model sees at a time',
		100,
	),
	{
		displayName: 'Large Results',
		name: 'largeResults',
		type: 'options',
		default: 'page',
		options: [
			{ name: 'Cut, and Let the Model Read On', value: 'page' },
			{ name: 'Withhold the Result', value: 'fail' },
		],
	},
	{
		displayName: 'Tool Search',
		name: 'toolSearch',
		type: 'options',
		default: 'auto',
		description: 'Gives the model a tool to find the others, in place of the whole list',
		options: [
			{ name: 'Auto', value: 'auto', description: `On above ${DEFAULTS.toolSearchAbove} tools` },
			{ name: 'On', value: 'on' },
			{ name: 'Off', value: 'off' },
		],
	},
	textOption(
		'nodesWithoutApproval',
		'Tool Nodes Without Approval',
		"The names of n8n's own tool nodes that may run without asking, with commas",
		'Calculator, Wikipedia',
	),
	{
		displayName: 'Audit Workflow',
		name: 'auditWorkflow',
		type: 'workflowSelector',
		default: '',
		description: 'Gets each audit row as soon as it is settled. If it fails, no further call runs.',
	},
]);

const limitOptions = group('Limits', [
	numberOption(
		'concurrency',
		'Concurrency',
		DEFAULTS.concurrency,
		'The most questions that advance at once. Without this option, the agent finds how many the model and the servers take.',
	),
	numberOption('maxSteps', 'Max Steps', DEFAULTS.maxSteps, 'The most model turns for one question'),
	numberOption(
		'requestsPerMinute',
		'Requests per Minute',
		60,
		'Spaces the model requests of a run. Without this option there is no limit.',
	),
	{
		displayName: 'Budget in Dollars',
		name: 'budgetUsd',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 1,
		description:
			'For all questions of a run together. Once it is spent, no further request goes to a model.',
	},
	numberOption(
		'budgetTokens',
		'Budget in Tokens',
		1_000_000,
		'Input and output, for all questions of a run together. Once it is spent, no further request goes to a model.',
	),
	{
		displayName: 'Model Prices',
		name: 'prices',
		type: 'json',
		default: '{\n  "my-model": { "input": 1.25, "cachedInput": 0.125, "output": 10 }\n}',
		description:
			'Dollars for a million tokens, by the name of the model. They come before the built-in list of prices.',
	},
]);

const answerOptions = group('Answer', [
	...shownWhen(
		{ mode: ['oneShot', 'singleTool'] },
		{
			displayName: 'Show Result',
			name: 'presentation',
			type: 'options',
			default: 'raw',
			options: [
				{ name: 'Raw', value: 'raw' },
				{ name: 'Rewritten by the Model', value: 'model' },
				{ name: 'Through a Template', value: 'template' },
				{
					name: 'Raw, With a Chart If Asked',
					value: 'chart',
					description: 'Adds a PNG and a Chart.js configuration to the Answer',
				},
			],
		},
		liquid(
			textOption(
				'template',
				'Template',
				'Liquid, for Show Result. It can use text, data, args, tool, server and question.',
				'{{ data.count }} open tickets',
				4,
			),
		),
		switchOption(
			'comment',
			'Add Comment by the Model',
			'Whether the model adds a short comment to a raw or templated result',
		),
	),
	switchOption(
		'drawCharts',
		'Draw Charts',
		'Whether the model may draw charts from the numbers in tool results. They come as PNG files on the Answer.',
	),
	{
		displayName: 'Output Schema',
		name: 'outputSchema',
		type: 'json',
		default:
			'{\n  "type": "object",\n  "properties": { "answer": { "type": "string" } },\n  "required": ["answer"]\n}',
		description:
			'A JSON Schema for the answer in Agent mode, which then also comes as "structuredOutput"',
	},
	...[
		switchOption(
			'includeHtml',
			'Include HTML',
			'Whether the Answer also comes as "html", ready for a mail, with its tables and images',
		),
		switchOption(
			'includeInput',
			'Include Input Fields',
			'Whether the Answer has the fields of its input item, under "input"',
		),
	].map((option) => ({ ...option, noDataExpression: true })),
]);

// In an expression, a resource locator stands for its value.
export const subtitle =
	'={{ [$parameter.model, $parameter.options?.mode === "singleTool" && $parameter.options.tool].filter((part) => part).join(" · ") }}';

export const properties: INodeProperties[] = [
	{
		displayName:
			'Under <b>Tools</b>, add an <b>MCP Toolset</b> for each server. Connect the <b>Approval</b> output to a <b>Wait for Approval</b> node, and that node back to the input of this one.',
		name: 'wiringNotice',
		type: 'notice',
		default: '',
	},
	{
		displayName: 'Provider',
		name: 'provider',
		type: 'options',
		noDataExpression: true,
		default: 'openai',
		options: [
			...Object.entries(PROVIDERS).map(([value, { name }]) => ({ name, value })),
			{
				name: 'Chat Model Node',
				value: 'chatModel',
				description: "Any of n8n's Chat Model nodes, such as Azure OpenAI, Bedrock or Ollama",
			},
			{
				name: 'No Model',
				value: 'none',
				description: 'For Single Tool mode, with mapped arguments and a raw or templated result',
			},
		],
	},
	credentialSlot,
	...shownWhen(
		{ provider: Object.keys(PROVIDERS) },
		locator('model', 'Model', 'searchModels', 'gpt-5'),
	),
	{
		displayName: 'Question',
		name: 'question',
		type: 'string',
		typeOptions: { rows: 3 },
		required: true,
		default: '={{ $json.chatInput ?? $json.question }}',
		placeholder: 'e.g. Which tickets are still open?',
		hint: 'Each input item is a question of its own',
	},
	optionsCollection([
		...promptOptions,
		...modelOptions,
		...toolOptions,
		...limitOptions,
		...answerOptions,
	]),
];
