import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { IDataObject } from 'n8n-workflow';
import pLimit from 'p-limit';
import type { N8n } from '../n8n/instance';
import type { Canvas } from '../n8n/workflow';
import { decide, openLink } from '../standIns/approver';
import { startBridge } from '../standIns/bridge';
import { type Listening, sendJson, until } from '../standIns/http';
import { type Inbox, type Mail, startInbox } from '../standIns/inbox';
import { type McpServer, type ServedTool, startMcpServer } from '../standIns/mcpServer';
import type { Conversation, Step } from '../standIns/models/dialect';
import { PromptCache } from '../standIns/models/promptCache';
import {
	type Script,
	type ScriptedModel,
	startScriptedModel,
} from '../standIns/models/scriptedModel';
import { toolsOfCatalog } from './catalogs';

export interface Work {
	items: number;
	/** Turns with calls, for each question. */
	turns?: number;
	/** How many people share the items, each of which then names its `approver`. */
	approvers?: number;
	modelMs?: number;
	/** The model answers 429 to a request beyond so many at a time. */
	modelTakes?: number;
	mcpMs?: number;
	/** The time of a call grows with the square of the calls under way, once they are more than this. */
	mcpCapacity?: number;
	resultBytes?: number;
	/** `storedBytes` is then of the execution as it waits for its last approval, and not as it ends. */
	weighsLastWait?: boolean;
	extraTools?: number;
	/** The tool is not marked read-only, so each call is entered in the journal. */
	writes?: boolean;
	/** The server asks for a confirmation in each call, which needs revision 2026-07-28. */
	asks?: boolean;
	/** The model draws a chart before it answers. */
	draws?: boolean;
	/** The approver opens the page before voting. */
	opensPage?: boolean;
	/** Real servers whose tools are offered too. With them, the model bills as its provider documents. */
	catalogs?: string[];
	/** For work whose output is not the value of each item's keys. */
	countRight?(outputs: IDataObject[]): number;
}

export interface Rig {
	n8n: N8n;
	server: McpServer;
	model: ScriptedModel;
	inbox: Inbox;
	bridge: Listening;
	/** When each decision was sent. */
	clicks: number[];
	/** The size of each execution at its last wait, if the work asks for that. */
	parkedBytes: number[];
}

export interface Sample {
	ms: number;
	cpuMs: number;
	/** The rise of n8n's peak resident memory. */
	memoryMb: number;
	right: number;
	modelRequests: number;
	mcpRequests: number;
	handshakes: number;
	lists: number;
	mails: number;
	storedBytes: number;
	requestBytes: number;
	/** All input, in tokens at the plain price. */
	billedTokens: number;
	clickMs: number;
}

export const median = (values: number[]): number =>
	values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;

const CONFIRMATION = {
	resultType: 'input_required',
	inputRequests: {
		sure: {
			method: 'elicitation/create',
			params: { message: 'Go on?', requestedSchema: { type: 'object', properties: {} } },
		},
	},
};
const TOTAL = 97_470;
const CHART = {
	type: 'bar',
	title: 'Sales',
	labels: ['North'],
	datasets: [{ label: 'Total', data: [TOTAL] }],
};

function tools({
	resultBytes = 0,
	extraTools = 0,
	catalogs = [],
	writes,
	asks,
	draws,
}: Work): ServedTool[] {
	const lookup: ServedTool = {
		name: 'lookup',
		description: 'Looks up the value of a key.',
		annotations: { readOnlyHint: !writes },
		inputSchema: { type: 'object', properties: { key: { type: 'string' } }, required: ['key'] },
		run({ key }, { sdk }) {
			const { mcpReq } = sdk.request as { mcpReq: { inputResponses?: object } };
			if (asks && !mcpReq.inputResponses) return CONFIRMATION;
			const value = `value-of-${key};`;
			return draws
				? JSON.stringify({ value, total: TOTAL })
				: value.padEnd(resultBytes, ` ${key} filler`);
		},
	};
	const field = (n: number): [string, object] => [
		`field_${n}`,
		{ type: 'string', description: `Field ${n} of the record, as the source system spells it.` },
	];
	const others = Array.from({ length: extraTools }, (_, n) => ({
		name: `manage_record_${n}`,
		description: `Manages records of kind ${n}. ${'It checks the fields, writes the record and returns its id. '.repeat(3)}`,
		inputSchema: { type: 'object', properties: Object.fromEntries([1, 2, 3, 4, 5].map(field)) },
	}));
	return [lookup, ...others, ...catalogs.flatMap(toolsOfCatalog)];
}

