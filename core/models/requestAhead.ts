import type { Clock } from '../clock';

/** By then a provider has read the prompt, even if its reply is still to come. */
export const LONGEST_HOLD_MS = 5_000;
/** The shortest time for which a provider keeps an entry after its last use. */
const LIFETIME_MS = 5 * 60_000;

type Entry =
	{ state: 'beingWritten'; ended: AbortController } | { state: 'readable'; usedAt: number };

/**
 * Requests that are sent together each pay to write the prefix that they share. So the first goes
 * ahead, and the others follow once its reply has begun. If it fails, the next takes its place.
 */
export class RequestAhead {
	private readonly entries = new Map<string, Entry>();

	constructor(private readonly clock: Clock) {}

	/** `request` is given `onBegun` only if it goes ahead. `usedAt` is when an earlier pass sent the prefixes. */
	async send<Result>(
		prefixes: string[],
		request: (onBegun?: () => void) => Promise<Result>,
		usedAt?: number,
	): Promise<Result> {
		const holdUntil = this.clock.now() + LONGEST_HOLD_MS;
		const own = new Map<string, Entry>();
		for (const prefix of prefixes) {
			if (usedAt !== undefined && !this.entries.has(prefix))
				this.entries.set(prefix, { state: 'readable', usedAt });
			while (this.entries.get(prefix)?.state === 'beingWritten') await this.hold(prefix, holdUntil);
			const entry = this.entries.get(prefix);
			if (entry?.state === 'readable' && this.clock.now() - entry.usedAt < LIFETIME_MS) {
				entry.usedAt = this.clock.now();
			} else {
				const written: Entry = { state: 'beingWritten', ended: new AbortController() };
				this.entries.set(prefix, written);
				own.set(prefix, written);
			}
		}
		if (own.size === 0) return request();
		const endAll = (outcome: 'written' | 'failed'): void =>
			own.forEach((entry, prefix) => this.end(prefix, entry, outcome));
		try {
			const result = await request(() => endAll('written'));
			endAll('written');
			return result;
		} finally {
			endAll('failed');
		}
	}

	/** A stopped execution needs no watching here: it fails the request that went ahead. */
	private async hold(prefix: string, until: number): Promise<void> {
		const entry = this.entries.get(prefix);
		if (entry?.state !== 'beingWritten') return;
		// A signal for each, since Node warns of more than ten listeners on one.
		const ended = AbortSignal.any([entry.ended.signal]);
		await this.clock.sleep(Math.max(0, until - this.clock.now()), ended).catch(() => {});
		this.end(prefix, entry, 'written');
	}

	/** Only the first outcome counts. */
	private end(prefix: string, entry: Entry, outcome: 'written' | 'failed'): void {
		if (entry.state !== 'beingWritten' || entry.ended.signal.aborted) return;
		if (outcome === 'failed') this.entries.delete(prefix);
		else this.entries.set(prefix, { state: 'readable', usedAt: this.clock.now() });
		entry.ended.abort();
	}
}
