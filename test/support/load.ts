import pLimit from 'p-limit';
import { Pacer } from '../../core/models/pacer';
import { Limiters } from '../../core/net/limiter/limiters';
import { Outage } from '../../core/net/outage';
import { statusFault } from '../../core/net/statusFault';
import { fakeClock } from './fakeClock';

export const refusal = (status, waitMs) => statusFault('It', status, '', waitMs);

/** Numbers between 0 and 1 that are the same in every run. */
function seeded(seed) {
	return () => (seed = (seed * 48_271 + 11) % 2_147_483_647) / 2_147_483_647;
}

/** Of `ms`, a third are off by more than the factor e to the `spread`. */
export const scattered = (ms, spread, random) =>
	ms * Math.exp(spread * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random()));

/**
 * A batch on the fake clock, with a limiter or, given `fixed`, with that many questions at a time and none.
 * `provider` makes a function that answers a request with its time in ms, a fault, or `{ms, allowance}`.
 */
export async function batch(provider, options = {}) {
	const { questions = 100, turns = 3, fixed, cap, retries, levels = {}, seed = 1 } = options;
	const { timeoutMs = 300_000, onlyIfNoEffect, isPlainRead, requestsPerMinute } = options;
	const clock = fakeClock();
	const answer = provider();
	const random = seeded(seed * 7_919_777);
	const seen = { failed: 0, refused: 0, peak: 0, longestMs: 0, levels };
	let underWay = 0;
	async function attempt(turn) {
		const given = answer({ load: underWay + 1, now: clock.now(), turn, random });
		if (given instanceof Error) {
			seen.refused++;
			await clock.sleep(5);
			throw given;
		}
		const ms = given.ms ?? given;
		seen.peak = Math.max(seen.peak, ++underWay);
		seen.longestMs = Math.max(seen.longestMs, ms);
		await clock.sleep(ms);
		underWay--;
		return given.allowance;
	}
	const limiters = new Limiters({ clock, cap }, levels);
	const outage = new Outage(clock);
	const pacer = new Pacer(clock, requestsPerMinute);
	const policy = {
		cap: retries,
		retries: 4,
		backoffMs: 500,
		onlyIfNoEffect,
		turn: () => pacer.turn(),
	};
	const sending = {
		timeoutMs,
		onlyIfNoEffect,
		isPlainRead,
		hasRetryCap: retries !== undefined,
		allowanceAfter: (left) => left,
	};
	const throttle = fixed ? undefined : limiters.of('it').throttle(sending);
	async function ask() {
		try {
			for (let turn = 0; turn < turns; turn++)
				await outage.send(policy, () => attempt(turn), throttle);
		} catch {
			seen.failed++;
		}
	}
	const all = Array.from({ length: questions });
	await clock.run(fixed ? pLimit(fixed).map(all, ask) : limiters.runAll(all, ask));
	return { ...seen, ms: clock.now() };
}

/** The time of the quickest fixed setting that fails no question. */
export async function bestFixedMs(provider, settings, options) {
	const runs = [];
	for (const fixed of settings) runs.push(await batch(provider, { ...options, fixed }));
	return Math.min(...runs.filter(({ failed }) => failed === 0).map(({ ms }) => ms));
}

export const takesOnly =
	(most, fault = refusal(429), ms = 100) =>
	() =>
	({ load }) =>
		load > most ? fault : ms;

/** Past its capacity, replies take longer. With a power above 1, less gets done in all. */
export const slowsDown =
	(capacity, power, spread = 0) =>
	() =>
	({ load, random }) =>
		scattered(100, spread, random) * Math.max(1, load / capacity) ** power;

/** Works on so many at a time, and keeps the others waiting. */
export const queues = (workers, ms) => () => {
	const freeAt = Array(workers).fill(0);
	return ({ now }) => {
		freeAt.sort((a, b) => a - b);
		freeAt[0] = Math.max(freeAt[0], now) + ms;
		return freeAt[0] - now;
	};
};

/** An allowance of requests that fills up evenly, as Anthropic's does. */
export const allowsPerMinute =
	(limit, ms, tells = true) =>
	() => {
		let left = limit;
		let filledAt = 0;
		return ({ now }) => {
			left = Math.min(limit, left + ((now - filledAt) * limit) / 60_000);
			filledAt = now;
			if (left < 1) return refusal(429, Math.ceil(((1 - left) * 60) / limit) * 1000);
			left--;
			return { ms, allowance: tells ? Math.floor(left) : undefined };
		};
	};
