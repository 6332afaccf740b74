import { setTimeout } from 'node:timers/promises';
import { cancelledFault } from './fault';

/** Node fires a timer at once if it is set for longer. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Clock {
	now(): number;
	sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
	now: Date.now,
	sleep: (milliseconds, signal) =>
		setTimeout(milliseconds, undefined, { signal }).catch(() => Promise.reject(cancelledFault())),
};

export function isoTime(milliseconds: number): string {
	return new Date(milliseconds).toISOString();
}
