import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../../core/clock';
import type { Board } from '../../core/waiting/board';
import { nextDueAt } from '../../core/waiting/clocks';
import { isOver } from '../../core/waiting/standing';
import type { AnyContext } from '../shared/internals/nodeContext';
import type { SignedLink } from '../shared/internals/signedLinks';
import { wakeLink } from '../shared/review/links';
import { ownAddresses } from '../shared/review/ownAddresses';
import { snapshotReader } from '../shared/review/snapshot';
import { sessions } from '../shared/sessions';

/**
 * n8n arms a timer for each wait that is due within 70 s, and a click does not clear it: it later
 * replays old state, and counts the wait against the workflow's timeout. So n8n is given a later
 * time, which it reaches only if this process has died and its alarm with it.
 */
export const N8N_TIMER_DELAY_MS = 80_000;

/** Lets a vote from just before the deadline resume the execution first. */
const GRACE_MS = 100;
const REQUEST_TIMEOUT_MS = 5_000;
const RETRY_PAUSES_MS = [200, 300, 500, 1_000, 1_000, 2_000, 5_000, 10_000];

const alarms = new Map<string, AbortController>();

/** False if the execution may still be parked. */
async function post(address: string): Promise<boolean> {
	try {
		const response = await fetch(address, {
			method: 'POST',
			redirect: 'error',
			signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
		});
		await response.body?.cancel();
		return response.status === 200 || response.status === 410;
	} catch {
		return false;
	}
}

async function ring(
	at: number,
	link: SignedLink,
	signal: AbortSignal,
	endIfStopped: () => Promise<boolean>,
): Promise<void> {
	const timer = { signal, ref: false };
	while (Date.now() < at + GRACE_MS)
		await sleep(Math.min(at + GRACE_MS - Date.now(), LONGEST_TIMER_MS), undefined, timer);
	for (const pause of RETRY_PAUSES_MS) {
		for (const address of ownAddresses(link)) if (await post(address)) return;
		if (await endIfStopped()) return;
		await sleep(pause, undefined, timer);
	}
}

/** n8n tells no node when a parked execution is stopped. Ending its sessions cancels its tasks. */
function stopCheck(context: AnyContext): () => Promise<boolean> {
	const executionId = context.getExecutionId();
	const read = snapshotReader(context, executionId);
	return async () => {
		const isStopped = await read().then(
			({ phase }) => isOver(phase),
			() => false,
		);
		if (isStopped) await sessions.close(executionId);
		return isStopped;
	};
}

export function clearAlarm(executionId: string): void {
	alarms.get(executionId)?.abort();
	alarms.delete(executionId);
}

/** Wakes the execution at its next deadline, reminder or poll, by a request to its own link. */
export function setAlarm(context: AnyContext, board: Board): void {
	const executionId = context.getExecutionId();
	clearAlarm(executionId);
	const alarm = new AbortController();
	alarms.set(executionId, alarm);
	const forget = (): void => {
		if (alarms.get(executionId) === alarm) alarms.delete(executionId);
	};
	const link = wakeLink(context, board.parkId);
	ring(nextDueAt(board), link, alarm.signal, stopCheck(context)).then(forget, forget);
}
