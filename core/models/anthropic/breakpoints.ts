import type Anthropic from '@anthropic-ai/sdk';

type Body = Anthropic.MessageCreateParamsNonStreaming;
type Mark = Anthropic.CacheControlEphemeral;
type Content = Anthropic.MessageParam['content'];

/** From a breakpoint, the API looks this many blocks back for an entry, its own included. */
const LOOK_BACK = 20;

export function withLastMarked<Block extends object>(blocks: Block[], mark: Mark): Block[] {
	return blocks.map((block, index) =>
		index === blocks.length - 1 ? { ...block, cache_control: mark } : block,
	);
}

/** The API takes no breakpoint on blank text. */
export function textWithBreakpoint(text: string, mark: Mark): string | Anthropic.TextBlockParam[] {
	return text.trim() ? [{ type: 'text', text, cache_control: mark }] : text;
}

function markedContent(content: Content, mark: Mark): Content {
	return typeof content === 'string'
		? textWithBreakpoint(content, mark)
		: withLastMarked(content, mark);
}

/** The message that ends an entry which the breakpoint at the request's end would not serve, or -1. */
function placeOfEarlierEntry(messages: Anthropic.MessageParam[]): number {
	const lastTurn = messages.findLastIndex(({ role }) => role === 'assistant');
	if (lastTurn < 0) return -1;
	// Only the memory's answers are plain text. The next execution has them too, but not this question's date.
	if (typeof messages[lastTurn].content === 'string') return lastTurn;
	// A turn with many calls puts the end of the previous request out of reach.
	const added = messages.slice(lastTurn).flatMap(({ content }): unknown[] => [content].flat());
	return added.length >= LOOK_BACK ? lastTurn - 1 : -1;
}

/**
 * The request's own `cache_control` marks only its end, which no other question shares. This adds the
 * three further breakpoints that the API allows, with the same lifetime, since a longer one may not come later.
 */
export function withBreakpoints<Request extends Body>(body: Request): Request {
	const { cache_control: mark, tools, system, messages } = body;
	if (!mark) return body;
	const place = placeOfEarlierEntry(messages);
	return {
		...body,
		tools: tools && withLastMarked(tools, mark),
		system: typeof system === 'string' ? textWithBreakpoint(system, mark) : system,
		messages: messages.map((message, index) =>
			index === place ? { ...message, content: markedContent(message.content, mark) } : message,
		),
	};
}
