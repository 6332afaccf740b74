import { callOf, locate } from '../n8n/workflow';
import { BRIDGE_TOKEN, EVERYTHING } from '../standIns/bridge';
import type { Side, Work } from './rig';
import { EXPECTED, ourAgent, ourConnector, throughChatModel, throughPortal } from './sides';

const approves = true;

export interface Growth {
	name: string;
	/** The usual size. Each is also run at ten times that. */
	size: number;
	work(size: number): Work;
	side: Side;
	modern?: boolean;
}

const connector = (name: string, side: Side, modern = false): Growth => ({
	name: `Connector items: ${name}`,
	size: 200,
	work: (items) => ({ items }),
	side,
	modern,
});

export const GROWTHS: Growth[] = [
	{
		name: 'Questions, 2 calls each',
		size: 100,
		work: (items) => ({ items, turns: 2 }),
		side: ourAgent(),
	},
	{
		name: 'Questions, 2 approved calls each',
		size: 500,
		work: (items) => ({ items, turns: 2, approvers: 1 }),
		side: ourAgent({ approves }),
	},
	{
		name: 'Questions through a Chat Model node',
		size: 100,
		work: (items) => ({ items, turns: 2 }),
		side: throughChatModel,
	},
	{
		name: 'Questions whose 2 calls are writes, with the journal',
		size: 100,
		work: (items) => ({ items, turns: 2, writes: true }),
		side: ourAgent(),
	},
	{
		name: 'Questions with a chart each',
		size: 10,
		work: (items) => ({
			items,
			turns: 1,
			draws: true,
			countRight: (outputs) => outputs.filter(({ chart }) => chart).length,
		}),
		side: ourAgent({ options: { drawCharts: true } }),
	},
	{
		name: 'Calls whose server asks for input',
		size: 20,
		work: (items) => ({ items, turns: 1, asks: true }),
		side: ourAgent(),
		modern: true,
	},
	{
		name: 'Tools on the server',
		size: 200,
		work: (extraTools) => ({ items: 1, turns: 1, extraTools }),
		side: ourAgent(),
	},
	{
		name: 'Calls in turn in a question',
		size: 20,
		work: (turns) => ({ items: 1, turns }),
		side: ourAgent(),
	},
	{
		name: 'Approved calls in turn in a question',
		size: 20,
		work: (turns) => ({ items: 1, turns }),
		side: ourAgent({ approves }),
	},
	{
		name: 'Results of 1 MB in a parked execution',
		size: 2,
		work: (turns) => ({ items: 1, turns: turns + 1, resultBytes: 1_000_000, weighsLastWait: true }),
		side: ourAgent({ approves }),
	},
	{
		name: 'KB in a result, agent',
		size: 1_000,
		work: (size) => ({ items: 1, turns: 1, resultBytes: size * 1_000 }),
		side: ourAgent(),
	},
	{
		name: 'KB in a result, connector',
		size: 1_000,
		work: (size) => ({ items: 1, resultBytes: size * 1_000 }),
		side: ourConnector(),
	},
	{
		name: 'Calls in a round, with its page',
		size: 100,
		work: (items) => ({ items, turns: 1, opensPage: true }),
		side: ourAgent({ approves }),
	},
	{
		name: 'Calls in a round, with its page, through the portal',
		size: 100,
		work: (items) => ({ items, turns: 1, opensPage: true }),
		side: throughPortal,
	},
	{
		name: 'Votes: an approver for every 10 calls',
		size: 100,
		work: (items) => ({ items, turns: 1, approvers: items / 10 }),
		side: ourAgent({ approves, toEmail: "={{ $('Items').item.json.approver }}" }),
	},
	{
		name: 'Tools listed by the connector',
		size: 200,
		work: (size) => ({
			items: 1,
			extraTools: size - 1,
			countRight: (outputs) => Number(outputs.length === size),
		}),
		side: ourConnector({ resource: 'tool', operation: 'getAll' }),
	},
	{
		name: 'Connection tests',
		size: 20,
		work: (items) => ({
			items,
			countRight: (outputs) => outputs.filter(({ status }) => status === 'connected').length,
		}),
		side: ourConnector({ resource: 'server', operation: 'test' }),
	},
	connector(
		'prompts',
		ourConnector({ resource: 'prompt', operation: 'get', prompt: locate(EXPECTED) }),
	),
	connector(
		'resources',
		ourConnector({ resource: 'resource', operation: 'read', uri: locate(EXPECTED) }),
	),
	connector('calls over Streamable HTTP', ourConnector()),
	connector('calls at revision 2026-07-28', ourConnector(), true),
	connector(
		'calls over SSE',
		ourConnector(undefined, ({ server }) => ({ url: server.url.replace('/mcp', '/sse') })),
	),
	connector(
		'calls over WebSocket',
		ourConnector(undefined, ({ server }) => ({ url: `ws://127.0.0.1:${server.port}/ws` })),
	),
	connector(
		'calls through a bridge',
		ourConnector(callOf('echo', `={"message": "${EXPECTED.slice(1)}"}`), ({ bridge }) => ({
			useJson: true,
			json: JSON.stringify(EVERYTHING),
			url: bridge.url,
			token: BRIDGE_TOKEN,
		})),
	),
];
