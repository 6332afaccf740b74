import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import type { JsonObject } from '../json';
import type { Tool } from '../mcp/catalog';
import { mapSubschemas, propertiesOf } from '../schema/walk';
import { SYNONYMS } from './synonyms';

const MATCHES = 5;
const INDEXED_CHARACTERS = 2_000;
const FIELD_WEIGHTS = { name: 2, server: 2, description: 1, parameters: 0.6 };
const SYNONYM_WEIGHT = 0.6;
const FILLER = new Set(
	'a an and are as at be by for from has i in is it me my of on or that the this to what which who with'.split(
		' ',
	),
);
const ALIKE = new Map(
	SYNONYMS.flatMap((group) => group.map((word) => [stemmer(word), group.map(stemmer)])),
);

export interface Searchable {
	server: string;
	tool: Tool;
}

function termsOf(text: string): string[] {
	return text
		.replace(/(?<=[a-z]{2})(?=[A-Z][a-z]{3})/g, ' ')
		.toLowerCase()
		.split(/[^\p{L}\p{N}]+/u)
		.filter((word) => word && !FILLER.has(word))
		.map(stemmer);
}

/** One tool often does several things, which only its parameters and their choices tell. */
function wordsIn(schema: JsonObject): unknown[] {
	const words: unknown[] = [...Object.keys(propertiesOf(schema)), schema.description, schema.enum];
	mapSubschemas(schema, (child) => words.push(wordsIn(child)));
	return words.flat(Infinity).filter((word) => typeof word === 'string');
}

export function indexTools<Entry extends Searchable>(entries: Entry[]): (query: string) => Entry[] {
	const index = new MiniSearch({
		fields: Object.keys(FIELD_WEIGHTS),
		tokenize: termsOf,
		searchOptions: { boost: FIELD_WEIGHTS, tokenize: (term) => [term] },
	});
	index.addAll(
		entries.map(({ server, tool }, id) => ({
			id,
			server,
			name: `${tool.name} ${tool.title ?? tool.annotations.title ?? ''}`,
			description: tool.description.slice(0, INDEXED_CHARACTERS),
			parameters: wordsIn(tool.inputSchema).join(' ').slice(0, INDEXED_CHARACTERS),
		})),
	);

	/** A tool scores for a term by its best match among the term and its synonyms. */
	function scoresFor(term: string): Map<number, number> {
		const best = new Map<number, number>();
		for (const alike of ALIKE.get(term) ?? [term]) {
			const weight = alike === term ? 1 : SYNONYM_WEIGHT;
			for (const { id, score } of index.search(alike, {
				prefix: alike === term && term.length > 3,
			}))
				best.set(id, Math.max(best.get(id) ?? 0, weight * score));
		}
		return best;
	}

	return (query) => {
		const totals = new Map<number, number>();
		for (const term of new Set(termsOf(query))) {
			// The root keeps one strong match from outweighing several fair ones.
			for (const [id, score] of scoresFor(term))
				totals.set(id, (totals.get(id) ?? 0) + Math.sqrt(score));
		}
		const named = entries.filter(({ tool }) => tool.name === query.trim());
		const ranked = [...totals].sort(([, a], [, b]) => b - a).map(([id]) => entries[id]);
		return [...new Set([...named, ...ranked.slice(0, MATCHES)])].slice(0, MATCHES);
	};
}
