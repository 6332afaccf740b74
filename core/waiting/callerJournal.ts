import { digest } from '../json';
import type { KeyStore } from './journal';

export interface SubExecution {
	/** The same for the sub-execution and its own retries. */
	token: string;
	/** Its workflow and its input, by which a retry of the caller finds it again. */
	likeness: string;
	/** It has had no place yet. */
	isNew: boolean;
	isCalledByRetry: boolean;
	/** Its workflow's keys, under a prefix. */
	keysAt(prefix: string): KeyStore;
}

export interface Place {
	keys: KeyStore;
	/** An earlier attempt of the caller had a sub-execution here. */
	wasTaken: boolean;
}

/**
 * Guarantee 3 across sub-workflows. A retry of the caller starts new sub-executions, so each also
 * enters its keys at a place that belongs to the caller and its retries. Those that are alike take
 * places in turn, because a loop may well mean to send the same write twice.
 */
export class CallerJournal {
	private readonly nextPlaces = new Map<string, number>();
	private readonly removals: Array<() => Promise<void>> = [];
	private isRetry = false;
	private isCleared = false;

	constructor(
		private readonly token: string,
		private readonly executionId: string,
	) {}

	async placeOf(sub: SubExecution): Promise<Place> {
		this.isRetry ||= sub.isCalledByRetry;
		const owner = `by:${digest(sub.token)}`;
		for (let n = sub.isNew ? (this.nextPlaces.get(sub.likeness) ?? 0) : 0; ; n++) {
			const keys = this.tracked(sub.keysAt(digest([this.token, sub.likeness, n])));
			if (!sub.isNew && (await keys.has(owner))) return { keys, wasTaken: false };
			if (!(await keys.add(`in:${this.executionId}`))) continue;
			this.nextPlaces.set(sub.likeness, n + 1);
			await keys.add(owner);
			const wasTaken = !(await keys.add('taken'));
			this.isRetry ||= wasTaken;
			return { keys, wasTaken };
		}
	}

	/** For a caller that cannot be retried. A retry shares its keys with an attempt that still can. */
	async clear(): Promise<void> {
		if (this.isRetry) return;
		this.isCleared = true;
		for (const remove of this.removals.splice(0).reverse()) await remove();
	}

	/** A sub-workflow that nobody waits for may go on after `clear`, and must leave nothing behind. */
	private tracked(keys: KeyStore): KeyStore {
		const add = async (key: string): Promise<boolean> => {
			if (this.isCleared) return true;
			const isFirst = await keys.add(key);
			if (isFirst) this.removals.push(() => keys.remove(key));
			return isFirst;
		};
		return { ...keys, add };
	}
}

/** The sub-execution's own keys go when it succeeds. Those at its place are the caller's to clear. */
export function alsoAt({ keys }: Place, own: KeyStore): KeyStore {
	return {
		has: async (key) => (await own.has(key)) || keys.has(key),
		async add(key) {
			const isFirstAtPlace = await keys.add(key);
			return (await own.add(key)) && isFirstAtPlace;
		},
		remove: (key) => own.remove(key),
	};
}
