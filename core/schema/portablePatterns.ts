import { isObject, type JsonObject, omit } from '../json';
import { mapSubschemas } from './walk';

const LONGEST_PORTABLE = 200;
const LONGEST_HINT = 400;

const LITERAL = /[\w .,:;@#%&~/=!'<>-]|\\[$()*+.?[\]^{|}]/;
const CLASS = /\[\^?(?:[A-Za-z0-9]-[A-Za-z0-9]|[\w .,:;@#%+*/=!?$'])+-?\]/;
const COUNT = /[?*+]|\{\d{1,2}(?:,\d{0,2})?\}/;
const TERM = new RegExp(`(?:${CLASS.source}|${LITERAL.source})(?:${COUNT.source})?`, 'g');
const GROUP_OF_TERMS = /\(x+(?:\|x+)*\)[?*+]?/;

/**
 * Whether every provider and local server compiles a pattern. llama.cpp, which turns it into a
 * grammar, takes the least: it needs both anchors, and fails on `\d`, lookarounds and large counts.
 */
export function isPortablePattern(source: string): boolean {
	if (source.length > LONGEST_PORTABLE) return false;
	let outline = source.replace(TERM, 'x');
	while (GROUP_OF_TERMS.test(outline)) outline = outline.replace(GROUP_OF_TERMS, 'x');
	return /^\^x+\$$/.test(outline);
}

function withHint(schema: JsonObject, hint: string): JsonObject {
	if (hint.length > LONGEST_HINT) return schema;
	return { ...schema, description: [schema.description, hint].filter(Boolean).join(' ') };
}

function withoutKeyPattern(schema: JsonObject, patterned: JsonObject, source: string): JsonObject {
	const others = omit(patterned, [source]);
	const rest = schema.additionalProperties ?? schema.unevaluatedProperties ?? true;
	const own = patterned[source];
	const loosened = {
		...omit(schema, ['patternProperties']),
		...(Object.keys(others).length > 0 && { patternProperties: others }),
		// The keys that the pattern let in must stay possible.
		...(rest !== true && { additionalProperties: rest ? { anyOf: [rest, own] } : own }),
	};
	return withHint(loosened, `Keys that match ${source} take ${JSON.stringify(own)}.`);
}

/** Where a subschema is a condition, loosening it would forbid values that are right. */
function withoutConditionsOn(schema: JsonObject, loosened: Set<unknown>): JsonObject {
	const { oneOf } = schema;
	const isUnionLoosened = Array.isArray(oneOf) && oneOf.some((branch) => loosened.has(branch));
	const dropped = [
		...(loosened.has(schema.not) ? ['not'] : []),
		...(loosened.has(schema.if) ? ['if', 'then', 'else'] : []),
		...(loosened.has(schema.contains) ? ['maxContains'] : []),
		...(isUnionLoosened ? ['oneOf'] : []),
	];
	return { ...omit(schema, dropped), ...(isUnionLoosened && { anyOf: schema.anyOf ?? oneOf }) };
}

/** The schema with its other patterns moved into descriptions, or itself if it has none. */
export function withPortablePatterns(original: JsonObject): JsonObject {
	const loosened = new Set<unknown>();
	const mapped = mapSubschemas(original, (child) => {
		const portable = withPortablePatterns(child);
		if (portable !== child) loosened.add(portable);
		return portable;
	});
	let schema = loosened.size > 0 ? withoutConditionsOn(mapped, loosened) : original;
	if (typeof schema.pattern === 'string' && !isPortablePattern(schema.pattern))
		schema = withHint(omit(schema, ['pattern']), `Must match the pattern ${schema.pattern}`);
	for (const source of Object.keys(schema.patternProperties ?? {})) {
		if (isObject(schema.patternProperties) && !isPortablePattern(source))
			schema = withoutKeyPattern(schema, schema.patternProperties, source);
	}
	return schema;
}
