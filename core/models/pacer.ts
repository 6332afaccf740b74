import type { Clock } from '../clock';

/** Spaces the model requests of a whole run. */
export class Pacer {
	constructor(
		private readonly clock: Clock,
		private readonly requestsPerMinute = Infinity,
		/** Part of the run's state, so that the spacing holds across waits. */
		private readonly schedule = { nextRequestAt: 0 },
	) {}

	async turn(signal?: AbortSignal): Promise<void> {
		const now = this.clock.now();
		const startAt = Math.max(now, this.schedule.nextRequestAt);
		this.schedule.nextRequestAt = startAt + 60_000 / this.requestsPerMinute;
		if (startAt > now) await this.clock.sleep(startAt - now, signal);
	}
}
