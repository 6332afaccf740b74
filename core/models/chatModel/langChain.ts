import type Anthropic from '@anthropic-ai/sdk';
import type { JsonObject } from '../../json';

export interface NodeCall {
	id?: string;
	name?: string;
	args?: unknown;
}

/** A reply of one of n8n's Chat Model nodes, or a piece of a streamed one. */
export interface NodeReply {
	id?: string;
	text: string;
	content: string | JsonObject[];
	tool_calls?: NodeCall[];
	invalid_tool_calls?: NodeCall[];
	/** Only in a streamed reply. */
	tool_call_chunks?: NodeCall[];
	additional_kwargs: JsonObject;
	response_metadata: JsonObject;
	usage_metadata?: {
		input_tokens?: number;
		output_tokens?: number;
		total_tokens?: number;
		input_token_details?: { cache_read?: number; cache_creation?: number };
		output_token_details?: { reasoning?: number };
	};
	concat(next: NodeReply): NodeReply;
}

export interface Runnable {
	invoke(messages: object[], options: { signal: AbortSignal }): Promise<NodeReply>;
	stream(messages: object[], options: { signal: AbortSignal }): Promise<AsyncIterable<NodeReply>>;
}

interface Retrying {
	maxRetries?: number;
	caller?: Retrying;
}

/** The part of LangChain's chat model, which those nodes supply, that the agent uses. */
export interface ChatModel extends Runnable, Retrying {
	bindTools(tools: object[]): Runnable;
	_llmType(): string;
	/** What the node made it from. */
	lc_kwargs?: JsonObject;
	model?: string;
	/** Where requests go, on the models of OpenAI, Anthropic and Bedrock. */
	clientConfig?: { baseURL?: string };
	apiUrl?: string;
	region?: string;
	/** What Anthropic's model adds to each request. */
	invocationKwargs?: { cache_control?: Anthropic.CacheControlEphemeral };
	/** These four are on OpenAI's model, which many nodes use. */
	_useResponsesApi?(options: object): boolean;
	fields?: Retrying;
	completions?: Retrying;
	responses?: Retrying;
}

/** n8n's completion models fit the same input, and cannot call tools. */
export function isChatModel(supplied: unknown): supplied is ChatModel {
	return typeof (supplied as Partial<ChatModel> | undefined)?.bindTools === 'function';
}

/** Each of our tries would otherwise be up to seven. No call option does this for every model. */
export function turnOffRetries(model: ChatModel): void {
	for (const part of [model, model.fields, model.completions, model.responses])
		for (const retrying of [part, part?.caller]) if (retrying) retrying.maxRetries = 0;
}
