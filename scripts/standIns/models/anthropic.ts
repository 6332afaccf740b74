import { randomUUID } from 'node:crypto';
import { anthropicBilling } from './billing';
import {
	bearerKey,
	type Body,
	checkFile,
	checkTools,
	demand,
	demandAnswered,
	type Dialect,
	halves,
	IMAGE_TYPES,
	partsOf,
	PDF_TYPES,
	sign,
	textIn,
} from './dialect';

const blocks = (message: Body, type: string): Body[] =>
	partsOf(message ?? {}).filter((block) => block.type === type);

/** What the model reads: no breakpoints, and a lone block of text is the same as its text. */
function asRead(content: Body): Body {
	if (!Array.isArray(content)) return content;
	const plain = content.map((block) => ({ ...block, cache_control: undefined }));
	return plain.length === 1 && plain[0].type === 'text' ? plain[0].text : plain;
}

/** A thinking block's signature binds to everything that came before it. */
const signatureAt = ({ system, tools, messages }: Body, place: number): string =>
	sign(
		asRead(system),
		asRead(tools),
		messages
			.slice(0, place)
			.map((message: Body) => ({ ...message, content: asRead(message.content) })),
	);

function checkSubschema({ properties = {}, items, exclusiveMinimum }: Body): void {
	for (const key of Object.keys(properties))
		demand(/^[A-Za-z0-9_.-]{1,64}$/.test(key), `Property keys should match pattern: ${key}`);
	demand(
		!Array.isArray(items) && typeof exclusiveMinimum !== 'boolean',
		'JSON schema is invalid. It must match JSON Schema draft 2020-12',
	);
}

function fileTypes({ type, source }: Body): string[] {
	if (type === 'text' || type === 'tool_result') return [];
	demand(type === 'image' || type === 'document', `Input tag '${type}' is not an expected tag`);
	demand(source?.type === 'base64', `${type}.source: Field required`);
	return [checkFile(source.media_type, source.data, type === 'image' ? IMAGE_TYPES : PDF_TYPES)];
}

function startOf(block: Body): Body {
	return {
		...block,
		...(block.type === 'text' && { text: '' }),
		...(block.type === 'tool_use' && { input: {} }),
		...(block.type === 'thinking' && { signature: '' }),
	};
}

function deltasOf({ type, text, input, signature }: Body): Body[] {
	if (type === 'text') return halves(text).map((part) => ({ type: 'text_delta', text: part }));
	if (type === 'tool_use')
		return halves(JSON.stringify(input)).map((part) => ({
			type: 'input_json_delta',
			partial_json: part,
		}));
	return [{ type: 'signature_delta', signature }];
}

export const anthropic: Dialect = {
	billing: anthropicBilling,
	matches: (path) => path.endsWith('/v1/messages'),
	key: (headers) => String(headers['x-api-key'] ?? bearerKey(headers)),
	read(body) {
		const { system, messages, tools: declared = [] } = body;
		demand(body.max_tokens > 0, 'max_tokens: Field required');
		const tools = declared.map(({ name, description, input_schema: schema }: Body) => ({
			name,
			description,
			schema,
		}));
		checkTools(tools, Infinity, checkSubschema);
		messages.forEach((message: Body, place: number) => {
			demand(message.content.length > 0, 'messages: content must not be empty');
			const uses = blocks(message, 'tool_use');
			demandAnswered(
				uses.map(({ id }) => id),
				blocks(messages[place + 1], 'tool_result').map(({ tool_use_id: id }) => id),
			);
			for (const { id } of uses)
				demand(/^[\w-]+$/.test(id), 'tool_use.id: String should match pattern');
			for (const { text } of blocks(message, 'text'))
				demand(text.trim(), 'messages: text content blocks must contain non-whitespace text');
			// A turn may come without its thinking, but not with thinking that was altered.
			for (const { signature } of blocks(message, 'thinking'))
				demand(signature === signatureAt(body, place), 'Invalid `signature` in `thinking` block');
		});
		const results = messages.flatMap((message: Body) => blocks(message, 'tool_result'));
		const spoken = messages.filter(({ content }: Body) => textIn(content));
		return {
			system: textIn(system),
			texts: spoken.map(({ content }: Body) => textIn(content)),
			question: textIn(spoken.findLast(({ role }: Body) => role === 'user').content),
			tools,
			results: results.map(({ content }: Body) => textIn(content)),
			images: results.flatMap((result: Body) => blocks(result, 'image')).length,
			files: messages
				.filter(({ role }: Body) => role === 'user')
				.flatMap(partsOf)
				.flatMap(fileTypes),
			turn: messages.filter((message: Body) => blocks(message, 'tool_use').length > 0).length,
		};
	},
	reply: ({ text, calls = [], cutOff }, body) => ({
		id: 'msg_1',
		type: 'message',
		role: 'assistant',
		model: body.model,
		content: [
			{ type: 'thinking', thinking: '', signature: signatureAt(body, body.messages.length) },
			...(text ? [{ type: 'text', text }] : []),
			...calls.map(({ name, args }) => ({
				type: 'tool_use',
				id: `toolu_${randomUUID().slice(0, 13)}`,
				name,
				input: typeof args === 'string' ? {} : args,
			})),
		],
		stop_reason: cutOff ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn',
		usage: {
			input_tokens: 50,
			cache_creation_input_tokens: 10,
			cache_read_input_tokens: 40,
			output_tokens: 10,
			output_tokens_details: { thinking_tokens: 4 },
			speed: body.speed ?? null,
		},
	}),
	events: ({ content, stop_reason: reason, usage, ...message }) => [
		{
			type: 'message_start',
			message: {
				...message,
				content: [],
				stop_reason: null,
				usage: { ...usage, output_tokens: 1, output_tokens_details: null },
			},
		},
		...content.flatMap((block: Body, index: number) => [
			{ type: 'content_block_start', index, content_block: startOf(block) },
			...deltasOf(block).map((delta) => ({ type: 'content_block_delta', index, delta })),
			{ type: 'content_block_stop', index },
		]),
		{
			type: 'message_delta',
			delta: { stop_reason: reason },
			usage: {
				output_tokens: usage.output_tokens,
				output_tokens_details: usage.output_tokens_details,
			},
		},
		{ type: 'message_stop' },
	],
};
