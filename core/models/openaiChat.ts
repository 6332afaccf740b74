import type OpenAI from 'openai';
import { omit } from '../json';
import { chatRequest } from './chatRequest';
import type { ModelAdapter, ModelConnection, ModelReply } from './model';
import { listOpenaiModels, openaiClient } from './openaiClient';

const ENDINGS: Record<string, ModelReply['ending']> = {
	stop: 'complete',
	tool_calls: 'complete',
	length: 'cutOff',
	content_filter: 'refused',
};

function readReply({ choices, usage }: OpenAI.ChatCompletion): ModelReply {
	const { message, finish_reason: finish } = choices[0] ?? {};
	const calls = (message?.tool_calls ?? []) as OpenAI.ChatCompletionMessageFunctionToolCall[];
	return {
		ending: message?.refusal ? 'refused' : (ENDINGS[finish] ?? 'garbled'),
		reason: message?.refusal || finish || 'no choices',
		text: message?.content ?? '',
		calls: calls.map(({ id, function: { name, arguments: args } }) => ({ id, name, args })),
		// The SDK's stream helper adds `parsed`, and the API refuses an empty `tool_calls`.
		native: omit({ ...message }, calls.length > 0 ? ['parsed'] : ['parsed', 'tool_calls']),
		usage: {
			inputTokens: usage?.prompt_tokens ?? 0,
			cachedInputTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
			outputTokens: usage?.completion_tokens ?? 0,
		},
	};
}

export function createAdapter(connection: ModelConnection): ModelAdapter {
	const client = openaiClient(connection);
	return {
		listModels: () => listOpenaiModels(client),
		async reply(settings, request) {
			const { signal, onText } = request;
			const body = chatRequest(connection.baseUrl, settings, request);
			if (!onText) return readReply(await client.chat.completions.create(body, { signal }));
			const stream = client.chat.completions.stream(
				{ ...body, stream: true, stream_options: { include_usage: true } },
				{ signal },
			);
			return readReply(await stream.on('content', (text) => onText(text)).finalChatCompletion());
		},
	};
}
