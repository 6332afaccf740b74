import type { Clock } from '../clock';
import { type Fault, type FaultCode, toFault } from '../fault';

const TRANSIENT: FaultCode[] = ['dns', 'refused', 'dropped', 'rateLimited', 'unavailable'];

/** A longer pause would hold a worker for a wait that the workflow can do better. */
export const LONGEST_PAUSE_MS = 60_000;

export interface RetryPolicy {
	retries: number;
	backoffMs: number;
	clock: Clock;
	signal?: AbortSignal;
	/** A call must not run twice, so it is repeated only after a fault that had no effect. */
	onlyIfNoEffect?: boolean;
}

function mayRetry(fault: Fault, { onlyIfNoEffect }: RetryPolicy): boolean {
	const { hadNoEffect, retryAfterMs = 0 } = fault.details;
	if (onlyIfNoEffect && !hadNoEffect) return false;
	return TRANSIENT.includes(fault.code) && retryAfterMs <= LONGEST_PAUSE_MS;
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
			const backoff = Math.min(policy.backoffMs * 2 ** failures, LONGEST_PAUSE_MS);
			await policy.clock.sleep(fault.details.retryAfterMs ?? backoff, policy.signal);
		}
	}
}
