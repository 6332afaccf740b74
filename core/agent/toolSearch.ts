import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import type { Tool } from '../mcp/catalog';
import { propertiesOf } from '../schema/walk';

const MATCHES = 5;
const FILLER = new Set(
	'a an and are as at be by for from i in is it me my of on or that the this to what which with'.split(
		' ',
	),
);

/** Tool names favour a few verbs, and a query may use any of their synonyms. */
const SAME_VERB = [
	['get', 'fetch', 'retrieve', 'read', 'show', 'view'],
	['search', 'find', 'lookup'],
	['create', 'add', 'make', 'new'],
	['update', 'edit', 'modify', 'change', 'patch'],
	['delete', 'remove', 'erase'],
];
const VERB_GROUP = new Map(
	SAME_VERB.flatMap((verbs) => verbs.map((verb) => [stemmer(verb), `~${verbs[0]}`])),
);

export interface Searchable {
	server: string;
	tool: Tool;
}

function words(text: string): string[] {
	return text.replace(/(?<=[a-z]{2})(?=[A-Z][a-z]{3})/g, ' ').split(/[^\p{L}\p{N}]+/u);
}

function terms(word: string): string[] {
	const lower = word.toLowerCase();
	if (!lower || FILLER.has(lower)) return [];
	const stem = stemmer(lower);
	const group = VERB_GROUP.get(stem);
	return group ? [stem, group] : [stem];
}

export function indexTools<Entry extends Searchable>(entries: Entry[]): (query: string) => Entry[] {
	const index = new MiniSearch({
		fields: ['name', 'server', 'description', 'parameters'],
		tokenize: words,
		processTerm: terms,
	});
	index.addAll(
		entries.map(({ server, tool }, id) => ({
			id,
			server,
			name: `${tool.name} ${tool.title ?? tool.annotations.title ?? ''}`,
			description: tool.description.slice(0, 1_000),
			parameters: Object.keys(propertiesOf(tool.inputSchema)).join(' '),
		})),
	);
	return (query) => {
		const named = entries.filter(({ tool }) => tool.name === query.trim());
		const ranked = index.search(query, {
			boost: { name: 2.5, server: 2, parameters: 0.5 },
			prefix: (term) => term.length > 3,
		});
		return [...new Set([...named, ...ranked.slice(0, MATCHES).map(({ id }) => entries[id])])].slice(
			0,
			MATCHES,
		);
	};
}
