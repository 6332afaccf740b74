import type { Clock } from '../clock';

/** Spaces the model requests of a whole run, so that a 429 slows every question and not just one. */
export class Pacer {
	private pausedUntil = 0;

	constructor(
		private readonly clock: Clock,
		private readonly requestsPerMinute = Infinity,
		/** Part of the run's state, so that the spacing holds across waits. */
		private readonly schedule = { nextRequestAt: 0 },
	) {}

	pause(milliseconds: number): void {
		this.pausedUntil = Math.max(this.pausedUntil, this.clock.now() + milliseconds);
	}

	async turn(signal?: AbortSignal): Promise<void> {
		do {
			const now = this.clock.now();
			const startAt = Math.max(now, this.pausedUntil, this.schedule.nextRequestAt);
			this.schedule.nextRequestAt = startAt + 60_000 / this.requestsPerMinute;
			if (startAt > now) await this.clock.sleep(startAt - now, signal);
		} while (this.clock.now() < this.pausedUntil);
	}
}
