import pLimit, { type LimitFunction } from 'p-limit';
import { digest } from '../../json';
import { DEFAULTS } from '../../limits';
import { memo } from '../../memo';
import { type Level, newLevel } from './level';
import { Limiter, type LimiterOptions } from './limiter';

/** The limiters of one run of a node: one for each model and server. */
export class Limiters {
	/** Runs a task that writes. However far the levels grow, no more of these overlap. */
	readonly asWriter: LimitFunction;
	private readonly limiters = new Map<string, Limiter>();
	private readonly listeners = new Set<() => void>();

	constructor(
		private readonly options: Omit<LimiterOptions, 'onChange'>,
		/** Part of the run's state, so that the levels hold across waits. */
		private readonly levels: Record<string, Level> = {},
	) {
		this.asWriter = pLimit(options.cap ?? DEFAULTS.concurrency);
	}

	of(destination: unknown): Limiter {
		// An address may hold a secret, and the key is stored.
		const key = digest(destination);
		return memo(this.limiters, key, () => {
			this.levels[key] ??= newLevel(this.options.cap ?? DEFAULTS.concurrency);
			const onChange = (): void => this.listeners.forEach((listener) => listener());
			// A stored level may have room for more tasks at once.
			queueMicrotask(onChange);
			return new Limiter(this.levels[key], { ...this.options, onChange });
		});
	}

	/** Enough tasks to fill every limiter. More would only hold their requests in memory. */
	private get width(): number {
		const room = this.limiters.values().reduce((total, limiter) => total + limiter.room, 0);
		const found = Math.min(Math.max(room, DEFAULTS.concurrency), DEFAULTS.mostConcurrency);
		return this.options.cap ?? found;
	}

	/** Starts the tasks in order, as fast as the limiters take their requests. */
	async runAll<Task>(
		tasks: Task[],
		run: (task: Task) => Promise<void>,
		most = Infinity,
	): Promise<void> {
		const { promise, resolve, reject } = Promise.withResolvers<void>();
		let started = 0;
		let ended = 0;
		const startMore = (): void => {
			if (ended === tasks.length) resolve();
			while (started < tasks.length && started - ended < Math.min(most, this.width))
				run(tasks[started++]).then(() => {
					ended++;
					startMore();
				}, reject);
		};
		this.listeners.add(startMore);
		startMore();
		await promise.finally(() => this.listeners.delete(startMore));
	}
}
