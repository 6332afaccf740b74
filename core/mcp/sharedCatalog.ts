import { type Clock, systemClock } from '../clock';
import { toFault } from '../fault';
import type { Catalog } from './catalog';

/** Without this, each call of a batch would wait out the timeout of a silent server in turn. */
const TIMEOUT_KEPT_MS = 5_000;

/** Lists the tools once for all callers, and again after a failure. */
export function sharedCatalog(
	list: () => Promise<Catalog>,
	clock: Clock = systemClock,
): () => Promise<Catalog> {
	let listing: Promise<Catalog> | undefined;
	let keptUntil = Infinity;
	return () => {
		if (listing && clock.now() < keptUntil) return listing;
		keptUntil = Infinity;
		listing = list().catch((error: unknown) => {
			keptUntil = toFault(error).code === 'timeout' ? clock.now() + TIMEOUT_KEPT_MS : 0;
			throw error;
		});
		return listing;
	};
}
