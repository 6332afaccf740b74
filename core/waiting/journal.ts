import pLimit from 'p-limit';
import { z } from 'zod';

/** Keys that outlive the execution's snapshot, and are shared with its retries. */
export interface KeyStore {
	has(key: string): Promise<boolean>;
	/** False if the key was there already. Of two processes that add a key, one gets true. */
	add(key: string): Promise<boolean>;
	remove(key: string): Promise<void>;
}

/** The part of the journal that is in the snapshot: what this state knows to have happened. */
export const journalState = z.object({
	/** For each subject, how many of its keys are accounted for. */
	counts: z.record(z.string(), z.number()),
	/** The store may hold keys that this state knows nothing of. */
	isBehind: z.boolean(),
});

export type JournalState = z.output<typeof journalState>;

/** A call that must be sent at most once. Both are digests. */
export interface Write {
	/** What is sent, and where. */
	content: string;
	/** What it is sent for. A retry may word a write differently, and then only this is the same. */
	group: string;
}

/** `same`: this write was sent. `similar`: another of its group was, and may be this one in other words. */
export type EarlierSend = 'none' | 'same' | 'similar';

/**
 * Guarantee 3. n8n may carry on from an older snapshot, or from none, so what must happen once is
 * entered here first. The nth occurrence of a subject has the key `subject:n`.
 */
export class Journal {
	/** Also counts writes that are under way, which the snapshot must not pass over. */
	private readonly taken = new Map<string, number>();
	private readonly inTurn = pLimit(1);

	constructor(
		private readonly store: KeyStore,
		private readonly state: JournalState,
	) {}

	get isBehind(): boolean {
		return this.state.isBehind;
	}

	/** False if an earlier attempt had got there first. */
	async enterOnce(subject: string): Promise<boolean> {
		const isFirst = await this.enter(subject);
		this.account(subject);
		return isFirst;
	}

	/** False if it must not be sent. Otherwise call `noteSettled` together with recording its outcome. */
	async enterWrite(write: Write): Promise<boolean> {
		// In this order, a crash between the two leaves an entry that a retry can match.
		const isNewContent = await this.enter(write.content);
		if ((await this.enter(write.group)) && isNewContent) return true;
		this.noteSettled(write);
		return false;
	}

	noteSettled({ content, group }: Write): void {
		this.account(content);
		this.account(group);
	}

	/** Looks for a write in the history that this state has lost. Each entry is found as `same` once. */
	async findEarlierSend(write: Write): Promise<EarlierSend> {
		if (!this.isBehind) return 'none';
		return this.inTurn(async () => {
			if (!(await this.hasUnaccounted(write.content)))
				return (await this.hasUnaccounted(write.group)) ? 'similar' : 'none';
			this.take(write.content);
			this.take(write.group);
			this.noteSettled(write);
			return 'same';
		});
	}

	async hasUnaccounted(subject: string): Promise<boolean> {
		return this.isBehind && this.store.has(this.nextKey(subject));
	}

	/** For an execution that can never come back. One that was behind shares its keys with others that can. */
	async clear(): Promise<void> {
		if (this.isBehind) return;
		for (const [subject, count] of Object.entries(this.state.counts))
			for (let n = 0; n < count; n++) await this.store.remove(`${subject}:${n}`);
	}

	private async enter(subject: string): Promise<boolean> {
		const key = this.nextKey(subject);
		this.take(subject);
		const isFirst = await this.store.add(key);
		if (!isFirst) this.state.isBehind = true;
		return isFirst;
	}

	private takenOf(subject: string): number {
		return this.taken.get(subject) ?? this.state.counts[subject] ?? 0;
	}

	private nextKey(subject: string): string {
		return `${subject}:${this.takenOf(subject)}`;
	}

	private take(subject: string): void {
		this.taken.set(subject, this.takenOf(subject) + 1);
	}

	private account(subject: string): void {
		this.state.counts[subject] = (this.state.counts[subject] ?? 0) + 1;
	}
}
