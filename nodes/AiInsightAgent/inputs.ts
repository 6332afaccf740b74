import {
	type ExpressionString,
	type INodeInputConfiguration,
	NodeConnectionTypes,
} from 'n8n-workflow';

export const MODEL_INPUTS = { first: 'Chat Model', fallback: 'Fallback Model' };

/** They fit a model's input, and cannot call tools. */
const COMPLETION_MODELS = [
	'lmCohere',
	'lmLemonade',
	'lmOllama',
	'lmOpenAi',
	'lmOpenHuggingFaceInference',
];

const modelInput = (displayName: string): INodeInputConfiguration => ({
	type: NodeConnectionTypes.AiLanguageModel,
	displayName,
	required: true,
	maxConnections: 1,
	filter: { excludedNodes: COMPLETION_MODELS.map((name) => `@n8n/n8n-nodes-langchain.${name}`) },
});

const SHOWN_WHEN: Array<[condition: string, input: INodeInputConfiguration]> = [
	['true', { type: NodeConnectionTypes.Main }],
	['$parameter.provider === "chatModel"', modelInput(MODEL_INPUTS.first)],
	['$parameter.options?.useFallback', modelInput(MODEL_INPUTS.fallback)],
	['true', { type: NodeConnectionTypes.AiTool, displayName: 'Tools' }],
	['true', { type: NodeConnectionTypes.AiMemory, displayName: 'Memory', maxConnections: 1 }],
];

// Indented, since two closing braces side by side would end the expression.
const entries = SHOWN_WHEN.map(
	([condition, input]) => `${condition} && ${JSON.stringify(input, null, 1)}`,
);

export const inputs: ExpressionString = `={{ [${entries.join(', ')}].filter((input) => input) }}`;
