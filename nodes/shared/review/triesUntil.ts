import { setTimeout as sleep } from 'node:timers/promises';
import { backoff } from '../../../core/net/retry';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1_000;

/** Gives a loop its turns until the deadline, with a growing pause after each. */
export async function* triesUntil(deadline: number): AsyncGenerator<void> {
	for (let tries = 0; Date.now() < deadline; tries++) {
		yield;
		await sleep(backoff(FIRST_PAUSE_MS, tries, LONGEST_PAUSE_MS));
	}
}
