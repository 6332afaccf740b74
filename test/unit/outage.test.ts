import pLimit from 'p-limit';
import { Fault } from '../../core/fault';
import { sharedCatalog } from '../../core/mcp/sharedCatalog';
import { Outage } from '../../core/net/outage';
import { statusFault } from '../../core/net/statusFault';
import { fakeClock } from '../support/fakeClock';

const refusal = (status, waitMs) => statusFault('It', status, '', waitMs);
const downBetween = (from, to) => (_request, now) => now >= from && now < to && refusal(500);

/** Sends requests 16 at a time. A fault comes after 10 ms, and a success after `workMs`. */
async function batch(count, faultFor, { workMs = 100, stopAt, ...policy } = {}) {
	const clock = fakeClock();
	const stop = new AbortController();
	if (stopAt) void clock.sleep(stopAt).then(() => stop.abort());
	const outage = new Outage(clock, stop.signal);
	const attempts = [];
	const failed = [];
	let lastSuccessAt;
	const send = (request) =>
		outage
			.send({ retries: 4, backoffMs: 500, ...policy }, async () => {
				attempts.push({ request, at: clock.now() });
				const fault = faultFor(request, clock.now());
				await clock.sleep(fault ? 10 : workMs);
				if (fault) throw fault;
				lastSuccessAt = clock.now();
			})
			.catch(({ code }) => failed.push({ request, code }));
	await clock.run(pLimit(16).map(Array(count).keys(), send));
	const timesOf = (request) =>
		attempts.filter((each) => each.request === request).map(({ at }) => at);
	return { attempts, failed, timesOf, lastSuccessAt, endedAt: clock.now() };
}

test.each([1, 200])('%i requests ride out a minute, and go on within seconds', async (count) => {
	const { failed, endedAt, attempts } = await batch(count, downBetween(0, 60_000));
	expect(failed).toEqual([]);
	expect(endedAt).toBeLessThan(67_000);
	expect(attempts.length).toBeLessThan(count + 16 * 20);
});

test('a slow success from before the outage does not count as getting through', async () => {
	const isDown = (request, now) => request > 7 && now < 60_000 && refusal(500);
	expect((await batch(16, isDown, { workMs: 5_000 })).failed).toEqual([]);
});

test('each of two outages gets its own minute', async () => {
	const isDown = (_request, now) => now % 70_000 < 55_000 && refusal(500);
	expect((await batch(500, isDown, { workMs: 1_000 })).failed).toEqual([]);
});

test('a longer outage is given up once, and the rest fail at their first attempt', async () => {
	const { failed, endedAt, timesOf } = await batch(200, downBetween(0, Infinity));
	expect([failed.length, timesOf(199).length]).toEqual([200, 1]);
	expect(endedAt).toBeLessThan(80_000);
});

test('requests that still get through after it was given up are not lost', async () => {
	const { failed } = await batch(200, (request) => request < 16 && refusal(500));
	expect(failed).toHaveLength(16);
});

test.each([
	['a 500', refusal(500), 0],
	['a 429', refusal(429, 5_000), 5_010],
])('one request that always gets %s has its few retries', async (_name, fault, heldMs) => {
	const { failed, timesOf, lastSuccessAt } = await batch(200, (request) => request === 3 && fault);
	expect([failed.length, timesOf(3).length]).toEqual([1, 5]);
	expect(lastSuccessAt).toBeLessThanOrEqual(1_400 + 2 * heldMs);
});

test('several such requests do not pass for an outage', async () => {
	const { failed, endedAt } = await batch(200, (request) => request % 50 === 3 && refusal(500));
	expect(failed).toHaveLength(4);
	expect(endedAt).toBeLessThan(20_000);
});

test.each([61_000, 120_000])('a Retry-After of %i ms holds every request', async (waitMs) => {
	const isLimited = (request, now) => request === 0 && now === 0 && refusal(429, waitMs);
	const { failed, attempts } = await batch(50, isLimited);
	expect(failed).toEqual([]);
	expect(attempts.filter(({ at }) => at > 0 && at < waitMs)).toEqual([]);
});

test('a longer Retry-After fails at once', async () => {
	expect((await batch(1, () => refusal(429, 121_000))).endedAt).toBe(10);
});

test('neither Retry-After: 0 nor a backoff of 0 makes a busy loop', async () => {
	const { attempts } = await batch(1, () => refusal(503, 0), { backoffMs: 0 });
	expect(attempts.length).toBeLessThan(30);
});

test.each([0, 2])('a cap of %i retries holds in an outage', async (cap) => {
	const { attempts } = await batch(50, downBetween(0, Infinity), { cap });
	expect(attempts).toHaveLength(50 * (cap + 1));
});

test.each([
	[refusal(503), 1],
	[new Fault('dropped', '', ''), 1],
	[new Fault('timeout', '', ''), 1],
	[refusal(400), 1],
	[refusal(429), 2],
	[new Fault('refused', '', '', { hadNoEffect: true }), 2],
	[new Fault('timeout', '', '', { hadNoEffect: true }), 2],
])('a call is sent again only if it had no effect and may pass: %#', async (fault, times) => {
	const { attempts } = await batch(1, (_request, now) => now === 0 && fault, {
		onlyIfNoEffect: true,
	});
	expect(attempts).toHaveLength(times);
});

test('stopping the execution ends the pause', async () => {
	const { failed, endedAt } = await batch(50, () => refusal(429, 100_000), { stopAt: 1_000 });
	expect(new Set(failed.map(({ code }) => code))).toEqual(new Set(['cancelled']));
	expect(endedAt).toBe(1_000);
});

test.each([
	['refused', 0],
	['timeout', 5_000],
])('a tool list that failed as %s is asked for again after %i ms', async (code, keptMs) => {
	const clock = fakeClock();
	let lists = 0;
	const catalog = sharedCatalog(async () => {
		if (++lists === 1) throw new Fault(code, 'Down', '');
		return 'tools';
	}, clock);
	await expect(catalog()).rejects.toThrow('Down');
	if (keptMs > 0) await expect(catalog()).rejects.toThrow('Down');
	await clock.run(clock.sleep(keptMs));
	expect([await catalog(), await catalog(), lists]).toEqual(['tools', 'tools', 2]);
});
