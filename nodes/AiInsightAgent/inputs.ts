import {
	type ExpressionString,
	type IDataObject,
	type INode,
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

const MAIN = { type: NodeConnectionTypes.Main };
const FIRST_MODEL = modelInput(MODEL_INPUTS.first);
const FALLBACK_MODEL = modelInput(MODEL_INPUTS.fallback);
const TOOLS = { type: NodeConnectionTypes.AiTool, displayName: 'Tools' };
const MEMORY = { type: NodeConnectionTypes.AiMemory, displayName: 'Memory', maxConnections: 1 };

// Indented, since two closing braces side by side would end the expression.
const list = (...configurations: INodeInputConfiguration[]): string =>
	JSON.stringify(configurations, null, 1);

export const inputs: ExpressionString = `={{ ${list(MAIN)}.concat(
	$parameter.provider === "chatModel" ? ${list(FIRST_MODEL)} : [],
	$parameter.options?.useFallback ? ${list(FALLBACK_MODEL)} : [],
	${list(TOOLS, MEMORY)}
) }}`;

/** What that expression gives. n8n cannot evaluate it in a workflow whose Binary Mode is Combined. */
export function inputsOf({ parameters }: INode): INodeInputConfiguration[] {
	const { provider, options } = parameters as { provider?: string; options?: IDataObject };
	return [
		MAIN,
		...(provider === 'chatModel' ? [FIRST_MODEL] : []),
		...(options?.useFallback ? [FALLBACK_MODEL] : []),
		TOOLS,
		MEMORY,
	];
}
