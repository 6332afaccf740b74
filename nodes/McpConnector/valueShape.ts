import { isObject, type JsonObject } from '../../core/json';
import { branchesOf, propertiesOf, requiredOf, typesOf } from '../../core/schema/walk';

export type Choice = string | number | boolean;

const DEEPEST_LEVEL = 3;

const isChoice = (value: unknown): value is Choice => value !== null && typeof value !== 'object';

/** The forms that a value may take, other than null. */
export function alternativesOf(schema: JsonObject): JsonObject[] {
	const saysItself = schema.enum ?? schema.properties ?? schema.items;
	const branches = saysItself ? [] : branchesOf(schema, 'anyOf', 'oneOf');
	if (branches.length > 0) return branches.flatMap(alternativesOf);
	return schema.type === 'null' ? [] : [schema];
}

function listedValues(schema: JsonObject): unknown[] {
	if (Array.isArray(schema.enum)) return schema.enum;
	return 'const' in schema ? [schema.const] : [];
}

/** The values that a schema allows, or none if it does not list them all. */
export function choicesOf(schema: JsonObject): Choice[] {
	const lists = alternativesOf(schema).map(listedValues);
	if (lists.some((list) => list.length === 0)) return [];
	return [...new Set(lists.flat().filter(isChoice))];
}

function objectShape(schema: JsonObject, level: number): string {
	const required = new Set(requiredOf(schema));
	const entries = Object.entries(propertiesOf(schema));
	if (entries.length === 0 || level >= DEEPEST_LEVEL) return '{…}';
	const parts = entries.map(
		([key, property]) =>
			`${JSON.stringify(key)}${required.has(key) ? '' : '?'}: ${shapeOf(property, level + 1)}`,
	);
	return `{${parts.join(', ')}}`;
}

function alternativeShape(schema: JsonObject, level: number): string {
	const choices = choicesOf(schema);
	if (choices.length > 0) return choices.map((choice) => JSON.stringify(choice)).join(' | ');
	const types = typesOf(schema).filter((type) => type !== 'null');
	if (types.includes('object') || schema.properties) return objectShape(schema, level);
	if (!types.includes('array')) return types.join(' | ') || 'any';
	return isObject(schema.items) ? `[${shapeOf(schema.items, level)}, …]` : '[…]';
}

/** A sketch of a value in JSON's notation, with a question mark after each optional key. */
export function shapeOf(schema: unknown, level = 0): string {
	if (!isObject(schema)) return 'any';
	const shapes = alternativesOf(schema).map((each) => alternativeShape(each, level));
	return [...new Set(shapes)].join(' | ') || 'null';
}
