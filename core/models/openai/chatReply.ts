import { isObject, type JsonObject, objectsIn } from '../../json';
import { type ChatCall, distinctCalls, readCall, StreamedCalls, textOrEmpty } from './chatCalls';
import { addReasoning } from './chatReasoning';
import type { ModelReply } from '../model';
import { embeddedFault } from '../modelFault';
import { earlyEndFault } from './client';
import { type IdSource, replayableArguments, replayableName } from '../replayable';
import { type Metered, reportedName, type Usage, usageFrom } from '../usage';

/** Servers have many words for a good end, so only the bad ones are listed. */
const BAD_ENDINGS: Array<[RegExp, ModelReply['ending']]> = [
	[/context_window/i, 'contextFull'],
	[/length|max_?(output_|new_)?tokens|token_limit/i, 'cutOff'],
	[/filter|safety|refus|recitation|prohibited|block|guardrail|sensitive|spii/i, 'refused'],
	[/error|fail|abort|cancel|malformed|unexpected|insufficient|time_?(out|limit)/i, 'garbled'],
];

function spokenText(content: unknown): string {
	const textOf = (part: unknown): string => {
		if (!isObject(part)) return textOrEmpty(part);
		const isSpoken = !part.thought && !/think|reason/.test(textOrEmpty(part.type));
		return isSpoken ? textOrEmpty(part.text) : '';
	};
	return [content].flat().map(textOf).join('');
}

function readUsage(usage: JsonObject): Usage {
	const [details] = objectsIn(usage.prompt_tokens_details);
	const [outputDetails] = objectsIn(usage.completion_tokens_details);
	return usageFrom({
		inputTokens: usage.prompt_tokens ?? usage.input_tokens,
		cachedInputTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
		cacheWriteTokens: details?.cache_write_tokens ?? usage.cache_creation_input_tokens,
		outputTokens: usage.completion_tokens ?? usage.output_tokens,
		reasoningTokens: outputDetails?.reasoning_tokens,
		totalTokens: usage.total_tokens,
	});
}

/** What has arrived of a reply. A whole reply is one piece, whose calls need no joining. */
class Draft {
	text = '';
	finish = '';
	private refusal = '';
	private readonly metered: Metered = { usage: usageFrom({}) };
	private readonly reasoning = new Map<string, unknown>();

	constructor(private readonly onMetered?: (soFar: Metered) => void) {}

	/** Takes what a body or a chunk holds around its message, and gives the choice. */
	addEnvelope(body: JsonObject): JsonObject {
		const [choice = {}] = objectsIn(body.choices);
		const [usage] = objectsIn(body.usage ?? choice.usage);
		this.metered.model ??= reportedName(body.model);
		this.metered.serviceTier ??= reportedName(body.service_tier);
		if (usage) this.metered.usage = readUsage(usage);
		this.onMetered?.(this.metered);
		const error = body.error || choice.error || (body.object === 'error' && body);
		if (error) throw embeddedFault(error);
		this.finish = textOrEmpty(choice.finish_reason) || this.finish;
		return choice;
	}

	/** Takes a message but for its calls, and gives the text that it adds. */
	addMessage(message: JsonObject): string {
		const text = spokenText(message.content);
		this.text += text;
		this.refusal += textOrEmpty(message.refusal);
		addReasoning(this.reasoning, message);
		return text;
	}

	toReply(written: ChatCall[], idFor: IdSource): ModelReply {
		const { text, refusal, finish } = this;
		const calls = distinctCalls(written).map((call) => ({ ...call, id: idFor(call.id) }));
		const toolCalls = calls.map(({ id, name, args, extras }) => ({
			...extras,
			id,
			type: 'function',
			function: { name: replayableName(name), arguments: replayableArguments(args) },
		}));
		const ending = BAD_ENDINGS.find(([words]) => words.test(finish))?.[1] ?? 'complete';
		return {
			ending: refusal ? 'refused' : ending,
			reason: refusal || finish || 'no finish reason',
			text,
			calls: calls.map(({ id, name, args }) => ({ id, name, args })),
			native: {
				role: 'assistant',
				content: text.trim() ? text : null,
				...Object.fromEntries(this.reasoning),
				...(calls.length > 0 && { tool_calls: toolCalls }),
			},
			...this.metered,
		};
	}
}

function callEntries(message: JsonObject): JsonObject[] {
	const entries = objectsIn(message.tool_calls);
	return entries.length > 0 ? entries : objectsIn(message.function_call);
}

/** An error that is not wrapped in an `error` field. */
function isBareError({ choices, message, msg, detail }: JsonObject): boolean {
	return !choices && Boolean(textOrEmpty(message ?? msg) || detail);
}

export function readWholeReply(body: unknown, idFor: IdSource): ModelReply {
	const draft = new Draft();
	const [envelope = {}] = objectsIn(body);
	const choice = draft.addEnvelope(envelope);
	if (isBareError(envelope)) throw embeddedFault(envelope);
	if (!envelope.choices) throw new Error('it has no choices');
	const [message = {}] = objectsIn(choice.message ?? choice.delta);
	draft.addMessage(message);
	// A gateway may put a reply's text in one choice, and its calls in the next.
	const others = objectsIn(envelope.choices).flatMap((each) => objectsIn(each.message));
	const [entries = []] = [message, ...others].map(callEntries).filter(({ length }) => length > 0);
	return draft.toReply(entries.map(readCall), idFor);
}

export async function readStreamedReply(
	events: AsyncIterable<{ event: string | null; data: string }>,
	idFor: IdSource,
	onText?: (text: string) => void,
	onMetered?: (soFar: Metered) => void,
): Promise<ModelReply> {
	const draft = new Draft(onMetered);
	const calls = new StreamedCalls();
	let last: JsonObject = {};
	let isDone = false;
	for await (const { event, data } of events) {
		isDone = data.startsWith('[DONE]');
		if (isDone) break;
		if (!data.trim() || event === 'ping') continue;
		const [chunk = {}] = objectsIn(JSON.parse(data));
		last = chunk;
		if (event === 'error') throw embeddedFault(chunk.error ?? chunk);
		const choice = draft.addEnvelope(chunk);
		// A message after deltas only says them again.
		const isFirst = draft.text === '' && calls.all.length === 0;
		const [delta = {}] = objectsIn(choice.delta ?? (isFirst && choice.message));
		const text = draft.addMessage(delta);
		if (text) onText?.(text);
		for (const entry of callEntries(delta)) calls.add(entry);
	}
	if (!draft.finish && isBareError(last)) throw embeddedFault(last);
	if (!draft.finish && !isDone) throw earlyEndFault();
	return draft.toReply(calls.all, idFor);
}
