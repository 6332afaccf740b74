import { readdirSync, readFileSync } from 'node:fs';
import { answerOf } from '../../core/answer/answer';
import { AuditLog } from '../../core/calls/auditLog';
import { dateNote } from '../../core/prompt/dateNote';
import { Limiters } from '../../core/net/limiter/limiters';
import { runPass } from '../../core/run/loop';
import { TOOLSET_DEFAULTS } from '../../core/run/toolsetDefaults';
import { emptyBoard } from '../../core/waiting/board';
import { Journal } from '../../core/waiting/journal';
import { readReturned } from '../../core/waiting/returned';
import { startRun } from '../../core/run/startRun';
import { systemClock } from '../../core/clock';
import { readCatalog } from '../../core/mcp/catalog';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { readToolResult } from '../../core/mcp/result';
import { ServerClient } from '../../core/mcp/serverClient';
import { SessionSlot } from '../../core/mcp/sessionSlot';
import { accountSource } from '../../core/models/account';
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

/** The adapter sees the provider's own address, and the request goes to the stand-in. */
export const networkLeadingTo = (server) => ({
	send: (url, ...rest) =>
		route.network.send(new URL(url.pathname + url.search, server.url), ...rest),
});

export function modelAt(api, baseUrl, { network = route.network, headers = {}, ...options } = {}) {
	const account = { api, baseUrl, apiKey: MODEL_KEY, headers, route: { ...route, network } };
	return connectModel(accountSource(account, systemClock), {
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
		const result = readToolResult(
			tools.find((each) => each.name === tool.name).result ?? {
				content: [{ type: 'text', text: `${tool.name} done` }],
			},
		);
		return { kind: 'result', result };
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
	drawCharts: false,
	tool: '',
	argumentSource: 'mapped',
	presentation: 'raw',
	template: '',
	comment: false,
};

export function memoryKeys(keys = new Set()) {
	return {
		keys,
		has: async (key) => keys.has(key),
		add: async (key) => !keys.has(key) && Boolean(keys.add(key)),
		remove: async (key) => void keys.delete(key),
	};
}

/** n8n's binary storage, whose files go when their execution is pruned. */
export function memoryFiles() {
	const files = new Map();
	let written = 0;
	return {
		files,
		prune: (executionId) =>
			files.forEach((_, id) => id.startsWith(`${executionId}/`) && files.delete(id)),
		of: (executionId) => ({
			async write(bytes, label) {
				const id = `${executionId}/${written++}`;
				files.set(id, bytes);
				return { id, ...label };
			},
			async read({ id }) {
				if (!files.has(id)) throw new Error(`No file ${id}`);
				return files.get(id);
			},
		}),
	};
}

export function questionInputs({
	api = 'openaiChat',
	sources,
	questions = ['Go'],
	agent = {},
	settings = {},
	input = {},
}) {
	const toolsets = sources.map((source) => ({
		node: source.name,
		source,
		fixedValues: [],
		settings: { ...TOOLSET_DEFAULTS, ...settings },
	}));
	return questions.map((text) => ({
		text,
		systemPrompt: '',
		history: [],
		toolsets,
		dateNote: dateNote(Date.now(), 'UTC'),
		files: [],
		agent: { ...AGENT, api, ...agent },
		...input,
	}));
}

/** Drives the loop as the node does, with the run serialised between any two passes. Its items are a rule's. */
export async function loopWith({ model, host: ownHost, ...setup }) {
	const board = emptyBoard('1');
	const journal = new Journal(memoryKeys(), { counts: {}, isBehind: false });
	const loop = {
		run: await startRun(questionInputs(setup), '1'),
		rows: [],
		files: memoryFiles().of('1'),
		async pass(items = []) {
			loop.run = JSON.parse(JSON.stringify(loop.run));
			const host = {
				executionId: '1',
				limiters: new Limiters({ clock: systemClock }),
				clock: systemClock,
				audit: new AuditLog({ show: (row) => loop.rows.push(row) }),
				board,
				journal,
				files: loop.files,
				hasPendingNodes: true,
				approvalBranch: 'rules',
				model: async () => model,
				source: async (_question, node) => setup.sources.find(({ name }) => name === node),
				...ownHost,
			};
			const returned = items.map((item) => readReturned(item, loop.run.id, 'Rule'));
			const result = await runPass(loop.run, host, returned);
			if (result.fault) throw result.fault;
			return result.outgoing?.map(({ approval }) => approval);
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
