import { _iterSSEMessages as serverSentEvents } from 'openai/core/streaming';
import { findFault } from '../../fault';
import { readStreamedReply, readWholeReply } from './chatReply';
import { type ChatFields, chatRequest } from './chatRequest';
import type {
	ModelAdapter,
	ModelConnection,
	ModelReply,
	ModelRequest,
	ModelSettings,
} from '../model';
import { openaiCacheRules } from './cache';
import { listOpenaiModels, openaiClient } from './client';
import { isOpenaiHost } from './hosts';
import { callIds } from '../replayable';

/** A server that refuses either name of the limit mentions the newer one. */
const REFUSED_FIELDS: Array<[keyof ChatFields, RegExp]> = [
	['hasNewLimitName', /max_completion_tokens/],
	['asksForUsage', /stream_options|include_usage/],
];

function refusedFields(error: unknown): Array<keyof ChatFields> {
	const fault = findFault(error);
	if (fault?.code !== 'rejected') return [];
	return REFUSED_FIELDS.filter(([, words]) => words.test(fault.message)).map(([field]) => field);
}

/** Some servers answer whole when asked for a stream, and some the other way round. */
async function readResponse(
	response: Response,
	{ messages, onText, onMetered }: ModelRequest,
): Promise<ModelReply> {
	const type = response.headers.get('content-type') ?? '';
	const idFor = callIds(messages);
	if (type.includes('event-stream') || (onText && !type.includes('json')))
		return readStreamedReply(
			serverSentEvents(response, new AbortController()),
			idFor,
			onText,
			onMetered,
		);
	const reply = readWholeReply(await response.json(), idFor);
	if (reply.text) onText?.(reply.text);
	return reply;
}

export function createAdapter(connection: ModelConnection): ModelAdapter {
	const { baseUrl } = connection;
	const client = openaiClient(connection);
	// Ollama and others silently ignore the limit's newer name.
	const usual: ChatFields = { hasNewLimitName: isOpenaiHost(new URL(baseUrl)), asksForUsage: true };
	const takenByModel = new Map<string, ChatFields>();

	async function send(settings: ModelSettings, request: ModelRequest): Promise<Response> {
		const first = takenByModel.get(settings.model) ?? usual;
		const fields = { ...first };
		for (;;) {
			try {
				const body = chatRequest(baseUrl, settings, request, fields);
				const { signal } = request;
				const response = await client.chat.completions.create(body, { signal }).asResponse();
				takenByModel.set(settings.model, fields);
				return response;
			} catch (error) {
				const untried = refusedFields(error).filter((field) => fields[field] === first[field]);
				if (untried.length === 0) throw error;
				for (const field of untried) fields[field] = !first[field];
			}
		}
	}

	return {
		cacheRules: () => openaiCacheRules(baseUrl),
		listModels: () => listOpenaiModels(client),
		reply: async (settings, request) => readResponse(await send(settings, request), request),
	};
}
