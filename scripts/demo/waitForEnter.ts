import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';

const TYPED_AHEAD_MS = 200;

/** Returns at once when there is no terminal, since nobody could press a key. */
export async function waitForEnter(prompt: string): Promise<void> {
	if (!process.stdin.isTTY) return;
	// Without readline's own key handling, Ctrl-C stays a signal.
	const lines = createInterface({ input: process.stdin, terminal: false });
	const closed = new Promise((resolve) => lines.once('close', resolve));
	// An Enter that was pressed during the install does not say that anybody is still there.
	await setTimeout(TYPED_AHEAD_MS);
	console.log(prompt);
	await Promise.race([closed, new Promise((resolve) => lines.once('line', resolve))]);
	lines.close();
}
