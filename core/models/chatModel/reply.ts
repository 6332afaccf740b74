import { isObject } from '../../json';
import type { NodeCall, NodeReply } from './langChain';
import { meterNodeReply } from './usage';
import type { ModelReply, RequestedCall } from '../model';

/** LangChain leaves the reason for an ending under each provider's own name. */
const REASON_KEYS = ['finish_reason', 'finishReason', 'stop_reason', 'stopReason', 'done_reason'];

const ENDINGS: Array<[RegExp, ModelReply['ending']]> = [
	[/context_window/, 'contextFull'],
	[/length|max_(output_)?tokens/i, 'cutOff'],
	[
		/refusal|content_filter|guardrail|SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE/,
		'refused',
	],
	[/malformed|unexpected|error|failed|OTHER/i, 'garbled'],
];

function reasonOf({ response_metadata: metadata, additional_kwargs: extras }: NodeReply): string {
	const places = [metadata, extras, metadata.messageStop].filter(isObject);
	const reasons = [
		extras.refusal && 'refusal',
		isObject(metadata.incomplete_details) && metadata.incomplete_details.reason,
		...places.flatMap((place) => REASON_KEYS.map((key) => place[key])),
		metadata.status,
	];
	return String(reasons.find(Boolean) ?? '');
}

function endingOf(reply: NodeReply): Pick<ModelReply, 'ending' | 'reason'> {
	const reason = reasonOf(reply);
	// Some providers give only one of the two. A stream with neither has lost its end.
	if (reply.tool_call_chunks && !reason && !reply.usage_metadata?.total_tokens)
		return { ending: 'garbled', reason: 'the stream ended early' };
	const ending = ENDINGS.find(([words]) => words.test(reason))?.[1] ?? 'complete';
	return { ending, reason: reason || 'no reason given' };
}

/** LangChain closes the brackets of streamed arguments that broke off, so the written text counts. */
function requested({ tool_call_chunks: pieces = [] }: NodeReply, call: NodeCall): RequestedCall {
	const { id, name = '', args } = call;
	const written = pieces.filter((piece) => id && piece.id === id).map((piece) => piece.args ?? '');
	return { id, name, args: written.join('') || args };
}

/** What LangChain reads when a turn is sent back. The other metadata can repeat the whole request. */
function nativeOf(reply: NodeReply): unknown {
	const { id, content, tool_calls: calls = [], invalid_tool_calls: invalid = [] } = reply;
	// It would leave a call that it could not read out of the turn, and keep that call's result.
	if (invalid.length > 0 || calls.some((call) => !call.id)) return null;
	const { output, output_version, model_provider } = reply.response_metadata;
	const turn = {
		id,
		content,
		tool_calls: calls,
		additional_kwargs: reply.additional_kwargs,
		response_metadata: { output, output_version, model_provider },
	};
	return JSON.parse(JSON.stringify(turn));
}

export function readNodeReply(reply: NodeReply, pieces?: NodeReply[]): ModelReply {
	const calls = [...(reply.tool_calls ?? []), ...(reply.invalid_tool_calls ?? [])];
	return {
		...endingOf(reply),
		text: reply.text,
		calls: calls.map((call) => requested(reply, call)),
		native: nativeOf(reply),
		...meterNodeReply(reply, pieces),
	};
}
