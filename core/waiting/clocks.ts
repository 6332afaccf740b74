import { randomId } from '../randomId';
import { type Board, postedEntries } from './board';

/** Guarantee 6: nobody can vote while the execution runs, so that time does not count. Returns the time at which the clocks stand. */
export function stopClocks(board: Board, now: number): number {
	if (board.busySince === null) {
		board.busySince = now;
		board.parkId = randomId();
	}
	return board.busySince;
}

export function startClocks(board: Board, now: number): void {
	const busyMs = now - (board.busySince ?? now);
	board.busySince = null;
	for (const { asking } of postedEntries(board)) {
		if (!asking) continue;
		asking.expiresAt += busyMs;
		if (asking.remindAt !== null) asking.remindAt += busyMs;
	}
}

/** Moves the stopped clocks' time, and every deadline with it, up to the present. */
export function catchUpClocks(board: Board, now: number): number {
	startClocks(board, now);
	return stopClocks(board, now);
}

/** The next deadline, reminder or poll. Infinity if nothing is being waited for. */
export function nextDueAt(board: Board): number {
	return postedEntries(board).reduce(
		(soonest, { asking }) =>
			Math.min(soonest, asking?.expiresAt ?? Infinity, asking?.remindAt ?? Infinity),
		board.poll?.dueAt ?? Infinity,
	);
}
