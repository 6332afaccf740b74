import type { Clock } from '../clock';
import { type Fault, type FaultCode, toFault } from '../fault';

const TRANSIENT: FaultCode[] = ['dns', 'refused', 'dropped', 'rateLimited', 'unavailable'];

/** A longer pause would hold a worker for a wait that the workflow can do better. */
const LONGEST_PAUSE_MS = 60_000;

export interface RetryPolicy {
	retries: number;
	backoffMs: number;
	clock: Clock;
	signal?: AbortSignal;
	/** A call must not run twice, so it is repeated only after a fault that had no effect. */
	onlyIfNoEffect?: boolean;
}

export function isTransient({ code, details }: Fault): boolean {
	return TRANSIENT.includes(code) && !details.isFinal;
}

export function isSafeToRepeat({ details }: Fault, onlyIfNoEffect = false): boolean {
	return !onlyIfNoEffect || details.hadNoEffect === true;
}

export function backoff(firstMs: number, failures: number, longestMs = LONGEST_PAUSE_MS): number {
	return Math.min(firstMs * 2 ** failures, longestMs);
}

function mayRetry(fault: Fault, { onlyIfNoEffect }: RetryPolicy): boolean {
	const { retryAfterMs = 0 } = fault.details;
	return (
		isTransient(fault) && isSafeToRepeat(fault, onlyIfNoEffect) && retryAfterMs <= LONGEST_PAUSE_MS
	);
}

export async function withRetries<Result>(
	policy: RetryPolicy,
	attempt: () => Promise<Result>,
): Promise<Result> {
	for (let failures = 0; ; failures++) {
		try {
			return await attempt();
		} catch (error) {
			const fault = toFault(error);
			if (failures >= policy.retries || !mayRetry(fault, policy)) throw fault;
			const pauseMs = fault.details.retryAfterMs ?? backoff(policy.backoffMs, failures);
			await policy.clock.sleep(pauseMs, policy.signal);
		}
	}
}
