import { BUSY, isLocked, setLock, showProblem } from './bar';
import { pause, setText } from './dom';
import { ask } from './link';

const TICK_MS = 250;
const RECHECK_MS = 2_000;
const SOON_SECONDS = 10;

function timeLeft(seconds: number): string {
	if (seconds < 120) return `${seconds} s left`;
	return seconds < 7200
		? `${Math.floor(seconds / 60)} min left`
		: `${Math.floor(seconds / 3600)} h left`;
}

function say(text: string): void {
	if (!isLocked('sending')) setText('#countdown', text);
}

function close(): void {
	showProblem('');
	setLock('expired', true);
}

export async function countDown(timer: HTMLElement): Promise<void> {
	let deadline = Date.now() + Number(timer.dataset.remaining);
	while (timer.isConnected) {
		const seconds = Math.floor((deadline - Date.now()) / 1000);
		timer.classList.toggle('soon', seconds <= SOON_SECONDS);
		if (seconds >= 0) {
			say(timeLeft(seconds));
			await pause(TICK_MS);
			continue;
		}
		// The clock may have stood still meanwhile, which only n8n knows.
		if (timer.textContent?.endsWith('left')) say('Checking whether time is up…');
		const { kind, status, reply } = await ask(location.href);
		if (reply.remainingMs !== undefined) {
			deadline = Date.now() + reply.remainingMs;
		} else if (kind === 'busy' || kind === 'failed' || status === 400) {
			say(kind === 'busy' ? BUSY : 'n8n cannot be reached, and time may be up.');
			await pause(RECHECK_MS);
		} else {
			say(reply.message ?? 'This request no longer waits: it has expired, or was decided.');
			if (!isLocked('sending')) return close();
			await pause(RECHECK_MS);
		}
	}
}
