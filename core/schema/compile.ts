import { dereference, type Schema } from '@cfworker/json-schema';
import type { JsonObject } from '../json';
import { toCurrentDialect } from './dialect';

export interface CompiledSchema {
	root: JsonObject;
	/** Every subschema by its absolute URI. A reference to anything else is never fetched. */
	lookup: Record<string, Schema | boolean>;
}

/** The library annotates its input, so it is given the upgraded copy. */
export function compile(schema: JsonObject): CompiledSchema {
	const root = toCurrentDialect(schema);
	return { root, lookup: dereference(root) };
}

export function targetOf({ lookup }: CompiledSchema, schema: Schema): Schema | boolean | undefined {
	return lookup[schema.__absolute_ref__ ?? String(schema.$ref)];
}
