import { randomUUID } from 'node:crypto';
import { chatBilling, responsesBilling } from './billing';
import {
	bearerKey,
	type Body,
	checkDataUrl,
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
	written,
} from './dialect';

const checkArray = (schema: Body): void =>
	demand(![schema.type].flat().includes('array') || schema.items, 'array schema missing items');
const asTool = ({ name, description, parameters }: Body): Body => ({
	name,
	description,
	schema: parameters,
});
const count = (parts: Body[], type: string): number =>
	parts.flat().filter((part) => part?.type === type).length;

function pdfType({ filename, file_data: data }: Body = {}): string {
	demand(filename, "Missing required parameter: 'filename'");
	return checkDataUrl(data, PDF_TYPES);
}

function chatFileTypes({ type, image_url: image, file }: Body): string[] {
	if (type === 'image_url') return [checkDataUrl(image?.url, IMAGE_TYPES)];
	if (type === 'file') return [pdfType(file)];
	demand(type === 'text', `Invalid value: '${type}'`);
	return [];
}

function inputFileTypes(part: Body): string[] {
	if (part.type === 'input_image') return [checkDataUrl(part.image_url, IMAGE_TYPES)];
	if (part.type === 'input_file') return [pdfType(part)];
	demand(part.type === 'input_text', `Invalid value: '${part.type}'`);
	return [];
}

export const openaiChat: Dialect = {
	billing: chatBilling,
	matches: (path) => path.endsWith('/chat/completions'),
	key: bearerKey,
	read({ messages, tools: declared }) {
		demand(declared === undefined || declared.length > 0, 'tools: empty array');
		const tools = (declared ?? []).map((tool: Body) => asTool(tool.function));
		checkTools(tools, 128, checkArray);
		const withRole = (...roles: string[]): Body[] =>
			messages.filter(({ role }: Body) => roles.includes(role));
		const turns = messages.filter(({ tool_calls: calls }: Body) => calls);
		for (const turn of turns) {
			demand(turn.tool_calls.length > 0, 'tool_calls: empty array');
			const following = messages.slice(messages.indexOf(turn) + 1).slice(0, turn.tool_calls.length);
			demandAnswered(
				turn.tool_calls.map(({ id }: Body) => id),
				following.map(({ tool_call_id: id }: Body) => id),
			);
		}
		demand(
			count(
				withRole('tool').map(({ content }) => content),
				'image_url',
			) === 0,
			'Image URLs are only allowed in user messages',
		);
		const resultImages = withRole('user').filter(
			(message) => messages[messages.indexOf(message) - 1]?.role === 'tool',
		);
		const spoken = withRole('user', 'assistant').filter(
			(message) => message.content && !resultImages.includes(message),
		);
		return {
			system: textIn(withRole('system')[0]?.content),
			texts: spoken.map(({ content }) => textIn(content)),
			question: textIn(spoken.findLast(({ role }) => role === 'user').content),
			tools,
			results: withRole('tool').map(({ content }) => textIn(content)),
			images: resultImages.flatMap(partsOf).flatMap(chatFileTypes).length,
			files: spoken
				.filter(({ role }) => role === 'user')
				.flatMap(partsOf)
				.flatMap(chatFileTypes),
			turn: turns.length,
		};
	},
	reply({ text = null, calls = [], cutOff }, { model }) {
		const toolCalls = calls.map(({ name, args }) => ({
			id: `call_${randomUUID().slice(0, 13)}`,
			type: 'function',
			function: { name, arguments: written(args) },
		}));
		const message = {
			role: 'assistant',
			content: text,
			refusal: null,
			...(calls.length > 0 && { tool_calls: toolCalls }),
		};
		return {
			id: 'chatcmpl-1',
			object: 'chat.completion',
			created: 1,
			model,
			choices: [
				{
					index: 0,
					message,
					logprobs: null,
					finish_reason: cutOff ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop',
				},
			],
			usage: {
				prompt_tokens: 100,
				completion_tokens: 10,
				total_tokens: 110,
				prompt_tokens_details: { cached_tokens: 40, cache_write_tokens: 10 },
				completion_tokens_details: { reasoning_tokens: 4 },
			},
		};
	},
	events({ choices: [{ message, finish_reason: finish }], usage, ...rest }) {
		const chunk = (delta: Body, reason = null): Body => ({
			...rest,
			object: 'chat.completion.chunk',
			choices: [{ index: 0, delta, finish_reason: reason }],
		});
		return [
			chunk({ role: 'assistant' }),
			...halves(message.content ?? '').map((content) => chunk({ content })),
			...(message.tool_calls ?? []).map((call: Body, index: number) =>
				chunk({ tool_calls: [{ index, ...call }] }),
			),
			chunk({}, finish),
			{ ...chunk({}), choices: [], usage },
			'[DONE]',
		];
	},
};

