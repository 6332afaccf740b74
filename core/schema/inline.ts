import { Fault } from '../fault';
import { isObject, type JsonObject, omit } from '../json';
import { LIMITS, MEGABYTE } from '../limits';
import { memo } from '../memo';
import { compile, targetOf } from './compile';
import { withinSchemaLimit } from './effort';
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
	return withinSchemaLimit(original, () => withoutReferences(original));
}

/** For work that has a time limit around it already. */
export function withoutReferences(original: JsonObject): JsonObject {
	const compiled = compile(original);
	const tooLarge = (): Fault =>
		unfit(
			`its schema is over the limit of ${LIMITS.schemaBytes / MEGABYTE} MB once references are resolved`,
		);
	// Counting along the way stops a blow-up before it is spelled out.
	let bytesLeft = LIMITS.schemaBytes;
	const ownBytes = new Map<JsonObject, number>();
	const bytesOf = (schema: JsonObject): number =>
		JSON.stringify(mapSubschemas(omit(schema, DROPPED), () => 0)).length;

	let cycles = 0;
	/** Without a cycle, a target comes out the same wherever it is used. */
	const finished = new Map<JsonObject, { schema: JsonObject; depth: number; bytes: number }>();

	function spend(bytes: number): void {
		bytesLeft -= bytes;
		if (bytesLeft < 0) throw tooLarge();
	}

	function resolve(target: JsonObject, entered: unknown[], depth: number): JsonObject {
		const known = finished.get(target);
		if (known && known.depth >= depth) {
			spend(known.bytes);
			return known.schema;
		}
		const before = { cycles, bytesLeft };
		const schema = inline(target, [...entered, target], depth);
		if (cycles === before.cycles)
			finished.set(target, { schema, depth, bytes: before.bytesLeft - bytesLeft });
		return schema;
	}

	function inline(schema: JsonObject, entered: unknown[], depth: number): JsonObject {
		if (depth > LIMITS.schemaDepth)
			throw unfit(`its schema is deeper than the limit of ${LIMITS.schemaDepth}`);
		spend(memo(ownBytes, schema, () => bytesOf(schema)));
		const own = mapSubschemas(omit(schema, DROPPED), (child) => inline(child, entered, depth + 1));
		if (schema.$ref === undefined) return own;
		const target = targetOf(compiled, schema);
		if (target === undefined)
			throw unfit(`its schema refers to ${schema.$ref}, which it does not contain`);
		if (!isObject(target)) return own;
		if (entered.includes(target)) {
			cycles++;
			const name = String(schema.$ref).split('/').pop()?.replace('#', '') || 'argument object';
			return {
				...(target.type && { type: target.type }),
				description: `Same shape as the enclosing ${name}.`,
				...own,
			};
		}
		const resolved = resolve(target, entered, depth);
		const sharesProperties = resolved.properties && own.properties;
		return sharesProperties ? { allOf: [resolved, own] } : { ...resolved, ...own };
	}

	const inlined = inline(compiled.root, [compiled.root], 0);
	if (JSON.stringify(inlined).length > LIMITS.schemaBytes) throw tooLarge();
	return inlined;
}
