import type OpenAI from 'openai';
import { withExtra } from '../extraBody';
import {
	type Attachment,
	type ResultForModel,
	dataUrl,
	isPdf,
	type Message,
	type ModelRequest,
	type ModelSettings,
	type RetoldTurn,
} from '../model';
import { BREAKPOINT, needsBreakpoint, promptCacheKey } from './cache';
import { answerFormat } from './client';
import { isOpenaiHost } from './hosts';

type ChatMessage = OpenAI.ChatCompletionMessageParam;
type Part = OpenAI.ChatCompletionContentPart;

/** The fields on which servers disagree. */
export interface ChatFields {
	hasNewLimitName: boolean;
	asksForUsage: boolean;
}

function filePart(file: Attachment): Part {
	return isPdf(file)
		? { type: 'file', file: { filename: file.fileName, file_data: dataUrl(file) } }
		: { type: 'image_url', image_url: { url: dataUrl(file) } };
}

/** A tool message holds only text here, so images follow in a message of their own. */
function resultMessages(reports: ResultForModel[]): ChatMessage[] {
	const images = reports.flatMap(({ name, images }) =>
		images.flatMap((image): Part[] => [
			{ type: 'text', text: `An image returned by ${name}:` },
			{ type: 'image_url', image_url: { url: dataUrl(image) } },
		]),
	);
	return [
		...reports.map(({ id = '', text }): ChatMessage => ({
			role: 'tool',
			tool_call_id: id,
			content: text,
		})),
		...(images.length > 0 ? [{ role: 'user' as const, content: images }] : []),
	];
}

function retold({ text, calls }: RetoldTurn): ChatMessage {
	const toolCalls = calls.map(({ id, name, args }) => ({
		id,
		type: 'function' as const,
		function: { name, arguments: JSON.stringify(args) },
	}));
	const content = text.trim() ? text : null;
	return { role: 'assistant', content, ...(calls.length > 0 && { tool_calls: toolCalls }) };
}

function toMessages(message: Message): ChatMessage[] {
	if (message.role === 'turn') return [message.native as ChatMessage];
	if (message.role === 'retoldTurn') return [retold(message)];
	if (message.role === 'results') return resultMessages(message.reports);
	if (message.role === 'assistant' || !message.files?.length)
		return [{ role: message.role, content: message.text }];
	const text: Part = { type: 'text', text: message.text };
	return [{ role: 'user', content: [...message.files.map(filePart), text] }];
}

export function chatRequest(
	baseUrl: string,
	{ model, temperature, maxOutputTokens, reasoningEffort, extraBody }: ModelSettings,
	request: ModelRequest,
	{ hasNewLimitName, asksForUsage }: ChatFields,
): OpenAI.ChatCompletionCreateParams {
	const { system, messages, tools, outputFormat, onText } = request;
	const content = needsBreakpoint(baseUrl, model)
		? [{ type: 'text' as const, text: system, ...BREAKPOINT }]
		: system;
	// On vLLM, Ollama and others, a format silently keeps the model from calling any tool.
	const takesFormat = tools.length === 0 || isOpenaiHost(new URL(baseUrl));
	const functions = tools.map(({ name, description, schema }) => ({
		type: 'function' as const,
		function: { name, description, parameters: schema, strict: false },
	}));
	const body: OpenAI.ChatCompletionCreateParams = {
		model,
		temperature,
		[hasNewLimitName ? 'max_completion_tokens' : 'max_tokens']: maxOutputTokens,
		stream: onText && true,
		stream_options: onText && asksForUsage ? { include_usage: true } : undefined,
		reasoning_effort: reasoningEffort,
		prompt_cache_key: promptCacheKey(baseUrl, request),
		messages: [{ role: 'system', content }, ...messages.flatMap(toMessages)],
		tools: functions.length > 0 ? functions : undefined,
		response_format:
			outputFormat && takesFormat
				? { type: 'json_schema', json_schema: answerFormat(outputFormat) }
				: undefined,
	};
	return withExtra(body, extraBody);
}
