import type { measure, Sample, Side, Work } from './rig';
import {
	anthropicNode,
	builtInAgent,
	builtInClient,
	LOOKUP,
	openaiNode,
	ourAgent,
	ourConnector,
} from './sides';

export type Sampling = Parameters<typeof measure>[3];

export interface Comparison {
	name: string;
	work: Work;
	figure: keyof Sample;
	ours: Side;
	rivals: Array<{ name: string; side: Side; target: number; sampling?: Sampling }>;
	sampling?: Sampling;
}

const SLOW = { runs: 1, warmUps: 0 };
const FEW = { runs: 3, warmUps: 1 };
/** Taking 20% longer. */
const NEARLY_LEVEL = 0.83;
const approves = true;
const batch = { items: 100, turns: 2, modelMs: 100 };
const approvedInTurn = { items: 1, turns: 20, resultBytes: 10_000 };

/** One run, so that each side starts with an empty cache. The rival's bill is the same in any size of batch. */
function bill(
	name: string,
	work: Work,
	targets: { cachingOn: number; cachingOff: number },
): Comparison {
	const options = { batching: { batchSize: 20, delayBetweenBatches: 0 } };
	const rival = (caching: '5m' | 'disabled'): Side =>
		builtInAgent('2.3', { options, model: anthropicNode(caching) });
	return {
		name: `Input billed by Anthropic, 36 tools: ${name}`,
		work: { ...work, catalogs: ['github-legacy', 'memory'] },
		figure: 'billedTokens',
		sampling: SLOW,
		ours: ourAgent({ api: 'anthropic' }),
		rivals: [
			{ name: 'Agent 2.3, caching on', side: rival('5m'), target: targets.cachingOn },
			{ name: 'Agent 2.3, caching off', side: rival('disabled'), target: targets.cachingOff },
		],
	};
}

export const COMPARISONS: Comparison[] = [
	bill('100 questions, 2 calls each', batch, { cachingOn: 4, cachingOff: 8 }),
	// One question has nothing to share, so both sides can only cache its own conversation.
	bill(
		'1 question, 20 calls in turn with 2 KB results',
		{ items: 1, turns: 20, resultBytes: 2_000 },
		{ cachingOn: 1, cachingOff: 4 },
	),
	{
		name: '1 question, 20 calls in turn, 20 ms an MCP request',
		work: { items: 1, turns: 20, mcpMs: 20 },
		figure: 'ms',
		ours: ourAgent(),
		rivals: [
			{ name: 'Agent 3.1', side: builtInAgent('3.1'), target: 3.5 },
			{ name: 'Agent 2.3', side: builtInAgent('2.3'), target: 1 },
		],
	},
	{
		name: '100 questions, 2 calls each, model 100 ms, default settings',
		work: batch,
		figure: 'ms',
		ours: ourAgent(),
		rivals: [{ name: 'Agent 3.1', side: builtInAgent('3.1'), target: 30, sampling: SLOW }],
	},
	{
		name: 'The same, best settings',
		work: batch,
		figure: 'ms',
		// Both sides are bound by CPU here, so their times scatter most.
		sampling: { runs: 15, warmUps: 3 },
		ours: ourAgent({ options: { concurrency: 100 } }),
		rivals: [
			{
				name: 'Agent 2.3',
				side: builtInAgent('2.3', {
					options: { batching: { batchSize: 100, delayBetweenBatches: 0 } },
				}),
				target: 2,
			},
		],
	},
	{
		name: '200 items calling one read-only tool, 20 ms a request',
		work: { items: 200, mcpMs: 20 },
		figure: 'ms',
		ours: ourConnector(),
		rivals: [{ name: 'MCP Client 1.1', side: builtInClient, target: 14, sampling: FEW }],
	},
	{
		name: '50 questions, a provider that takes 5 requests at a time',
		work: { ...batch, items: 50, modelTakes: 5 },
		figure: 'ms',
		sampling: FEW,
		ours: ourAgent(),
		rivals: [
			{
				name: 'Ours, Concurrency 5',
				side: ourAgent({ options: { concurrency: 5 } }),
				target: NEARLY_LEVEL,
			},
		],
	},
	{
		name: '400 items, a server that slows down past 8 calls at a time',
		work: { items: 400, mcpMs: 50, mcpCapacity: 8 },
		figure: 'ms',
		sampling: FEW,
		ours: ourConnector(),
		rivals: [
			{
				name: 'Ours, Concurrency 8',
				side: ourConnector({ ...LOOKUP, options: { concurrency: 8 } }),
				target: NEARLY_LEVEL,
			},
		],
	},
	{
		name: '100 questions, 2 approved calls each',
		work: batch,
		figure: 'ms',
		ours: ourAgent({ approves }),
		rivals: [
			{
				name: 'Agent 3.1 in a loop',
				side: builtInAgent('3.1', { approves }),
				target: 60,
				sampling: SLOW,
			},
		],
	},
	{
		name: 'Click to the call reaching the server',
		work: { items: 1, turns: 10 },
		figure: 'clickMs',
		sampling: { runs: 5, warmUps: 2, clickPauseMs: 250 },
		ours: ourAgent({ approves }),
		rivals: [{ name: 'Agent 3.1', side: builtInAgent('3.1', { approves }), target: 1 }],
	},
	{
		name: 'Stored execution, 20 approved calls with 10 KB results',
		work: approvedInTurn,
		figure: 'storedBytes',
		sampling: SLOW,
		ours: ourAgent({ approves }),
		rivals: [{ name: 'Agent 3.1', side: builtInAgent('3.1', { approves }), target: 8 }],
	},
	{
		name: 'Largest model request with 200 tools',
		work: { items: 1, turns: 1, extraTools: 199 },
		figure: 'requestBytes',
		sampling: SLOW,
		// Chat Completions would refuse the built-in agent's request, which has more than 128 tools.
		ours: ourAgent({ options: { openAiApi: 'responses' } }),
		rivals: [
			{ name: 'Agent 3.1', side: builtInAgent('3.1', { model: openaiNode(true) }), target: 5 },
		],
	},
];
