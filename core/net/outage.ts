import type { Clock } from '../clock';
import { type Fault, toFault } from '../fault';
import { type Throttle, unthrottled } from './limiter/limiter';
import { backoff, isSafeToRepeat, isTransient } from './retry';

const GIVE_UP_AFTER_MS = 70_000;
const LONGEST_RETRY_AFTER_MS = 120_000;
const SHORTEST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 4_000;

export interface OutagePolicy {
	/** The user's limit on retries. With it, no outage is ridden out. */
	cap?: number;
	/** For a request that fails while others get through. */
	retries: number;
	backoffMs: number;
	/** How long an outage is ridden out, if not for the usual time. */
	patienceMs?: number;
	onlyIfNoEffect?: boolean;
	/** Something else to wait for before each attempt. */
	turn?(): Promise<void>;
}

interface Failures {
	count: number;
	/** Those that no other request was sharing. */
	alone: number;
	firstAt: number;
	/** How many attempts, of all requests, had been sent by the first. */
	sentByFirst: number;
}

/** A handshake that times out is a server that is down. Any other timeout may be slow work. */
function suggestsOutage(fault: Fault): boolean {
	return isTransient(fault) || (fault.code === 'timeout' && fault.details.hadNoEffect === true);
}

function pauseAfter({ details }: Fault, earlier: number, { cap, backoffMs }: OutagePolicy): number {
	if (cap !== undefined) return details.retryAfterMs ?? backoff(backoffMs, earlier);
	const firstMs = Math.max(backoffMs, SHORTEST_BACKOFF_MS);
	return Math.max(details.retryAfterMs ?? 0, backoff(firstMs, earlier, LONGEST_BACKOFF_MS));
}

/**
 * Retries the requests to one model account or server, in a pause that they share. Only a success
 * that was sent after a failure shows that the other side is up: an earlier one was already in.
 */
export class Outage {
	private sent = 0;
	private latestThrough = 0;
	private sentByLatestFailure = -1;
	private pausedUntil = 0;
	private hasGivenUp = false;
	/** The requests that are being retried with nothing through since they first failed, oldest first. */
	private readonly stalled = new Set<Failures>();

	constructor(
		private readonly clock: Clock,
		private readonly signal?: AbortSignal,
	) {}

	/** Whether nothing has got through since the latest failure. */
	get isSuspected(): boolean {
		return this.latestThrough <= this.sentByLatestFailure;
	}

	async send<Result>(
		policy: OutagePolicy,
		attempt: () => Promise<Result>,
		throttle: Throttle<Result> = unthrottled,
	): Promise<Result> {
		const counted = async (): Promise<Result> => {
			const number = ++this.sent;
			const result = await attempt();
			this.noteSuccess(number);
			return result;
		};
		const failures: Failures = { count: 0, alone: 0, firstAt: 0, sentByFirst: 0 };
		try {
			for (;;) {
				try {
					return await throttle(counted, () => this.awaitTurn(policy));
				} catch (error) {
					await this.pauseOrThrow(toFault(error), failures, policy);
				}
			}
		} finally {
			this.stalled.delete(failures);
		}
	}

	private async awaitTurn({ turn }: OutagePolicy): Promise<void> {
		do {
			const remainingMs = this.pausedUntil - this.clock.now();
			if (remainingMs > 0) await this.clock.sleep(remainingMs, this.signal);
			await turn?.();
		} while (this.clock.now() < this.pausedUntil);
	}

	private noteSuccess(number: number): void {
		this.latestThrough = Math.max(this.latestThrough, number);
		this.hasGivenUp = false;
		for (const failures of this.stalled)
			if (failures.sentByFirst < number) this.stalled.delete(failures);
	}

	private noteFailure(failures: Failures): void {
		this.sentByLatestFailure = this.sent;
		if (failures.count === 0) {
			failures.firstAt = this.clock.now();
			failures.sentByFirst = this.sent;
			this.stalled.add(failures);
		}
		failures.count++;
		const others = this.stalled.size - Number(this.stalled.has(failures));
		if (others === 0) failures.alone++;
	}

	private async pauseOrThrow(
		fault: Fault,
		failures: Failures,
		policy: OutagePolicy,
	): Promise<void> {
		const { retryAfterMs } = fault.details;
		const ridesOut = policy.cap === undefined;
		const mayPass = ridesOut ? suggestsOutage(fault) : isTransient(fault);
		if (!mayPass || (retryAfterMs ?? 0) > (policy.patienceMs ?? LONGEST_RETRY_AFTER_MS))
			throw fault;
		const pauseMs = pauseAfter(fault, failures.count, policy);
		this.noteFailure(failures);

		const [oldest] = this.stalled;
		const { patienceMs = GIVE_UP_AFTER_MS } = policy;
		if (ridesOut && oldest && this.clock.now() - oldest.firstAt >= patienceMs)
			this.hasGivenUp = true;
		if (ridesOut && this.hasGivenUp) throw fault;

		// One request's trouble holds the others back only if the other side asks for that.
		const isAskedToWait = fault.code === 'rateLimited' || retryAfterMs !== undefined;
		const isStalled = this.stalled.has(failures);
		if (isStalled && (isAskedToWait || (ridesOut && this.stalled.size > 1)))
			this.pausedUntil = Math.max(this.pausedUntil, this.clock.now() + pauseMs);

		const isSpent = ridesOut
			? !isStalled && failures.alone > policy.retries
			: failures.count > (policy.cap ?? 0);
		if (isSpent || !isSafeToRepeat(fault, policy.onlyIfNoEffect)) throw fault;
		await this.clock.sleep(pauseMs, this.signal);
	}
}
