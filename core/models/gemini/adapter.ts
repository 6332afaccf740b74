import { type GenerateContentResponse, GoogleGenAI, type Part } from '@google/genai';
import { isObject } from '../../json';
import { geminiRequest } from './request';
import { DUMMY_KEY, type ModelAdapter, type ModelConnection, type ModelReply } from '../model';
import { geminiCacheRules } from '../promptCache';
import { callIds, type IdSource } from '../replayable';
import { type Metered, reportedName, tokenCount, usageFrom } from '../usage';

type Reply = Pick<
	GenerateContentResponse,
	'candidates' | 'promptFeedback' | 'usageMetadata' | 'modelVersion'
>;

const REFUSAL = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE/;

const spokenText = (parts: Part[]): string =>
	parts.map(({ text, thought }) => (thought ? '' : (text ?? ''))).join('');

function endingOf(reason: string, isBlocked: boolean): ModelReply['ending'] {
	if (isBlocked || REFUSAL.test(reason)) return 'refused';
	return reason === 'STOP' ? 'complete' : reason === 'MAX_TOKENS' ? 'cutOff' : 'garbled';
}

/** Gemini's calls need no id, but those that they have must differ. */
function withDistinctId(part: Part, idFor: IdSource): Part {
	const call = part.functionCall;
	return call?.id ? { ...part, functionCall: { ...call, id: idFor(call.id) } } : part;
}

/** The API refuses a part that holds nothing, and arguments that are not an object. */
function replayable(parts: Part[]): Part[] {
	return parts
		.filter((part) => Object.entries(part).some(([key, value]) => key !== 'thought' && value))
		.map((part) => {
			const call = part.functionCall;
			const isBroken = call?.args !== undefined && !isObject(call.args);
			return isBroken ? { ...part, functionCall: { ...call, args: {} } } : part;
		});
}

function meter({ modelVersion, usageMetadata: usage }: Reply): Metered {
	return {
		model: reportedName(modelVersion),
		usage: usageFrom({
			inputTokens: tokenCount(usage?.promptTokenCount) + tokenCount(usage?.toolUsePromptTokenCount),
			cachedInputTokens: usage?.cachedContentTokenCount,
			outputTokens: tokenCount(usage?.candidatesTokenCount) + tokenCount(usage?.thoughtsTokenCount),
			reasoningTokens: usage?.thoughtsTokenCount,
		}),
	};
}

function readReply(reply: Reply, idFor: IdSource): ModelReply {
	const { candidates, promptFeedback } = reply;
	const { content, finishReason } = candidates?.[0] ?? {};
	const parts = (content?.parts ?? []).map((part) => withDistinctId(part, idFor));
	const reason = promptFeedback?.blockReason ?? finishReason ?? 'no candidate';
	return {
		ending: endingOf(reason, Boolean(promptFeedback?.blockReason)),
		reason,
		text: spokenText(parts),
		calls: parts.flatMap(({ functionCall: call }) =>
			call ? [{ id: call.id, name: call.name ?? '', args: call.args }] : [],
		),
		native: { role: 'model', parts: replayable(parts) },
		...meter(reply),
	};
}

/** Parts stay as they arrive, since a signature belongs to the part that carried it. */
async function follow(
	chunks: AsyncIterable<Reply>,
	onText: (text: string) => void,
	onMetered?: (soFar: Metered) => void,
): Promise<Reply> {
	const parts: Part[] = [];
	const reply: Reply = {};
	for await (const { candidates, promptFeedback, usageMetadata, modelVersion } of chunks) {
		const { content, finishReason = reply.candidates?.[0].finishReason } = candidates?.[0] ?? {};
		const added = content?.parts ?? [];
		parts.push(...added);
		if (spokenText(added)) onText(spokenText(added));
		reply.candidates = [{ content: { role: 'model', parts }, finishReason }];
		reply.promptFeedback ??= promptFeedback;
		reply.usageMetadata = usageMetadata ?? reply.usageMetadata;
		reply.modelVersion ??= modelVersion;
		onMetered?.(meter(reply));
	}
	return reply;
}

export function createAdapter({ baseUrl, fetch }: ModelConnection): ModelAdapter {
	const { models } = new GoogleGenAI({
		apiKey: DUMMY_KEY,
		// Each of these would otherwise come from n8n's environment.
		vertexai: false,
		apiVersion: 'v1beta',
		httpOptions: {
			baseUrl: baseUrl.replace(/\/v1(beta)?$/, ''),
			fetch,
			retryOptions: { attempts: 1 },
		},
	});
	return {
		cacheRules: ({ model }) => geminiCacheRules(model),
		async listModels() {
			const all = await Array.fromAsync(await models.list({ config: { pageSize: 1_000 } }));
			return all
				.filter(({ supportedActions }) => supportedActions?.includes('generateContent') ?? true)
				.map(({ name = '' }) => name.replace(/^models\//, ''));
		},
		async reply(settings, asked) {
			const { onText, onMetered } = asked;
			const request = geminiRequest(settings, asked);
			const reply = onText
				? await follow(await models.generateContentStream(request), onText, onMetered)
				: await models.generateContent(request);
			return readReply(reply, callIds(asked.messages));
		},
	};
}
