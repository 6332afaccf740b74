import type Anthropic from '@anthropic-ai/sdk';
import { withBreakpoints } from './breakpoints';
import { withExtra } from '../extraBody';
import {
	type Attachment,
	type ResultForModel,
	type Image,
	isPdf,
	type Message,
	type ModelRequest,
	type ModelSettings,
	type ModelTool,
	PDF_TYPE,
	type RetoldTurn,
	THINKING_TOKENS,
} from '../model';

type Block = Anthropic.ContentBlockParam;
/** The SDK no longer declares the temperature, which only older models take. */
type Body = Anthropic.MessageCreateParamsNonStreaming & { temperature?: number };

/** The API has no default of its own. */
const DEFAULT_MAX_TOKENS = 16_000;
/** Claude 4.5 and earlier think within a budget. Later models take an effort, and most refuse a budget. */
const TAKES_BUDGET = /claude-(3|[a-z]+-4([-.][015])?(?![-.]\d\b))/;

function imageBlock({ mimeType, data }: Image): Anthropic.ImageBlockParam {
	return { type: 'image', source: { type: 'base64', media_type: mimeType as 'image/png', data } };
}

function fileBlock(file: Attachment): Block {
	if (!isPdf(file)) return imageBlock(file);
	return { type: 'document', source: { type: 'base64', media_type: PDF_TYPE, data: file.data } };
}

function resultBlock({ id = '', text, isError, images }: ResultForModel): Block {
	const content =
		images.length > 0 ? [{ type: 'text' as const, text }, ...images.map(imageBlock)] : text;
	return { type: 'tool_result', tool_use_id: id, content, ...(isError && { is_error: true }) };
}

function retold({ text, calls }: RetoldTurn): Block[] {
	const said: Block[] = text.trim() ? [{ type: 'text', text }] : [];
	return [
		...said,
		...calls.map(({ id, name, args }): Block => ({ type: 'tool_use', id, name, input: args })),
	];
}

function toMessage(message: Message): Anthropic.MessageParam {
	if (message.role === 'turn') {
		const blocks = message.native as Block[];
		const content = message.hasPastChanged
			? blocks.filter(({ type }) => !type.endsWith('thinking'))
			: blocks;
		return { role: 'assistant', content };
	}
	if (message.role === 'retoldTurn') return { role: 'assistant', content: retold(message) };
	if (message.role === 'results')
		return { role: 'user', content: message.reports.map(resultBlock) };
	if (message.role === 'assistant' || !message.files?.length)
		return { role: message.role, content: message.text };
	return {
		role: 'user',
		content: [...message.files.map(fileBlock), { type: 'text', text: message.text }],
	};
}

function thinkingFields({
	model,
	maxOutputTokens,
	reasoningEffort: effort,
}: ModelSettings): Pick<Body, 'max_tokens' | 'thinking' | 'output_config'> {
	const limit = maxOutputTokens ?? DEFAULT_MAX_TOKENS;
	if (!effort) return { max_tokens: limit };
	if (!TAKES_BUDGET.test(model))
		return { max_tokens: limit, thinking: { type: 'adaptive' }, output_config: { effort } };
	// The budget counts towards the limit, and may not be under 1,024 tokens.
	const budget = Math.max(
		THINKING_TOKENS.low,
		Math.min(THINKING_TOKENS[effort], Math.floor(limit * 0.75)),
	);
	return { max_tokens: limit, thinking: { type: 'enabled', budget_tokens: budget } };
}

export function anthropicTools(tools: ModelTool[]): Anthropic.Tool[] {
	return tools.map(({ name, description, schema }) => ({
		name,
		description,
		input_schema: schema as Anthropic.Tool.InputSchema,
	}));
}

export function anthropicRequest(
	settings: ModelSettings,
	{ system, messages, tools, outputFormat }: ModelRequest,
): Body {
	const body: Body = {
		model: settings.model,
		temperature: settings.temperature,
		...thinkingFields(settings),
		cache_control: { type: 'ephemeral' },
		system,
		messages: messages.map(toMessage),
		tools: tools.length > 0 ? anthropicTools(tools) : undefined,
	};
	if (outputFormat)
		body.output_config = {
			...body.output_config,
			format: { type: 'json_schema', schema: outputFormat },
		};
	return withBreakpoints(withExtra(body, settings.extraBody));
}
