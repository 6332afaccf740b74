import type OpenAI from 'openai';
import { withExtra } from '../extraBody';
import {
	type Attachment,
	type ResultForModel,
	dataUrl,
	isPdf,
	type Message,
	type ModelAdapter,
	type ModelConnection,
	type ModelReply,
	type ModelRequest,
	type RetoldTurn,
} from '../model';
import { embeddedFault } from '../modelFault';
import { BREAKPOINT, needsBreakpoint, openaiCacheRules, promptCacheKey } from './cache';
import { answerFormat, earlyEndFault, listOpenaiModels, openaiClient } from './client';
import { callIds, type IdSource, replayableArguments, replayableName } from '../replayable';
import { type Metered, reportedName, usageFrom } from '../usage';

type InputItem = OpenAI.Responses.ResponseInputItem;
type Reply = OpenAI.Responses.Response;

function resultItem({ id = '', text, images }: ResultForModel): InputItem {
	const pictures = images.map((image) => ({
		type: 'input_image' as const,
		image_url: dataUrl(image),
	}));
	const output = pictures.length > 0 ? [{ type: 'input_text' as const, text }, ...pictures] : text;
	return { type: 'function_call_output', call_id: id, output };
}

function filePart(file: Attachment): OpenAI.Responses.ResponseInputContent {
	return isPdf(file)
		? { type: 'input_file', filename: file.fileName, file_data: dataUrl(file) }
		: { type: 'input_image', image_url: dataUrl(file), detail: 'auto' };
}

/** A call without an item id needs no reasoning item before it. */
function retold({ text, calls }: RetoldTurn): InputItem[] {
	const said: InputItem[] = text ? [{ role: 'assistant', content: text }] : [];
	return [
		...said,
		...calls.map(({ id, name, args }): InputItem => ({
			type: 'function_call',
			call_id: id,
			name,
			arguments: JSON.stringify(args),
		})),
	];
}

function toItems(message: Message): InputItem[] {
	if (message.role === 'turn') return message.native as InputItem[];
	if (message.role === 'retoldTurn') return retold(message);
	if (message.role === 'results') return message.reports.map(resultItem);
	if (message.role === 'assistant' || !message.files?.length)
		return [{ role: message.role, content: message.text }];
	const text = { type: 'input_text' as const, text: message.text };
	return [{ role: 'user', content: [...message.files.map(filePart), text] }];
}

/** `instructions` cannot carry a breakpoint, and a message can. */
function promptFields(
	{ system, messages }: ModelRequest,
	hasBreakpoint: boolean,
): { instructions?: string; input: InputItem[] } {
	const input = messages.flatMap(toItems);
	if (!hasBreakpoint) return { instructions: system, input };
	const content = [{ type: 'input_text' as const, text: system, ...BREAKPOINT }];
	return { input: [{ role: 'developer', content }, ...input] };
}

function endingOf({ status, incomplete_details: details }: Reply): ModelReply['ending'] {
	if (status === 'completed') return 'complete';
	if (status !== 'incomplete') return 'garbled';
	return details?.reason === 'content_filter' ? 'refused' : 'cutOff';
}

/** The API refuses a message without content, and reasoning that nothing follows. */
function replayable(output: Reply['output']): Reply['output'] {
	const items = output.filter((item) => item.type !== 'message' || item.content.length > 0);
	const end = items.findLastIndex(({ type }) => type !== 'reasoning') + 1;
	return items.slice(0, end).map((item) => {
		if (item.type !== 'function_call') return item;
		const name = replayableName(item.name);
		return { ...item, name, arguments: replayableArguments(item.arguments) };
	});
}

function meter({ model, service_tier: tier, usage }: Reply): Metered {
	return {
		model: reportedName(model),
		serviceTier: reportedName(tier),
		usage: usageFrom({
			inputTokens: usage?.input_tokens,
			cachedInputTokens: usage?.input_tokens_details?.cached_tokens,
			cacheWriteTokens: usage?.input_tokens_details?.cache_write_tokens,
			outputTokens: usage?.output_tokens,
			reasoningTokens: usage?.output_tokens_details?.reasoning_tokens,
		}),
	};
}

function readReply(reply: Reply, idFor: IdSource): ModelReply {
	const { error } = reply;
	if (error) throw embeddedFault(error);
	const output = reply.output.map((item) =>
		item.type === 'function_call' ? { ...item, call_id: idFor(item.call_id) } : item,
	);
	const messages = output.filter((item) => item.type === 'message');
	const parts = messages
		.filter(({ phase }) => phase !== 'commentary')
		.flatMap(({ content }) => content);
	const refusal = parts.find((part) => part.type === 'refusal')?.refusal;
	const calls = output.filter((item) => item.type === 'function_call');
	const ending = refusal ? 'refused' : endingOf(reply);
	const onlyCommentary = messages.length > 0 && parts.length === 0 && calls.length === 0;
	return {
		ending: ending === 'complete' && onlyCommentary ? 'interim' : ending,
		reason: refusal ?? reply.incomplete_details?.reason ?? String(reply.status),
		text: parts.map((part) => (part.type === 'output_text' ? part.text : '')).join(''),
		calls: calls.map(({ call_id: id, name, arguments: args }) => ({ id, name, args })),
		native: replayable(output),
		...meter(reply),
	};
}

async function follow(
	events: AsyncIterable<OpenAI.Responses.ResponseStreamEvent>,
	onText: (text: string) => void,
	onMetered?: (soFar: Metered) => void,
): Promise<Reply> {
	const finished: Reply['output'] = [];
	let isCommentary = false;
	for await (const event of events) {
		switch (event.type) {
			case 'response.output_item.added':
				isCommentary = event.item.type === 'message' && event.item.phase === 'commentary';
				break;
			case 'response.output_text.delta':
				if (!isCommentary) onText(event.delta);
				break;
			case 'response.output_item.done':
				finished.push(event.item);
				break;
			case 'response.failed':
				onMetered?.(meter(event.response));
				throw embeddedFault(event.response.error ?? 'The response failed');
			case 'error':
				throw embeddedFault(event);
			case 'response.completed':
			case 'response.incomplete':
				// OpenAI says to replay a streamed reasoning item from its own `done` event.
				return finished.length > 0 ? { ...event.response, output: finished } : event.response;
		}
	}
	throw earlyEndFault();
}

export function createAdapter(connection: ModelConnection): ModelAdapter {
	const { baseUrl } = connection;
	const client = openaiClient(connection);
	return {
		cacheRules: () => openaiCacheRules(baseUrl),
		listModels: () => listOpenaiModels(client),
		async reply({ model, temperature, maxOutputTokens, reasoningEffort, extraBody }, request) {
			const { messages, tools, outputFormat, signal, onText, onMetered } = request;
			const body = withExtra(
				{
					model,
					temperature,
					max_output_tokens: maxOutputTokens,
					reasoning: reasoningEffort && { effort: reasoningEffort },
					text: outputFormat && {
						format: { type: 'json_schema' as const, ...answerFormat(outputFormat) },
					},
					store: false,
					prompt_cache_key: promptCacheKey(baseUrl, request),
					...promptFields(request, needsBreakpoint(baseUrl, model)),
					tools: tools.map(({ name, description, schema }) => ({
						type: 'function' as const,
						name,
						description,
						parameters: schema,
						strict: false,
					})),
				},
				extraBody,
			);
			const reply = onText
				? await follow(
						await client.responses.create({ ...body, stream: true }, { signal }),
						onText,
						onMetered,
					)
				: await client.responses.create(body, { signal });
			onMetered?.(meter(reply));
			return readReply(reply, callIds(messages));
		},
	};
}
