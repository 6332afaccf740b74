import { readdirSync, readFileSync } from 'node:fs';
import { answerOf } from '../../core/run/answer';
import { AuditLog } from '../../core/calls/auditLog';
import { runPass } from '../../core/run/loop';
import { TOOLSET_DEFAULTS } from '../../core/run/settings';
import { startRun } from '../../core/run/startRun';
import { systemClock } from '../../core/clock';
import { readCatalog } from '../../core/mcp/catalog';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { readToolResult } from '../../core/mcp/result';
import { ServerClient } from '../../core/mcp/serverClient';
import { SessionSlot } from '../../core/mcp/sessionSlot';
import { connectModel } from '../../core/models/modelClient';
import { Pacer } from '../../core/models/pacer';
import { directNetwork } from '../../core/net/directNetwork';
import { MODEL_KEY } from '../../scripts/standIns/models/scriptedModel';

export const SEEDED = { seed: 20270102, numRuns: 200 };

export const caseOf = (name) =>
	JSON.parse(readFileSync(`test/fixtures/cases/${name}.json`, 'utf8'));
export const casesOf = (kind) =>
	readdirSync('test/fixtures/cases')
		.filter((file) => file.startsWith(kind))
		.map((file) => file.replace('.json', ''));

export const route = {
	network: directNetwork({ assertAllowed: async () => {} }),
	assertAllowed() {},
};

const TIMING = {
	connectMs: 10_000,
	requestMs: 20_000,
	ceilingMs: 60_000,
	streamIdleMs: 60_000,
	retries: 0,
	backoffMs: 1,
};

export const endpointAt = (url, timing = {}, fields = {}) => ({
	config: serverFromCredential({ url, ...fields }),
	route,
	timing: { ...TIMING, ...timing },
});

export function clientAt(url, timing, fields) {
	const slot = new SessionSlot();
	return Object.assign(
		new ServerClient(endpointAt(url, timing, fields), { slot, clock: systemClock }),
		{ close: () => slot.close('end') },
	);
}

export function modelAt(api, baseUrl, { network = route.network, ...options } = {}) {
	const account = { api, baseUrl, apiKey: MODEL_KEY, headers: {}, route: { ...route, network } };
	return connectModel(account, {
		clock: systemClock,
		pacer: new Pacer(systemClock),
		timeoutMs: 20_000,
		retries: 0,
		...options,
	});
}

/** A server in memory. A tool's `result` is what it returns. */
export function memorySource(name, tools) {
	const calls = [];
	const call = async (tool, args) => {
		calls.push({ tool: tool.name, args });
		return readToolResult(
			tools.find((each) => each.name === tool.name).result ?? {
				content: [{ type: 'text', text: `${tool.name} done` }],
			},
		);
	};
	return {
		name,
		description: '',
		address: name,
		calls,
		call,
		catalog: async () => readCatalog(tools, (text) => text),
	};
}

const AGENT = {
	mode: 'agent',
	model: 'a-model',
	maxSteps: 25,
	toolSearch: 'auto',
	resultCharacters: 50_000,
	largeResults: 'page',
	sendImages: true,
	tool: '',
	argumentSource: 'mapped',
	presentation: 'raw',
	template: '',
	comment: false,
};

/** Drives the loop as the node does, with the run serialised between any two passes. */
export async function loopWith({
	model,
	api,
	sources,
	questions = ['Go'],
	agent = {},
	settings = {},
}) {
	const toolsets = sources.map((source) => ({
		node: source.name,
		source,
		fixedValues: [],
		settings: { ...TOOLSET_DEFAULTS, ...settings },
	}));
	const inputs = questions.map((text) => ({
		text,
		systemPrompt: '',
		history: [],
		toolsets,
		agent: { ...AGENT, api, ...agent },
	}));
	const loop = {
		run: await startRun(inputs, '1'),
		rows: [],
		now: 1_000_000,
		executionId: '1',
		async pass(returning = []) {
			loop.run = JSON.parse(JSON.stringify(loop.run));
			const host = {
				executionId: loop.executionId,
				concurrency: 16,
				clock: { ...systemClock, now: () => loop.now },
				audit: new AuditLog({ show: (row) => loop.rows.push(row) }),
				model: async () => model,
				source: async (_question, node) => sources.find(({ name }) => name === node),
			};
			const result = await runPass(loop.run, host, returning, 'Rule');
			if (result.fault) throw result.fault;
			return result.approvals?.map(({ approval }) => approval);
		},
		answers: () => loop.run.questions.map((question) => answerOf(loop.run, question)),
	};
	return loop;
}

export const accepted = ({ insightRunId, callId }) => ({
	insightRunId,
	callId,
	decision: 'accept',
});
export const rejected = (call) => ({ ...accepted(call), decision: 'reject' });
export const expired = (call) => ({
	...call,
	expiresAt: new Date(0).toISOString(),
	round: { id: 'r', nodeId: 'n', executionId: '1' },
});
