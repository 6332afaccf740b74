import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../../../core/net/retry';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1_000;

/** Tries again, with growing pauses, until an attempt gives something or the deadline has passed. */
export async function tryUntil<Result>(
	deadline: number,
	attempt: () => Promise<Result | undefined>,
): Promise<Result | undefined> {
	for (let tries = 0; Date.now() < deadline; tries++) {
		const result = await attempt();
		if (result !== undefined) return result;
		await sleep(backoff(FIRST_PAUSE_MS, tries, LONGEST_PAUSE_MS));
	}
	return undefined;
}
