import {
	type Content,
	type GenerateContentParameters,
	type Part,
	type ThinkingConfig,
	ThinkingLevel,
} from '@google/genai';
import {
	type ResultForModel,
	type Message,
	type ModelRequest,
	type ModelSettings,
	NO_SIGNATURE,
	type RetoldTurn,
	THINKING_TOKENS,
} from '../model';

/** These think within a budget, and refuse a JSON format beside tools. */
const BEFORE_GEMINI_3 = /gemini-[12]\./;
const LEVELS = { low: ThinkingLevel.LOW, medium: ThinkingLevel.MEDIUM, high: ThinkingLevel.HIGH };

function resultPart({ id, name, text, isError, images }: ResultForModel): Part {
	const parts = images
		.filter(({ mimeType }) => mimeType !== 'image/gif')
		.map((inlineData) => ({ inlineData }));
	const response = isError ? { error: text } : { output: text };
	return { functionResponse: { id, name, response, ...(parts.length > 0 && { parts }) } };
}

function retold({ text, calls }: RetoldTurn): Part[] {
	return [
		...(text ? [{ text }] : []),
		...calls.map((functionCall) => ({ functionCall, thoughtSignature: NO_SIGNATURE })),
	];
}

function toContent(message: Message): Content {
	if (message.role === 'turn') return message.native as Content;
	if (message.role === 'retoldTurn') return { role: 'model', parts: retold(message) };
	if (message.role === 'results') return { role: 'user', parts: message.reports.map(resultPart) };
	if (message.role === 'assistant') return { role: 'model', parts: [{ text: message.text }] };
	const files = (message.files ?? []).map(({ mimeType, data }) => ({
		inlineData: { mimeType, data },
	}));
	return { role: 'user', parts: [...files, { text: message.text }] };
}

function thinkingConfig({
	model,
	reasoningEffort: effort,
}: ModelSettings): ThinkingConfig | undefined {
	if (!effort) return undefined;
	return BEFORE_GEMINI_3.test(model)
		? { thinkingBudget: THINKING_TOKENS[effort] }
		: { thinkingLevel: LEVELS[effort] };
}

export function geminiRequest(
	settings: ModelSettings,
	{ system, messages, tools, outputFormat, signal }: ModelRequest,
): GenerateContentParameters {
	const { model, temperature, maxOutputTokens, extraBody } = settings;
	const functionDeclarations = tools.map(({ name, description, schema }) => ({
		name,
		description,
		parametersJsonSchema: schema,
	}));
	const takesFormat = tools.length === 0 || !BEFORE_GEMINI_3.test(model);
	return {
		model,
		contents: messages.map(toContent),
		config: {
			temperature,
			maxOutputTokens,
			thinkingConfig: thinkingConfig(settings),
			systemInstruction: system,
			tools: tools.length === 0 ? undefined : [{ functionDeclarations }],
			...(outputFormat &&
				takesFormat && { responseMimeType: 'application/json', responseJsonSchema: outputFormat }),
			// The SDK reshapes the request before it is sent, so it has to do the merging.
			httpOptions: extraBody && { extraBody },
			abortSignal: signal,
		},
	};
}
