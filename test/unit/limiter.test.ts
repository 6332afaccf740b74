import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { systemClock } from '../../core/clock';
import { allowanceIn } from '../../core/models/allowance';
import { usageFrom } from '../../core/models/usage';
import { Limiters } from '../../core/net/limiter/limiters';
import { newBudget } from '../../core/run/budget';
import { sendJson } from '../../scripts/standIns/http';
import { startScriptedModel } from '../../scripts/standIns/models/scriptedModel';
import { clientAt, loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import {
	allowsPerMinute,
	batch,
	bestFixedMs,
	queues,
	refusal,
	scattered,
	slowsDown,
	takesOnly,
} from '../support/load';
import { mcpServer } from '../support/servers';
import { plannedModel } from '../support/simulation';

const steady = () => () => 100;

describe('no question fails, and the run is within 20% of the best fixed setting', () => {
	test.each([
		['takes 1 at a time', takesOnly(1), [1, 2], 100],
		['takes 5 at a time', takesOnly(5), [5, 6, 16], 100],
		['takes 5, and asks for a second of rest', takesOnly(5, refusal(429, 1_000)), [5, 6], 100],
		['takes 40 at a time', takesOnly(40), [40], 100],
		['queues for 8 workers', queues(8, 100), [8, 16, 100], 100],
		['jams past 4', slowsDown(4, 2), [3, 4, 5], 200],
		['jams past 8', slowsDown(8, 2), [7, 8, 9], 100],
		['jams past 24', slowsDown(24, 2), [20, 24, 25], 400],
		['jams past 8, and varies', slowsDown(8, 2, 0.3), [7, 8, 9], 200],
		['varies widely', slowsDown(Infinity, 1, 1), [128], 400],
		[
			'is slow for one request in five',
			() =>
				({ random }) =>
					random() < 0.2 ? 2_000 : 100,
			[128],
			100,
		],
		[
			'writes long answers',
			() =>
				({ turn, random }) =>
					scattered([100, 200, 1_500][turn], 0.2, random),
			[128],
			400,
		],
		[
			'refuses one request in twenty at any load',
			() =>
				({ random }) =>
					random() < 0.05 ? refusal(429) : 2_000,
			[128],
			400,
		],
		['allows 50 a minute, and says so', allowsPerMinute(50, 2_000), [2, 16], 100],
		['allows 50 a minute', allowsPerMinute(50, 2_000, false), [2, 16], 100],
	])('with one that %s', async (_name, provider, settings, questions) => {
		const { failed, ms } = await batch(provider, { questions });
		expect(failed).toBe(0);
		expect(ms / (await bestFixedMs(provider, settings, { questions }))).toBeLessThanOrEqual(1.2);
	});
});

test('300 replies of 100 ms take six rounds, and never more than 128 overlap', async () => {
	expect((await batch(steady)).ms).toBeLessThanOrEqual(600);
	expect((await batch(steady, { questions: 500 })).peak).toBe(128);
});

test('the headers keep a run from being refused at all', async () => {
	expect((await batch(allowsPerMinute(50, 2_000))).refused).toBe(0);
});

test.each([
	['a limit', takesOnly(5), { refused: 8, ms: 1_300 }],
	['a quick provider', steady, { refused: 0, ms: 300 }],
])('the level of %s is remembered', async (_name, provider, most) => {
	const levels = JSON.parse(JSON.stringify((await batch(provider)).levels));
	const { refused, ms } = await batch(provider, { levels, questions: most.refused ? 20 : 100 });
	expect(refused).toBeLessThanOrEqual(most.refused);
	expect(ms).toBeLessThanOrEqual(most.ms);
});

test('the level rises again once a limit is gone', async () => {
	const lifted =
		() =>
		({ load, now }) =>
			now < 1_000 && load > 5 ? refusal(429) : 100;
	expect((await batch(lifted, { questions: 1_000 })).peak).toBe(128);
});

test.each([4, 200])('a Concurrency of %i is reached at once, and never passed', async (cap) => {
	expect(await batch(steady, { cap, questions: 400 })).toMatchObject({
		peak: cap,
		ms: 120_000 / cap,
	});
});

test('under a Concurrency that is too high, no question fails', async () => {
	expect((await batch(takesOnly(5), { cap: 50 })).failed).toBe(0);
});

test('a cap on retries is neither passed nor spent on finding a level', async () => {
	expect(await batch(takesOnly(16), { retries: 0 })).toMatchObject({ failed: 0, peak: 16 });
	expect(await batch(takesOnly(5), { retries: 0, questions: 16, turns: 1 })).toMatchObject({
		failed: 11,
		refused: 11,
	});
});

test('a slow queue is not filled until its requests time out', async () => {
	expect((await batch(queues(1, 15_000))).longestMs).toBeLessThan(300_000);
	expect((await batch(queues(4, 20_000))).longestMs).toBeLessThan(300_000);
});

test('Requests per Minute still spaces the requests', async () => {
	expect((await batch(steady, { requestsPerMinute: 600 })).ms).toBe(30_000);
});

test.each([429, 500])(
	'a minute of %is is ridden out, and a longer time is given up',
	async (status) => {
		const downUntil =
			(end) =>
			() =>
			({ now }) =>
				now >= 250 && now < end ? refusal(status) : 100;
		const { failed, ms } = await batch(downUntil(60_000));
		expect([failed, ms < 67_000]).toEqual([0, true]);
		expect((await batch(downUntil(Infinity))).ms).toBeLessThan(80_000);
	},
);

test('a Retry-After holds the requests that wait for room, too', async () => {
	const times = [];
	const once =
		() =>
		({ now }) =>
			times.push(now) === 1 ? refusal(429, 30_000) : 100;
	await batch(once, { cap: 4 });
	expect(times.filter((at) => at > 0 && at < 30_000)).toEqual([]);
});

test.each([
	['reads', true],
	['calls that cannot be sent again', false],
])('a server that answers 503 when it is crowded costs no %s', async (_name, isPlainRead) => {
	const work = { questions: 500, turns: 1, onlyIfNoEffect: true, isPlainRead };
	expect((await batch(takesOnly(20, refusal(503)), work)).failed).toBe(0);
});

/** Counts how many of its calls overlap. */
function gauge(ms) {
	let underWay = 0;
	const pass = async () => {
		pass.peak = Math.max(pass.peak, ++underWay);
		await setTimeout(ms);
		underWay--;
	};
	return Object.assign(pass, { peak: 0 });
}

describe('in a run whose level has grown', () => {
	async function peaks({ readOnlyHint = true, budget = null, input } = {}) {
		const [asking, calling] = [gauge(5), gauge(20)];
		const inner = memorySource('Desk', [
			{ name: 'work', inputSchema: { type: 'object' }, annotations: { readOnlyHint } },
		]);
		const limiters = new Limiters({ clock: systemClock });
		for (const name of 'abcd') limiters.of(name);
		const loop = await loopWith({
			model: { reply: async (...args) => (await asking(), plannedModel.reply(...args)) },
			sources: [{ ...inner, call: async (...args) => (await calling(), inner.call(...args)) }],
			questions: Array(64).fill(JSON.stringify({ turns: [[['work', {}]]] })),
			settings: { approval: 'never' },
			host: { limiters, readFile: async () => '' },
			input,
		});
		loop.run.budget = budget;
		await loop.pass();
		expect(inner.calls).toHaveLength(64);
		return { model: asking.peak, calls: calling.peak };
	}

	test('reads overlap freely, and writes no more than 16', async () => {
		expect((await peaks()).calls).toBeGreaterThan(16);
		expect(await peaks({ readOnlyHint: false })).toEqual({ model: 64, calls: 16 });
	});

	test('a budget or a file keeps the requests under way to 16', async () => {
		expect((await peaks({ budget: newBudget(undefined, 1e6) })).model).toBe(16);
		const files = [{ key: 'data', fileName: 'a.png', mimeType: 'image/png' }];
		expect((await peaks({ input: { files } })).model).toBe(16);
	});
});

test('a server that takes 5 calls at a time gets each of 100 once', async () => {
	let underWay = 0;
	const server = await mcpServer({
		tools: [{ name: 'look', inputSchema: { type: 'object' }, run: () => 'seen' }],
		async intercept({ method }, response) {
			if (method !== 'tools/call') return false;
			if (underWay >= 5) return (sendJson(response, 429, {}), true);
			underWay++;
			await setTimeout(20);
			underWay--;
		},
	});
	const client = clientAt(server.url, { retries: undefined });
	const limiters = new Limiters({ clock: systemClock });
	client.limitBy(limiters);
	const [tool] = (await client.listTools()).tools;
	await limiters.runAll(Array(100).fill(0), () => client.callTool(tool, {}));
	await client.close();
	expect(server.calls).toHaveLength(100);
});

describe('rate-limit headers', () => {
	const usage = usageFrom({ inputTokens: 10_000, cachedInputTokens: 9_000, outputTokens: 100 });
	const openai = (what, limit, left) => ({
		[`x-ratelimit-limit-${what}`]: limit,
		[`x-ratelimit-remaining-${what}`]: left,
	});
	const anthropic = (what, limit, left) => ({
		[`anthropic-ratelimit-${what}-limit`]: limit,
		[`anthropic-ratelimit-${what}-remaining`]: left,
	});

	test.each([
		[{}, Infinity],
		[openai('requests', '60', '7'), 7],
		[{ ...openai('requests', '60', '7'), ...openai('tokens', '30000', '3300') }, 3],
		[openai('tokens', '-1', '-1'), Infinity],
		[openai('tokens', '0', '0'), Infinity],
		[anthropic('requests', '50', '0'), 0],
		[anthropic('input-tokens', '30000', '4000'), 4],
		[anthropic('output-tokens', '8000', '2000'), 20],
	])('%j leave room for %d', (headers, room) => {
		expect(allowanceIn(new Headers(headers), usage)).toBe(room);
	});

	test('never give less than nothing, whatever they hold', () => {
		const value = fc.oneof(fc.string(), fc.double().map(String));
		const isSound = (limit, left) =>
			allowanceIn(new Headers(openai('tokens', limit, left)), usage) >= 0;
		fc.assert(fc.property(value, value, isSound), SEEDED);
	});

	test.each([
		['openaiChat', openai],
		['openaiResponses', openai],
		['anthropic', anthropic],
	])('reach the limiter through %s', async (api, headersFor) => {
		const asking = gauge(20);
		const provider = await startScriptedModel(async (_conversation, response) => {
			response.setHeaders(new Headers(headersFor('requests', '50', '3')));
			await asking();
			return { text: 'Hello' };
		});
		const limiters = new Limiters({ clock: systemClock });
		const model = modelAt(api, provider.through(api).baseUrl, { limiters });
		const ask = () =>
			model.reply(
				{ model: 'a-model' },
				{ system: 'Be brief', messages: [{ role: 'user', text: 'Hi' }], tools: [] },
			);
		await ask();
		await Promise.all(Array.from({ length: 12 }, ask));
		await provider.close();
		expect(asking.peak).toBe(3);
	});
});
