import { isObject } from '../../json';
import { providerUrlOf } from './address';
import { nodeCacheRules, withCacheMarks } from './cache';
import { type ChatModel, type NodeReply, turnOffRetries } from './langChain';
import { readNodeReply } from './reply';
import { chatModelMessages, formsFor } from './request';
import { meterNodeReply } from './usage';
import { joinGeminiResults } from './joinGeminiResults';
import {
	type ModelAdapter,
	type ModelReply,
	type ModelRequest,
	type ModelSource,
	withoutScheme,
} from '../model';

async function follow(
	stream: AsyncIterable<NodeReply>,
	{ onText, onMetered, onBegun }: ModelRequest,
): Promise<ModelReply> {
	const pieces: NodeReply[] = [];
	let reply: NodeReply | undefined;
	try {
		for await (const piece of stream) {
			// Tokens are counted only once the prompt has been read.
			if (piece.usage_metadata) onBegun?.();
			if (piece.text) onText?.(piece.text);
			pieces.push(piece);
			reply = reply ? reply.concat(piece) : piece;
		}
	} finally {
		if (reply) onMetered?.(meterNodeReply(reply, pieces));
	}
	if (!reply) throw new Error('the stream was empty');
	return readNodeReply(reply, pieces);
}

/** The node has its own model and settings, so ours are not used. */
function createAdapter(model: ChatModel): ModelAdapter {
	turnOffRetries(model);
	joinGeminiResults(model);
	const forms = withCacheMarks(formsFor(model), model);
	return {
		listModels: async () => [],
		cacheRules: () => nodeCacheRules(model),
		async reply(_settings, request) {
			const { tools, signal, onText } = request;
			const bound = tools.length > 0 ? model.bindTools(forms.tools(tools)) : model;
			const messages = chatModelMessages(forms, request);
			if (!onText) return readNodeReply(await bound.invoke(messages, { signal }));
			return follow(await bound.stream(messages, { signal }), request);
		},
	};
}

/** The keys and headers that the node gave its model, which a provider may quote in an error. */
function secretsOf({ lc_kwargs: given = {} }: ChatModel): string[] {
	const keys = Object.entries(given).filter(([name]) => /(key|token)$/i.test(name));
	const headers = [given, given.configuration, given.clientOptions]
		.filter(isObject)
		.map((options) => options.headers ?? options.defaultHeaders)
		.filter(isObject);
	return [...keys, ...headers.flatMap(Object.entries)].flatMap(([, value]) =>
		typeof value === 'string' ? [withoutScheme(value)] : [],
	);
}

/** One of n8n's Chat Model nodes. Its requests do not pass through our fetch. */
export function chatModelSource(nodeName: string, model: ChatModel): ModelSource {
	return {
		label: `"${nodeName}"`,
		secrets: secretsOf(model),
		identify: () => ({ name: model.model ?? nodeName, address: providerUrlOf(model) }),
		load: async () => createAdapter(model),
	};
}
