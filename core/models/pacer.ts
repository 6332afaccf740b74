import type { Clock } from '../clock';

/** Spaces the model requests of a whole run. */
export class Pacer {
	/** When the run's last request before this pass was sent. */
	readonly earlierRequestAt: number;

	constructor(
		private readonly clock: Clock,
		private readonly requestsPerMinute = Infinity,
		/** Part of the run's state, so that the spacing holds across waits. */
		private readonly schedule = { nextRequestAt: 0 },
	) {
		this.earlierRequestAt = schedule.nextRequestAt - this.spacingMs;
	}

	private get spacingMs(): number {
		return 60_000 / this.requestsPerMinute;
	}

	async turn(signal?: AbortSignal): Promise<void> {
		const now = this.clock.now();
		const startAt = Math.max(now, this.schedule.nextRequestAt);
		this.schedule.nextRequestAt = startAt + this.spacingMs;
		if (startAt > now) await this.clock.sleep(startAt - now, signal);
	}
}
