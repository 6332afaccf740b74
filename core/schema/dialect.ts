import { isObject, type JsonObject } from '../json';
import { isPattern } from './pattern';
import { mapSubschemas, propertiesOf } from './walk';

export const TYPE_NAMES = ['array', 'boolean', 'integer', 'null', 'number', 'object', 'string'];
const TYPES = new Map([
	...TYPE_NAMES.map((type) => [type, type] as const),
	...Object.entries({
		bool: 'boolean',
		dict: 'object',
		float: 'number',
		int: 'integer',
		list: 'array',
		str: 'string',
	}),
]);
const NUMERIC =
	/^((min|max)(imum|Length|Items|Properties|Contains)|exclusiveM(in|ax)imum|multipleOf)$/;
const LISTS = ['allOf', 'anyOf', 'enum', 'examples', 'oneOf', 'prefixItems', 'required'];
const MAPS = ['$defs', 'definitions', 'patternProperties', 'properties'];
const TEXTS = ['$ref', 'description', 'format', 'title'];

function isWellFormed([keyword, value]: [string, unknown]): boolean {
	if (NUMERIC.test(keyword)) return typeof value === 'number';
	if (LISTS.includes(keyword)) return Array.isArray(value) && value.length > 0;
	if (MAPS.includes(keyword)) return isObject(value);
	if (TEXTS.includes(keyword)) return typeof value === 'string';
	// A pattern in another language's syntax is left for the server to check.
	if (keyword === 'pattern') return typeof value === 'string' && isPattern(value);
	return value !== undefined && !['$schema', 'id', 'nullable'].includes(keyword);
}

function upgradeType(schema: JsonObject): void {
	const types = [schema.type ?? []].flat().map((type) => TYPES.get(String(type).toLowerCase()));
	const isNullable = schema.nullable === true;
	const known = [...new Set(isNullable && types.length > 0 ? [...types, 'null'] : types)];
	schema.type =
		known.length === 0 || known.includes(undefined)
			? undefined
			: known.length > 1
				? known
				: known[0];
	if (isNullable && Array.isArray(schema.enum)) schema.enum = [...new Set([...schema.enum, null])];
}

function upgradeBounds(schema: JsonObject): void {
	for (const [exclusive, bound] of [
		['exclusiveMinimum', 'minimum'],
		['exclusiveMaximum', 'maximum'],
	]) {
		if (schema[exclusive] === true) {
			schema[exclusive] = schema[bound];
			schema[bound] = undefined;
		}
	}
}

function upgradeTuple(schema: JsonObject): void {
	if (Array.isArray(schema.items)) {
		schema.prefixItems = schema.items;
		schema.items = schema.additionalItems;
	}
	schema.additionalItems = undefined;
}

function upgradeRequired(schema: JsonObject): void {
	const flagged = Object.entries(propertiesOf(schema)).filter(
		([, property]) => isObject(property) && property.required === true,
	);
	const listed = Array.isArray(schema.required) ? schema.required.map(String) : [];
	if (schema.required || flagged.length > 0)
		schema.required = [...new Set([...listed, ...flagged.map(([name]) => name)])];
}

/** Generators sometimes put a type's name, or nothing, where a property's schema belongs. */
function upgradeProperties(schema: JsonObject): void {
	if (!isObject(schema.properties)) return;
	const asSchema = (value: unknown): unknown =>
		isObject(value) || typeof value === 'boolean' ? value : { type: value };
	schema.properties = Object.fromEntries(
		Object.entries(schema.properties).map(([name, value]) => [name, asSchema(value)]),
	);
}

/** A copy in JSON Schema 2020-12 that means what the original, in an older draft or OpenAPI, meant. */
export function toCurrentDialect(original: JsonObject): JsonObject {
	const schema = { ...original };
	for (const upgrade of [
		upgradeType,
		upgradeBounds,
		upgradeTuple,
		upgradeRequired,
		upgradeProperties,
	])
		upgrade(schema);
	const upgraded = mapSubschemas(
		Object.fromEntries(Object.entries(schema).filter(isWellFormed)),
		toCurrentDialect,
	);
	// A pointer into a tuple has to follow it to its new keyword.
	if (typeof upgraded.$ref === 'string')
		upgraded.$ref = upgraded.$ref.replace(/\/items\/(?=\d)/g, '/prefixItems/');
	return upgraded;
}
