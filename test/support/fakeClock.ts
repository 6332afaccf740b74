import { setImmediate } from 'node:timers/promises';
import { cancelledFault } from '../../core/fault';

/** A clock that jumps to the next timer whenever everything is asleep. */
export function fakeClock() {
	let time = 0;
	const timers = [];
	return {
		now: () => time,
		sleep: (milliseconds, signal) =>
			new Promise((resolve, reject) => {
				if (signal?.aborted) reject(cancelledFault());
				signal?.addEventListener('abort', () => reject(cancelledFault()));
				timers.push({ at: time + milliseconds, resolve });
			}),
		/** Lets time pass until the work has settled. */
		async run(work) {
			let isSettled = false;
			void Promise.allSettled([work]).then(() => (isSettled = true));
			for (await setImmediate(); !isSettled; await setImmediate()) {
				const next = timers.sort((a, b) => a.at - b.at).shift();
				time = next.at;
				next.resolve();
			}
			return work;
		},
	};
}
