import { Fault } from '../fault';
import type { JsonObject } from '../json';
import { LIMITS } from '../limits';

export async function allPages(
	what: string,
	key: string,
	fetchPage: (cursor: string | undefined) => Promise<JsonObject>,
): Promise<unknown[]> {
	const remedy = 'Have the server offer fewer, or split it into several.';
	const entries: unknown[] = [];
	const cursors = new Set<string>();
	for (let cursor: string | undefined; ;) {
		const { [key]: page, nextCursor } = await fetchPage(cursor);
		if (!Array.isArray(page)) {
			throw new Fault(
				'protocol',
				`The server's reply holds no list of ${what}`,
				'Check the server.',
			);
		}
		if (entries.length + page.length > LIMITS.listEntries) {
			const limit = LIMITS.listEntries.toLocaleString('en-US');
			throw new Fault('limit', `The server has more ${what} than the limit of ${limit}`, remedy);
		}
		entries.push(...page);
		if (typeof nextCursor !== 'string' || !nextCursor) return entries;
		if (cursors.has(nextCursor)) {
			const message = `The server's list of ${what} repeats its pages and never ends`;
			throw new Fault('protocol', message, "Have the server's maker correct its cursors.");
		}
		if (cursors.add((cursor = nextCursor)).size >= LIMITS.listPages) {
			const message = `The server's list of ${what} is over the limit of ${LIMITS.listPages} pages`;
			throw new Fault('limit', message, remedy);
		}
	}
}
