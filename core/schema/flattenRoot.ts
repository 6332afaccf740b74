import { digest, type JsonObject, omit } from '../json';
import { memo } from '../memo';
import { branchesOf, propertiesOf, requiredOf } from './walk';

const NOT_AT_ROOT = ['allOf', 'anyOf', 'oneOf', 'not', 'enum', 'const', 'if', 'then', 'else'];

export interface FlatSchema {
	schema: JsonObject;
	/** What the dropped keywords demanded: lists of the fields that go together. */
	choices: Array<{ exclusive: boolean; sets: string[][] }>;
}

function mergedProperties(schemas: JsonObject[], keyword: 'allOf' | 'anyOf'): JsonObject {
	const variants = new Map<string, Map<string, unknown>>();
	for (const [name, property] of schemas.flatMap((schema) =>
		Object.entries(propertiesOf(schema)),
	)) {
		memo(variants, name, () => new Map()).set(digest(property), property);
	}
	return Object.fromEntries(
		[...variants].map(([name, distinct]) => {
			const options = [...distinct.values()];
			return [name, options.length === 1 ? options[0] : { [keyword]: options }];
		}),
	);
}

/** One plain object schema. A union at a tool's root makes OpenAI and Anthropic refuse the whole request. */
export function flattenRoot(schema: JsonObject): FlatSchema {
	const parts = branchesOf(schema, 'allOf').map(flattenRoot);
	const choices = parts.flatMap((part) => part.choices);
	const conjuncts = [schema, ...parts.map((part) => part.schema)];
	for (const keyword of ['anyOf', 'oneOf']) {
		const branches = branchesOf(schema, keyword).map((branch) => flattenRoot(branch).schema);
		if (branches.length === 0) continue;
		const sets = branches.map(requiredOf);
		const lookups = sets.map((set) => new Set(set));
		const required = sets[0].filter((name) => lookups.every((set) => set.has(name)));
		conjuncts.push({ properties: mergedProperties(branches, 'anyOf'), required });
		const own = branches.map((branch, index) =>
			sets[index].length > 0 ? sets[index] : Object.keys(propertiesOf(branch)),
		);
		choices.push({ exclusive: keyword === 'oneOf', sets: own });
	}
	const required = [...new Set(conjuncts.flatMap(requiredOf))];
	const properties =
		conjuncts.length === 1 ? propertiesOf(schema) : mergedProperties(conjuncts, 'allOf');
	return {
		schema: {
			...omit(schema, NOT_AT_ROOT),
			type: 'object',
			properties,
			...(required.length > 0 && { required }),
		},
		choices,
	};
}
