import { dereference, type Schema } from '@cfworker/json-schema';
import type { JsonObject } from '../json';
import { toCurrentDialect } from './dialect';

export interface CompiledSchema {
	root: JsonObject;
	/** Every subschema by its absolute URI. A reference to anything else is never fetched. */
	lookup: Record<string, Schema | boolean>;
}

const compiled = new WeakMap<JsonObject, CompiledSchema>();

/** The library annotates its input, so it is given the upgraded copy. */
export function compile(schema: JsonObject): CompiledSchema {
	let result = compiled.get(schema);
	if (!result) {
		const root = toCurrentDialect(schema);
		compiled.set(schema, (result = { root, lookup: dereference(root) }));
	}
	return result;
}