/** The same model for both sides: it looks up its own keys, then answers with what it was told. */
function step(
	{ turns = 0, draws }: Work,
	{ question, turn, results, tools: offered }: Conversation,
): Step {
	const searches = offered[0].name === 'find_tools';
	if (searches && turn === 0)
		return { calls: [{ name: 'find_tools', args: { query: 'look up the value of a key' } }] };
	const done = turn - Number(searches);
	if (draws && done === turns) return { calls: [{ name: 'draw_chart', args: CHART }] };
	if (done >= turns)
		return {
			text: results
				.map((result) => /value-of-[\w-]+;/.exec(result.slice(0, 500))?.[0] ?? '')
				.join(''),
		};
	const tool = offered.find(({ name }) => name.endsWith('lookup'));
	const args = { key: `${question}-${done}` };
	if (!tool) return { calls: [{ name: 'call_tool', args: { name: 'lookup', arguments: args } }] };
	const isReviewed = tool.schema.properties.toolParameters;
	return {
		calls: [
			{ name: tool.name, args: isReviewed ? { toolParameters: args, hitlParameters: {} } : args },
		],
	};
}

function modelFor(work: Work): Script {
	const { modelMs, modelTakes = Infinity } = work;
	let underWay = 0;
	return async (conversation, response) => {
		if (underWay >= modelTakes)
			return sendJson(response, 429, { error: { message: 'Too many concurrent requests' } });
		underWay++;
		if (modelMs) await setTimeout(modelMs);
		underWay--;
		return step(work, conversation);
	};
}

function delayFor({ mcpMs, mcpCapacity = Infinity }: Work): () => Promise<boolean> {
	let underWay = 0;
	return async () => {
		underWay++;
		if (mcpMs) await setTimeout(mcpMs * Math.max(1, underWay / mcpCapacity) ** 2);
		underWay--;
		return false;
	};
}

/** Accepts as soon as the execution has parked. The pause keeps parking out of a click's time. */
async function approve({ link, html }: Mail, clicks: number[], pauseMs: number): Promise<void> {
	const builtInLink = /href="([^"]*approved=true[^"]*)"/.exec(html)?.[1].replaceAll('&amp;', '&');
	if (pauseMs) await setTimeout(pauseMs);
	clicks.push(performance.now());
	if (builtInLink)
		await openLink(builtInLink, {
			headers: {
				'user-agent':
					'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36',
			},
		});
	else await openLink(link, { method: 'POST', body: new URLSearchParams({ submit: 'accept' }) });
}

/** n8n reads a whole execution even to refuse a vote that is early. Its list of executions costs little. */
async function executionsThatAre(n8n: N8n, ...status: string[]): Promise<string[]> {
	const path = `/executions?filter=${JSON.stringify({ status })}`;
	const { results } = await n8n.rest<{ results: Array<{ id: string }> }>('GET', path);
	return results.map(({ id }) => id);
}

async function untilParked(n8n: N8n, { link }: Mail): Promise<void> {
	const isParked = async (): Promise<boolean> =>
		(await executionsThatAre(n8n, 'waiting')).some((id) =>
			link.includes(`/webhook-waiting/${id}/`),
		);
	await until('the execution to park', isParked);
}

async function parkedSize(n8n: N8n, { link }: Mail): Promise<number> {
	const [id] = link.split('/webhook-waiting/')[1].split('/');
	return (await n8n.reaches(id, ['waiting'])).storedBytes;
}

/** Of the main process and the workers together. From /proc, so only on Linux. */
function usageOf({ main, workers }: N8n): { cpuMs: number; residentMb: number } {
	if (process.platform !== 'linux') return { cpuMs: NaN, residentMb: NaN };
	const stats = [main, ...workers].map(({ pid }) =>
		readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').map(Number),
	);
	const total = (field: number): number => stats.reduce((sum, fields) => sum + fields[field], 0);
	return { cpuMs: (total(11) + total(12)) * 10, residentMb: total(21) / 256 };
}

function countRight({ turns = 1 }: Work, outputs: IDataObject[]): number {
	return outputs.filter((json, index) => {
		const text = String(json.output ?? JSON.stringify(json).slice(0, 500));
		const expected = Array.from({ length: turns }, (_, n) => `value-of-q${index}-${n};`).join('');
		return json.output === undefined ? text.includes(expected) : text === expected;
	}).length;
}

