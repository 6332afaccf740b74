import { type JsonObject, objectsIn } from '../../json';
import type { NodeReply } from './langChain';
import { type Metered, reportedName, tokenCount, usageFrom } from '../usage';

const objectIn = (value: unknown): JsonObject => objectsIn(value)[0] ?? {};

/** Joining a stream's pieces adds up what they repeat, so each field is read from the last that has it. */
function lastOf(pieces: NodeReply[], read: (metadata: JsonObject) => unknown): unknown {
	return pieces
		.map((piece) => read({ ...piece.additional_kwargs, ...piece.response_metadata }))
		.findLast(Boolean);
}

/** LangChain's own counts, with what it leaves out taken from the provider's, where it passes those on. */
export function meterNodeReply(reply: NodeReply, pieces: NodeReply[] = [reply]): Metered {
	const { usage_metadata: counts = {}, response_metadata: metadata } = reply;
	const own = objectIn(lastOf(pieces, (each) => each.usage ?? objectIn(each.metadata).usage));
	// Bedrock leaves both out of its input.
	const bedrockRead = tokenCount(own.cacheReadInputTokens);
	const bedrockWritten = tokenCount(own.cacheWriteInputTokens);
	// Anthropic's last count is of the whole output, and LangChain adds the first to it.
	const isCumulative = metadata.model_provider === 'anthropic';
	const last = pieces.findLast((piece) => piece.usage_metadata?.output_tokens)?.usage_metadata;
	return {
		model: reportedName(lastOf(pieces, (each) => each.model_name ?? each.model)),
		serviceTier: reportedName(lastOf(pieces, (each) => each.service_tier)),
		speed: reportedName(own.speed),
		hourCacheWriteTokens: tokenCount(objectIn(own.cache_creation).ephemeral_1h_input_tokens),
		usage: usageFrom({
			inputTokens: tokenCount(counts.input_tokens) + bedrockRead + bedrockWritten,
			cachedInputTokens: bedrockRead || counts.input_token_details?.cache_read,
			cacheWriteTokens:
				bedrockWritten ||
				counts.input_token_details?.cache_creation ||
				objectIn(own.prompt_tokens_details ?? own.input_tokens_details).cache_write_tokens,
			outputTokens: isCumulative ? last?.output_tokens : counts.output_tokens,
			reasoningTokens:
				counts.output_token_details?.reasoning ??
				objectIn(own.output_tokens_details).thinking_tokens,
			totalTokens: isCumulative ? undefined : counts.total_tokens,
		}),
	};
}
