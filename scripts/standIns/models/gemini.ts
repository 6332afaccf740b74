import { geminiBilling } from './billing';
import {
	type Body,
	checkFile,
	checkTools,
	demand,
	demandAnswered,
	type Dialect,
	halves,
	PDF_TYPES,
	sign,
	textIn,
} from './dialect';

const FILE_TYPES = [
	'image/png',
	'image/jpeg',
	'image/webp',
	'image/heic',
	'image/heif',
	...PDF_TYPES,
];
/** What Google takes in place of a signature, on a call that Gemini did not make. */
const PLACEHOLDERS = ['skip_thought_signature_validator', 'context_engineering_is_the_way_to_go'];

const partsWith = (content: Body, key: string): Body[] =>
	(content?.parts ?? []).filter((part: Body) => part[key]);

const signatureOf = ({ name, args }: Body): string => sign(name, args);

export const gemini: Dialect = {
	billing: geminiBilling,
	matches: (path) => /\/v1beta\/models\/[^/]+:(generateContent|streamGenerateContent)/.test(path),
	key: (headers) => String(headers['x-goog-api-key']),
	read({ contents, systemInstruction, tools: declared = [] }) {
		const tools = (declared[0]?.functionDeclarations ?? []).map(
			({ name, description, parametersJsonSchema: schema }: Body) => ({
				name,
				description,
				schema,
			}),
		);
		checkTools(tools, 512, ({ $schema, $ref }) =>
			demand(!$schema && !$ref, 'Unknown name "$schema" or "$ref"'),
		);
		contents.forEach((content: Body, place: number) => {
			demand(content.parts?.length > 0, 'contents.parts must not be empty');
			const calls = partsWith(content, 'functionCall');
			demandAnswered(
				calls.map(({ functionCall }) => functionCall.name),
				partsWith(contents[place + 1], 'functionResponse').map(
					({ functionResponse }) => functionResponse.name,
				),
			);
			if (calls.length > 0)
				demand(
					[signatureOf(calls[0].functionCall), ...PLACEHOLDERS].includes(calls[0].thoughtSignature),
					'Function call is missing a thought_signature',
				);
		});
		const responses = contents
			.flatMap((content: Body) => partsWith(content, 'functionResponse'))
			.map(({ functionResponse }: Body) => functionResponse);
		const spoken = contents.filter(({ parts }: Body) => textIn(parts));
		return {
			system: textIn(systemInstruction?.parts),
			texts: spoken.map(({ parts }: Body) => textIn(parts)),
			question: textIn(spoken.findLast(({ role }: Body) => role === 'user').parts),
			tools,
			results: responses.map(
				({ response }: Body) =>
					response.output ?? response.result ?? response.error.details ?? response.error,
			),
			images: responses.flatMap((response: Body) => partsWith(response, 'inlineData')).length,
			files: contents
				.flatMap((content: Body) => partsWith(content, 'inlineData'))
				.map(({ inlineData }: Body) => checkFile(inlineData.mimeType, inlineData.data, FILE_TYPES)),
			turn: contents.filter((content: Body) => partsWith(content, 'functionCall').length > 0)
				.length,
		};
	},
	reply({ text, calls = [], cutOff }) {
		const functionCalls = calls.map(({ name, args }) => ({
			name,
			args: typeof args === 'string' ? {} : args,
		}));
		const parts = [
			...(text ? [{ text }] : []),
			...functionCalls.map((functionCall, index) => ({
				functionCall,
				...(index === 0 && { thoughtSignature: signatureOf(functionCall) }),
			})),
		];
		return {
			candidates: [
				{ content: { role: 'model', parts }, finishReason: cutOff ? 'MAX_TOKENS' : 'STOP' },
			],
			usageMetadata: {
				promptTokenCount: 100,
				cachedContentTokenCount: 40,
				candidatesTokenCount: 6,
				thoughtsTokenCount: 4,
				totalTokenCount: 110,
			},
		};
	},
	events({ candidates: [{ content, finishReason }], usageMetadata }) {
		const parts = content.parts.flatMap((part: Body) =>
			part.text ? halves(part.text).map((text) => ({ text })) : [part],
		);
		return [
			...parts.map((part: Body) => ({
				candidates: [{ content: { role: 'model', parts: [part] } }],
			})),
			{
				candidates: [{ content: { role: 'model', parts: [{ text: '' }] }, finishReason }],
				usageMetadata,
			},
		];
	},
};
