import { createRequire } from 'node:module';
import { lazy } from '../../../core/memo';
import type { KeyStore } from '../../../core/waiting/journal';
import type { AnyContext } from './nodeContext';

interface Row {
	workflow: { id?: string };
	node: { id: string };
}

type Mode = { mode: 'entries' };

/** What `helpers.checkProcessedAndRecord` and its siblings call. */
interface Deduplication {
	checkProcessedAndRecord(
		items: string[],
		scope: 'node',
		row: Row,
		mode: Mode,
	): Promise<{ new: string[] }>;
	getProcessedDataCount(scope: 'node', row: Row, mode: Mode): Promise<number>;
	clearAllProcessedItems(scope: 'node', row: Row, mode: Mode): Promise<void>;
}

const MODE: Mode = { mode: 'entries' };

/** From n8n's own folder, since another community package may have installed a copy that is not running. */
const deduplication = lazy((): Deduplication =>
	createRequire(require.main?.filename ?? __filename)(
		'n8n-core',
	).DataDeduplicationService.getInstance(),
);

/**
 * Keys in n8n's `processed_data` table. The helpers keep one row for each node and update it with no
 * transaction, and `webhook()` has none. Here each key is a row, so its primary key decides a race.
 */
export function keyStore(context: AnyContext, prefix: string): KeyStore {
	const workflow = { id: context.getWorkflow().id };
	const rowOf = (key: string): Row => ({ workflow, node: { id: `mcp-insight:${prefix}:${key}` } });
	const has = async (key: string): Promise<boolean> =>
		(await deduplication().getProcessedDataCount('node', rowOf(key), MODE)) > 0;
	const add = async (key: string): Promise<boolean> =>
		(await deduplication().checkProcessedAndRecord([key], 'node', rowOf(key), MODE)).new.length > 0;
	return {
		has,
		// The loser of a race fails on the primary key. By its next try the key is there or, released, is free.
		add: (key) =>
			add(key)
				.catch(() => add(key))
				.catch(() => add(key)),
		remove: (key) => deduplication().clearAllProcessedItems('node', rowOf(key), MODE),
	};
}
