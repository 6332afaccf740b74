import { type Body, demand } from './dialect';
import { type Bill, type Block, MINUTE, type Prompt } from './promptCache';

/** How one API caches and reports a request's input. */
export interface Billing {
	/** Throws a refusal for breakpoints that the API refuses. */
	check?(body: Body): void;
	prompt(body: Body, url: string): Prompt;
	/** Puts the bill in place of the reply's fixed counts. */
	report(reply: Body, bill: Bill): void;
}

/** Text is short for one block of text. */
const blocksIn = (content: Body, type = 'text'): Body[] =>
	typeof content === 'string' ? [{ type, text: content }] : (content ?? []);

const anthropicBlocks = ({ tools = [], system, messages }: Body): Body[] => [
	...tools,
	...blocksIn(system),
	...messages.flatMap(({ role, content }: Body) =>
		blocksIn(content).map((block) => ({ role, ...block })),
	),
];

const lifetimeOf = (mark: Body): number | undefined =>
	mark && (mark.ttl === '1h' ? 60 : 5) * MINUTE;

function anthropicMinimum(model: string): number {
	if (/haiku-4-5|opus-4-[567]/.test(model)) return 4_096;
	return /opus-5|fable-5|mythos-5/.test(model) ? 512 : 1_024;
}

export const anthropicBilling: Billing = {
	check(body) {
		const marked = [...anthropicBlocks(body), body].filter((each) => each.cache_control);
		demand(marked.length <= 4, 'A maximum of 4 blocks with cache_control may be provided');
		for (const { type, text } of marked) {
			demand(type !== 'text' || text, 'cache_control cannot be set for empty text blocks');
			demand(type !== 'thinking', 'thinking.cache_control: Extra inputs are not permitted');
		}
		const ttls = marked.map(({ cache_control: mark }) => mark.ttl ?? '5m').join();
		demand(!ttls.includes('5m,1h'), "a ttl='1h' block must not come after a ttl='5m' block");
	},
	prompt: (body) => ({
		scope: body.model,
		blocks: anthropicBlocks(body).map(({ cache_control: mark, ...block }, place, all) => ({
			json: JSON.stringify(block),
			lifetimeMs: lifetimeOf(mark ?? (place === all.length - 1 ? body.cache_control : undefined)),
		})),
		minimumTokens: anthropicMinimum(body.model),
		lookBack: 20,
		writePrice: (lifetimeMs) => (lifetimeMs > 5 * MINUTE ? 2 : 1.25),
	}),
	report({ usage }, { tokens, read, written }) {
		usage.input_tokens = tokens - read - written;
		usage.cache_read_input_tokens = read;
		usage.cache_creation_input_tokens = written;
	},
};

/** A cache that needs no breakpoints: any start of an earlier prompt can be read, and writing is free. */
function implicitPrompt(scope: string, blocks: Body[], minimumTokens: number): Prompt {
	return {
		scope,
		blocks: blocks.map((block) => ({ json: JSON.stringify(block), lifetimeMs: 5 * MINUTE })),
		minimumTokens,
		lookBack: 1,
		writePrice: () => 1,
	};
}

const hasBreakpoints = (model: string): boolean => /^gpt-(5\.[6-9]|[6-9])/.test(model);

const openaiBlocks = ({ tools = [], instructions, input, messages }: Body): Body[] => [
	...tools,
	...blocksIn(instructions),
	...(input ?? messages).flatMap(({ content, ...item }: Body) =>
		content?.length ? blocksIn(content).map((part) => ({ ...item, ...part })) : [item],
	),
];

/** Requests with different keys may reach different machines, so here they share nothing. */
function openaiPrompt(body: Body): Prompt {
	const scope = `${body.model} ${body.prompt_cache_key}`;
	if (!hasBreakpoints(body.model)) return implicitPrompt(scope, openaiBlocks(body), 1_024);
	const blocks = openaiBlocks(body).map(
		({ prompt_cache_breakpoint: mark, ...block }, place, all): Block => ({
			json: JSON.stringify(block),
			lifetimeMs: mark || place === all.length - 1 ? 30 * MINUTE : undefined,
		}),
	);
	return { scope, blocks, minimumTokens: 1_024, lookBack: Infinity, writePrice: () => 1.25 };
}

function openaiBilling(input: string, output: string): Billing {
	return {
		check: (body) =>
			demand(
				hasBreakpoints(body.model) ||
					!openaiBlocks(body).some((block) => block.prompt_cache_breakpoint),
				'prompt_cache_breakpoint is not supported on this model',
			),
		prompt: openaiPrompt,
		report({ model, usage }, { tokens, read, written }) {
			usage[input] = tokens;
			usage.total_tokens = tokens + usage[output];
			usage[`${input}_details`] = {
				cached_tokens: read,
				cache_write_tokens: hasBreakpoints(model) ? written : 0,
			};
		},
	};
}

export const chatBilling = openaiBilling('prompt_tokens', 'completion_tokens');
export const responsesBilling = openaiBilling('input_tokens', 'output_tokens');

/** Google promises no hit, and does not say whether the tools come first. Here they do not, which shares less. */
export const geminiBilling: Billing = {
	prompt: ({ systemInstruction = {}, tools = [], contents }, url) =>
		implicitPrompt(
			url.split(':')[0],
			[systemInstruction, ...tools, ...contents],
			url.includes('gemini-2.5') ? 2_048 : 4_096,
		),
	report({ usageMetadata: usage }, { tokens, read }) {
		usage.totalTokenCount += tokens - usage.promptTokenCount;
		usage.promptTokenCount = tokens;
		usage.cachedContentTokenCount = read;
	},
};
