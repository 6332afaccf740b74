import Anthropic from '@anthropic-ai/sdk';
import { isObject } from '../../json';
import { anthropicRequest } from './request';
import { type ModelAdapter, type ModelConnection, type ModelReply, SDK_OPTIONS } from '../model';
import { embeddedFault } from '../modelFault';
import { anthropicCacheRules } from '../promptCache';
import { callIds, type IdSource, replayableName } from '../replayable';
import { type Metered, reportedName, tokenCount, usageFrom } from '../usage';

const ENDINGS: Record<string, ModelReply['ending']> = {
	end_turn: 'complete',
	stop_sequence: 'complete',
	tool_use: 'complete',
	max_tokens: 'cutOff',
	model_context_window_exceeded: 'contextFull',
	refusal: 'refused',
};

/** The API refuses a text block that is blank, though it sends them. */
function replayable(content: Anthropic.ContentBlock[]): Anthropic.ContentBlock[] {
	return content
		.filter((block) => block.type !== 'text' || block.text.trim() !== '')
		.map((block) => {
			if (block.type !== 'tool_use') return block;
			const input = isObject(block.input) ? block.input : {};
			return { ...block, name: replayableName(block.name), input };
		});
}

function meter({ model, usage }: Anthropic.Message): Metered {
	const cachedInputTokens = tokenCount(usage?.cache_read_input_tokens);
	const cacheWriteTokens = tokenCount(usage?.cache_creation_input_tokens);
	return {
		model: reportedName(model),
		speed: reportedName(usage?.speed),
		hourCacheWriteTokens: tokenCount(usage?.cache_creation?.ephemeral_1h_input_tokens),
		usage: usageFrom({
			// Unlike the others, Anthropic leaves cached tokens out of `input_tokens`.
			inputTokens: tokenCount(usage?.input_tokens) + cachedInputTokens + cacheWriteTokens,
			cachedInputTokens,
			cacheWriteTokens,
			outputTokens: usage?.output_tokens,
			reasoningTokens: usage?.output_tokens_details?.thinking_tokens,
		}),
	};
}

function readReply(message: Anthropic.Message, idFor: IdSource): ModelReply {
	const { stop_reason: stop } = message;
	if ('error' in message && message.error) throw embeddedFault(message.error);
	const content = message.content.map((block) =>
		block.type === 'tool_use' ? { ...block, id: idFor(block.id) } : block,
	);
	return {
		ending: ENDINGS[String(stop)] ?? 'garbled',
		reason: String(stop),
		text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
		calls: content
			.filter((block) => block.type === 'tool_use')
			.map(({ id, name, input }) => ({ id, name, args: input })),
		native: replayable(content),
		...meter(message),
	};
}

export function createAdapter({ baseUrl, fetch }: ModelConnection): ModelAdapter {
	const client = new Anthropic({ ...SDK_OPTIONS, baseURL: baseUrl.replace(/\/v1$/, ''), fetch });
	return {
		cacheRules: ({ model, extraBody }) =>
			extraBody?.cache_control === null ? undefined : anthropicCacheRules(model),
		async listModels() {
			const models = await Array.fromAsync(client.models.list({ limit: 1_000 }));
			return models.map(({ id }) => id);
		},
		async reply(settings, request) {
			const { signal, onText, onMetered, onBegun } = request;
			const body = anthropicRequest(settings, request);
			const idFor = callIds(request.messages);
			// Only a stream shows when the cache entry can be read, and a gateway may be unable to stream.
			const streams = onText || (onBegun && new URL(baseUrl).hostname === 'api.anthropic.com');
			if (!streams) return readReply(await client.messages.create(body, { signal }), idFor);
			const stream = client.messages.stream(body, { signal });
			stream.on('streamEvent', (_event, soFar) => onMetered?.(meter(soFar)));
			stream.once('streamEvent', () => onBegun?.());
			return readReply(await stream.on('text', (text) => onText?.(text)).finalMessage(), idFor);
		},
	};
}
