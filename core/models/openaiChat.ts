import type OpenAI from 'openai';
import { omit } from '../json';
import type { CallReport, Message, ModelAdapter, ModelConnection, ModelReply } from './model';
import { dataUrl, listOpenaiModels, openaiClient } from './openaiClient';

type ChatMessage = OpenAI.ChatCompletionMessageParam;

const ENDINGS: Record<string, ModelReply['ending']> = {
	stop: 'complete',
	tool_calls: 'complete',
	length: 'cutOff',
	content_filter: 'refused',
};

/** A tool message holds only text here, so images follow in a message of their own. */
function resultMessages(reports: CallReport[]): ChatMessage[] {
	const images = reports.flatMap(({ name, images }) =>
		images.flatMap((image): OpenAI.ChatCompletionContentPart[] => [
			{ type: 'text', text: `An image returned by ${name}:` },
			{ type: 'image_url', image_url: { url: dataUrl(image) } },
		]),
	);
	return [
		...reports.map(
			({ id = '', text }): ChatMessage => ({ role: 'tool', tool_call_id: id, content: text }),
		),
		...(images.length > 0 ? [{ role: 'user' as const, content: images }] : []),
	];
}

function toMessages(message: Message): ChatMessage[] {
	if (message.role === 'turn') return [message.native as ChatMessage];
	if (message.role === 'results') return resultMessages(message.reports);
	return [{ role: message.role, content: message.text }];
}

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
		async reply(
			{ model, temperature, maxOutputTokens },
			{ system, messages, tools, signal, onText },
		) {
			const body = {
				model,
				temperature,
				max_completion_tokens: maxOutputTokens,
				messages: [{ role: 'system' as const, content: system }, ...messages.flatMap(toMessages)],
				tools:
					tools.length === 0
						? undefined
						: tools.map(({ name, description, schema }) => ({
								type: 'function' as const,
								function: { name, description, parameters: schema, strict: false },
							})),
			};
			if (!onText) return readReply(await client.chat.completions.create(body, { signal }));
			const stream = client.chat.completions.stream(
				{ ...body, stream_options: { include_usage: true } },
				{ signal },
			);
			return readReply(await stream.on('content', (text) => onText(text)).finalChatCompletion());
		},
	};
}