export const openaiResponses: Dialect = {
	billing: responsesBilling,
	matches: (path) => path.endsWith('/responses'),
	key: bearerKey,
	read({ input, instructions, tools: declared = [], store }) {
		const tools = declared.map(asTool);
		checkTools(tools, Infinity, checkArray);
		demand(
			declared.every(({ strict }: Body) => strict === false),
			'A schema is strict unless it says otherwise, and these are not',
		);
		const ofType = (type: string): Body[] => input.filter((item: Body) => item.type === type);
		for (const { id, encrypted_content: content } of ofType('reasoning'))
			demand(
				store !== false || content === sign(id),
				`Item ${id} not found: items are not persisted when store is false`,
			);
		input.forEach(({ type, id }: Body, index: number) => {
			demand(
				type !== 'function_call' ||
					id === undefined ||
					['reasoning', 'function_call', 'message'].includes(input[index - 1].type),
				`${id} was provided without its reasoning item`,
			);
		});
		const outputs = ofType('function_call_output');
		demandAnswered(
			ofType('function_call').map(({ call_id: id }) => id),
			outputs.map(({ call_id: id }) => id),
		);
		const spoken = input.filter(({ role }: Body) => role === 'user' || role === 'assistant');
		return {
			system:
				instructions ??
				textIn(input.find(({ role }: Body) => role === 'system' || role === 'developer')?.content),
			texts: spoken.map(({ content }: Body) => textIn(content)),
			question: textIn(spoken.findLast(({ role }: Body) => role === 'user').content),
			tools,
			results: outputs.map(({ output }) => textIn(output)),
			images: count(
				outputs.map(({ output }) => output),
				'input_image',
			),
			files: spoken
				.filter(({ role }: Body) => role === 'user')
				.flatMap(partsOf)
				.flatMap(inputFileTypes),
			turn: input.filter(
				({ type }: Body, index: number) =>
					type === 'function_call' && input[index - 1].type !== type,
			).length,
		};
	},
	reply({ text, calls = [], cutOff }, { model }) {
		const id = (prefix: string): string => `${prefix}_${randomUUID().slice(0, 13)}`;
		const reasoning = id('rs');
		const content = [{ type: 'output_text', text, annotations: [], logprobs: [] }];
		return {
			id: id('resp'),
			object: 'response',
			model,
			status: cutOff ? 'incomplete' : 'completed',
			incomplete_details: cutOff ? { reason: 'max_output_tokens' } : null,
			output: [
				{ type: 'reasoning', id: reasoning, summary: [], encrypted_content: sign(reasoning) },
				...(text
					? [{ type: 'message', id: id('msg'), role: 'assistant', status: 'completed', content }]
					: []),
				...calls.map(({ name, args }) => ({
					type: 'function_call',
					id: id('fc'),
					call_id: id('call'),
					name,
					arguments: written(args),
					status: 'completed',
				})),
			],
			usage: {
				input_tokens: 100,
				output_tokens: 10,
				total_tokens: 110,
				input_tokens_details: { cached_tokens: 40, cache_write_tokens: 10 },
				output_tokens_details: { reasoning_tokens: 4 },
			},
		};
	},
	events: (response) => [
		...response.output.flatMap((item: Body, index: number) => [
			{
				type: 'response.output_item.added',
				output_index: index,
				item: item.type === 'function_call' ? { ...item, arguments: '' } : item,
			},
			...halves(item.arguments ?? '').map((delta) => ({
				type: 'response.function_call_arguments.delta',
				output_index: index,
				delta,
			})),
			...halves(textIn(item.content)).map((delta) => ({
				type: 'response.output_text.delta',
				output_index: index,
				content_index: 0,
				delta,
			})),
			{ type: 'response.output_item.done', output_index: index, item },
		]),
		{ type: `response.${response.status}`, response },
	],
};
