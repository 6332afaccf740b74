import type { Schema } from '@cfworker/json-schema';
import { Fault } from '../fault';
import { isObject, type JsonObject, omit } from '../json';
import { LIMITS, MEGABYTE } from '../limits';
import { compile } from './compile';
import { mapSubschemas } from './walk';

const DROPPED = [
	'$ref',
	'$defs',
	'definitions',
	'$id',
	'$anchor',
	'$comment',
	'$dynamicRef',
	'$dynamicAnchor',
	'$recursiveRef',
	'$recursiveAnchor',
];

const unfit = (reason: string): Fault => new Fault('limit', reason, '');

/** A copy without references. A cycle is spelled out once, and named where it would repeat. */
export function inlineReferences(original: JsonObject): JsonObject {
	const { root, lookup } = compile(original);
	const tooLarge = (): Fault =>
		unfit(
			`its schema is over the limit of ${LIMITS.schemaBytes / MEGABYTE} MB once references are resolved`,
		);
	// A subschema takes about 16 bytes at the least, so counting them stops a blow-up early.
	let subschemasLeft = LIMITS.schemaBytes / 16;

	function inline(schema: JsonObject, entered: unknown[], depth: number): JsonObject {
		if (depth > LIMITS.schemaDepth)
			throw unfit(`its schema is deeper than the limit of ${LIMITS.schemaDepth}`);
		if (--subschemasLeft < 0) throw tooLarge();
		const own = mapSubschemas(omit(schema, DROPPED), (child) => inline(child, entered, depth + 1));
		if (schema.$ref === undefined) return own;
		const target = lookup[(schema as Schema).__absolute_ref__ ?? String(schema.$ref)];
		if (target === undefined)
			throw unfit(`its schema refers to ${schema.$ref}, which it does not contain`);
		if (!isObject(target)) return own;
		if (entered.includes(target)) {
			const name = String(schema.$ref).split('/').pop()?.replace('#', '') || 'argument object';
			return {
				...(target.type && { type: target.type }),
				description: `Same shape as the enclosing ${name}.`,
				...own,
			};
		}
		const resolved = inline(target, [...entered, target], depth);
		const sharesProperties = resolved.properties && own.properties;
		return sharesProperties ? { allOf: [resolved, own] } : { ...resolved, ...own };
	}

	const inlined = inline(root, [root], 0);
	if (JSON.stringify(inlined).length > LIMITS.schemaBytes) throw tooLarge();
	return inlined;
}
