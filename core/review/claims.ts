/** Far longer than any request that read the execution before the decision can still be running. */
const KEPT_MS = 10 * 60_000;

/**
 * The rounds that this process has taken a decision for. n8n resumes an execution by its status
 * alone, so without a claim a second click could resume old state and run a call again.
 */
export class Claims {
	private readonly claimedAt = new Map<string, number>();

	has(round: string): boolean {
		return this.claimedAt.has(round);
	}

	add(round: string, now: number): void {
		for (const [old, time] of this.claimedAt) {
			if (now - time < KEPT_MS) break;
			this.claimedAt.delete(old);
		}
		this.claimedAt.set(round, now);
	}

	release(round: string): void {
		this.claimedAt.delete(round);
	}
}
