import Anthropic from '@anthropic-ai/sdk';
import {
	type CallReport,
	type Message,
	type ModelAdapter,
	type ModelConnection,
	type ModelReply,
	SDK_OPTIONS,
} from './model';

/** The API has no default of its own. */
const DEFAULT_MAX_TOKENS = 16_000;

const ENDINGS: Record<string, ModelReply['ending']> = {
	end_turn: 'complete',
	stop_sequence: 'complete',
	tool_use: 'complete',
	max_tokens: 'cutOff',
	model_context_window_exceeded: 'cutOff',
	refusal: 'refused',
};

function resultBlock({
	id = '',
	text,
	isError,
	images,
}: CallReport): Anthropic.ToolResultBlockParam {
	const pictures = images.map(
		({ mimeType, data }): Anthropic.ImageBlockParam => ({
			type: 'image',
			source: { type: 'base64', media_type: mimeType as 'image/png', data },
		}),
	);
	const content = pictures.length > 0 ? [{ type: 'text' as const, text }, ...pictures] : text;
	return { type: 'tool_result', tool_use_id: id, content, ...(isError && { is_error: true }) };
}

function toMessage(message: Message): Anthropic.MessageParam {
	if (message.role === 'turn')
		return { role: 'assistant', content: message.native as Anthropic.ContentBlockParam[] };
	if (message.role === 'results')
		return { role: 'user', content: message.reports.map(resultBlock) };
	return { role: message.role, content: message.text };
}

function readReply({ content, stop_reason: stop, usage }: Anthropic.Message): ModelReply {
	const cachedInputTokens = usage?.cache_read_input_tokens ?? 0;
	return {
		ending: ENDINGS[String(stop)] ?? 'garbled',
		reason: String(stop),
		text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
		calls: content
			.filter((block) => block.type === 'tool_use')
			.map(({ id, name, input }) => ({ id, name, args: input })),
		native: content,
		usage: {
			// Unlike the others, Anthropic leaves cached tokens out of `input_tokens`.
			inputTokens:
				(usage?.input_tokens ?? 0) + cachedInputTokens + (usage?.cache_creation_input_tokens ?? 0),
			cachedInputTokens,
			outputTokens: usage?.output_tokens ?? 0,
		},
	};
}

export function createAdapter({ baseUrl, fetch }: ModelConnection): ModelAdapter {
	const client = new Anthropic({ ...SDK_OPTIONS, baseURL: baseUrl.replace(/\/v1$/, ''), fetch });
	return {
		async listModels() {
			const models = await Array.fromAsync(client.models.list({ limit: 1_000 }));
			return models.map(({ id }) => id);
		},
		async reply(
			{ model, temperature, maxOutputTokens },
			{ system, messages, tools, signal, onText },
		) {
			const body = {
				model,
				temperature,
				max_tokens: maxOutputTokens ?? DEFAULT_MAX_TOKENS,
				cache_control: { type: 'ephemeral' as const },
				system,
				messages: messages.map(toMessage),
				tools:
					tools.length === 0
						? undefined
						: tools.map(({ name, description, schema }) => ({
								name,
								description,
								input_schema: schema as Anthropic.Tool.InputSchema,
							})),
			};
			if (!onText) return readReply(await client.messages.create(body, { signal }));
			const stream = client.messages.stream(body, { signal });
			return readReply(await stream.on('text', (text) => onText(text)).finalMessage());
		},
	};
}
