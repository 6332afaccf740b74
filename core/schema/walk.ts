import { isObject, type JsonObject, mapValues } from '../json';

const ONE_SCHEMA = new Set([
	'additionalItems',
	'additionalProperties',
	'contains',
	'else',
	'if',
	'items',
	'not',
	'propertyNames',
	'then',
	'unevaluatedItems',
	'unevaluatedProperties',
]);
const SCHEMA_LIST = new Set(['allOf', 'anyOf', 'items', 'oneOf', 'prefixItems']);
const SCHEMA_MAP = new Set([
	'$defs',
	'definitions',
	'dependencies',
	'dependentSchemas',
	'patternProperties',
	'properties',
]);

/** A copy with each direct subschema changed. Data, and properties named like keywords, are left alone. */
export function mapSubschemas(
	schema: JsonObject,
	change: (subschema: JsonObject) => unknown,
): JsonObject {
	const visit = (value: unknown): unknown => (isObject(value) ? change(value) : value);
	return mapValues(schema, (value, keyword) => {
		if (Array.isArray(value)) return SCHEMA_LIST.has(keyword) ? value.map(visit) : value;
		if (SCHEMA_MAP.has(keyword) && isObject(value)) return mapValues(value, visit);
		return ONE_SCHEMA.has(keyword) ? visit(value) : value;
	});
}

export function propertiesOf(schema: JsonObject): JsonObject {
	return isObject(schema.properties) ? schema.properties : {};
}

export function requiredOf(schema: JsonObject): string[] {
	return Array.isArray(schema.required) ? schema.required : [];
}

export function branchesOf(schema: JsonObject, ...keywords: string[]): JsonObject[] {
	return keywords.flatMap((keyword) => schema[keyword] ?? []).filter(isObject);
}

/** The types that a schema allows, or none if it does not say. */
export function typesOf(schema: unknown): string[] {
	if (!isObject(schema)) return [];
	if (schema.type) return [schema.type].flat() as string[];
	const branches = branchesOf(schema, 'anyOf', 'oneOf').map(typesOf);
	return branches.every((types) => types.length > 0) ? branches.flat() : [];
}

/**
 * The schemas that hold for one key of an object, or one index of a list, by the own keywords of a
 * schema in the current dialect. `matches` gives nothing for a pattern that cannot be run.
 */
export function childSchemasOf(
	schema: JsonObject,
	key: string | number,
	matches: (pattern: string, key: string) => boolean | undefined,
): unknown[] {
	if (typeof key === 'number') {
		const tuple = Array.isArray(schema.prefixItems) ? schema.prefixItems : [];
		return [tuple[key] ?? schema.items ?? []].flat();
	}
	const properties = propertiesOf(schema);
	const found = Object.hasOwn(properties, key) ? [properties[key]] : [];
	for (const [pattern, subschema] of Object.entries(schema.patternProperties ?? {})) {
		const isMatch = matches(pattern, key);
		if (isMatch !== false) found.push(isMatch ? subschema : true);
	}
	return found.length > 0 ? found : [schema.additionalProperties ?? []].flat();
}
