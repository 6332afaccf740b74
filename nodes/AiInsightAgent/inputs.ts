import {
	type ExpressionString,
	type IDataObject,
	type INode,
	type INodeInputConfiguration,
	NodeConnectionTypes,
} from 'n8n-workflow';

export const MODEL_INPUTS = { first: 'Chat Model', fallback: 'Fallback Model' };

export type ModelRole = keyof typeof MODEL_INPUTS;

/** Which inputs for Chat Model nodes the agent has, in their order. */
export function modelRoles(provider: unknown, useFallback: unknown): ModelRole[] {
	const roles: ModelRole[] = provider === 'chatModel' ? ['first'] : [];
	return useFallback ? [...roles, 'fallback'] : roles;
}

/** They fit a model's input, and cannot call tools. */
const COMPLETION_MODELS = [
	'lmCohere',
	'lmLemonade',
	'lmOllama',
	'lmOpenAi',
	'lmOpenHuggingFaceInference',
];

const modelInput = (role: ModelRole): INodeInputConfiguration => ({
	type: NodeConnectionTypes.AiLanguageModel,
	displayName: MODEL_INPUTS[role],
	required: true,
	maxConnections: 1,
	filter: { excludedNodes: COMPLETION_MODELS.map((name) => `@n8n/n8n-nodes-langchain.${name}`) },
});

const MAIN = { type: NodeConnectionTypes.Main };
const TOOLS = { type: NodeConnectionTypes.AiTool, displayName: 'Tools' };
const MEMORY = { type: NodeConnectionTypes.AiMemory, displayName: 'Memory', maxConnections: 1 };

// Indented, since two closing braces side by side would end the expression.
const list = (...configurations: INodeInputConfiguration[]): string =>
	JSON.stringify(configurations, null, 1);

export const inputs: ExpressionString = `={{ ${list(MAIN)}.concat(
	$parameter.provider === "chatModel" ? ${list(modelInput('first'))} : [],
	$parameter.options?.useFallback ? ${list(modelInput('fallback'))} : [],
	${list(TOOLS, MEMORY)}
) }}`;

/** What that expression gives. n8n cannot evaluate it in a workflow whose Binary Mode is Combined. */
export function inputsOf({ parameters }: INode): INodeInputConfiguration[] {
	const { provider, options } = parameters as { provider?: string; options?: IDataObject };
	return [MAIN, ...modelRoles(provider, options?.useFallback).map(modelInput), TOOLS, MEMORY];
}