async function sample(rig: Rig, work: Work, canvas: Canvas): Promise<Sample> {
	const { n8n, server, model, inbox, clicks } = rig;
	for (const list of [server.requests, server.calls, model.requests, inbox.mails, clicks])
		list.length = 0;
	const items = Array.from({ length: work.items }, (_, n) => ({
		question: `q${n}`,
		...(work.approvers && { approver: `approver-${n % work.approvers}@example.com` }),
	}));
	const before = usageOf(n8n);
	let peakMb = before.residentMb;
	const watch = setInterval(() => (peakMb = Math.max(peakMb, usageOf(n8n).residentMb)), 50);
	const id = await (await n8n.post(canvas.path, { items })).text();
	// Reading a running execution would take n8n's time from it, so this waits for the traffic to stop.
	const quietFor = (): number =>
		performance.now() -
		Math.max(model.requests.at(-1)?.at ?? 0, server.calls.at(-1)?.at ?? 0, sentAt);
	const sentAt = performance.now();
	const hasEnded = async (): Promise<boolean> =>
		quietFor() > 1_200 &&
		(await executionsThatAre(n8n, 'success', 'error', 'crashed')).includes(id);
	await until('the work to end', hasEnded, Infinity, 250);
	const { cpuMs } = usageOf(n8n);
	clearInterval(watch);
	const execution = await n8n.finished(id);
	if (execution.error) throw new Error(execution.error);
	const { runData } = execution.data.resultData;
	const outputs = execution.json('Done');
	return {
		ms: (runData.Done.at(-1)?.startTime as number) - runData.Items[0].startTime,
		cpuMs: cpuMs - before.cpuMs,
		memoryMb: peakMb - before.residentMb,
		right: work.countRight?.(outputs) ?? countRight(work, outputs),
		modelRequests: model.requests.length,
		mcpRequests: server.requests.length,
		handshakes: server.count('initialize'),
		lists: server.count('tools/list'),
		mails: inbox.mails.length,
		storedBytes: rig.parkedBytes.pop() ?? execution.storedBytes,
		requestBytes: Math.max(0, ...model.requests.map(({ bytes }) => bytes)),
		billedTokens: model.requests.reduce((sum, { bill }) => sum + (bill?.billed ?? 0), 0),
		clickMs: median(clicks.map((at, n) => (server.calls[n]?.at ?? NaN) - at)),
	};
}

export type Side = (rig: Rig) => Promise<Canvas>;

/** The median of each figure over some runs, after warm-up runs that do not count. */
export async function measure(
	n8n: N8n,
	work: Work,
	side: Side,
	{ runs = 5, warmUps = 2, clickPauseMs = 0, modern = false } = {},
): Promise<Sample> {
	const clicks: number[] = [];
	const parkedBytes: number[] = [];
	const inTurn = pLimit(1);
	const onMail = (mail: Mail): void =>
		void inTurn(async () => {
			if (work.approvers) await untilParked(n8n, mail);
			if (work.weighsLastWait && clicks.length + 1 === work.turns)
				parkedBytes.push(await parkedSize(n8n, mail));
			if (work.opensPage) await (await openLink(mail.link)).text();
			if (work.asks) await decide(mail.link, 'accept', { input: {} });
			else await approve(mail, clicks, clickPauseMs);
		});
	const rig = {
		n8n,
		clicks,
		parkedBytes,
		server: await startMcpServer({
			tools: tools(work),
			intercept: delayFor(work),
			modern,
			echoes: true,
		}),
		bridge: await startBridge(),
		model: await startScriptedModel(modelFor(work), work.catalogs && new PromptCache(Date.now)),
		inbox: await startInbox(onMail),
	};
	const canvas = await side(rig);
	await n8n.publish(canvas.workflow);
	const samples: Sample[] = [];
	for (let run = 0; run < warmUps + runs; run++) samples.push(await sample(rig, work, canvas));
	await Promise.all([rig.server, rig.model, rig.inbox, rig.bridge].map((part) => part.close()));
	const counted = samples.slice(warmUps);
	const medians = Object.fromEntries(
		Object.keys(samples[0]).map((key) => [
			key,
			median(counted.map((each) => each[key as keyof Sample])),
		]),
	);
	return {
		...(medians as unknown as Sample),
		right: Math.min(...samples.map(({ right }) => right)),
	};
}
