import { isObject, type JsonObject } from '../json';
import { withoutReferences } from './inline';
import { branchesOf, mapSubschemas, propertiesOf, requiredOf, typesOf } from './walk';

/** What every API's structured output takes. The answer is checked against the other rules here. */
const KEPT = ['type', 'properties', 'required', 'items', 'enum', 'anyOf', 'description'];
/** These add to what may be written, so a format without them would forbid right answers. */
const WIDENING = ['allOf', 'oneOf', 'if', 'prefixItems', 'patternProperties', 'dependentSchemas'];

function childrenOf(schema: JsonObject): unknown[] {
	const items = typesOf(schema).includes('array') && schema.type ? [schema.items] : [];
	return [...Object.values(propertiesOf(schema)), ...items, ...branchesOf(schema, 'anyOf')];
}

function isEverywhere(schema: unknown, holds: (subschema: JsonObject) => boolean): boolean {
	return (
		isObject(schema) && holds(schema) && childrenOf(schema).every((c) => isEverywhere(c, holds))
	);
}

function canBeClosed(schema: JsonObject): boolean {
	if (WIDENING.some((keyword) => keyword in schema)) return false;
	if (!schema.type) return 'anyOf' in schema || 'enum' in schema || 'const' in schema;
	if (!typesOf(schema).includes('object')) return true;
	const names = Object.keys(propertiesOf(schema));
	const isOpen = Boolean(schema.additionalProperties) || 'anyOf' in schema;
	return names.length > 0 && !isOpen && requiredOf(schema).every((name) => names.includes(name));
}

function closed(schema: JsonObject): JsonObject {
	const kept = Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT.includes(key)));
	return {
		...mapSubschemas(kept, closed),
		...('const' in schema && { enum: [schema.const] }),
		...('properties' in schema && { additionalProperties: false }),
	};
}

/** An Output Schema as the APIs' structured output takes it, if that rules out no field that it asks for. */
export function outputFormatOf(outputSchema: JsonObject): JsonObject | undefined {
	const schema = withoutReferences(outputSchema);
	return schema.type === 'object' && isEverywhere(schema, canBeClosed) ? closed(schema) : undefined;
}

/** OpenAI enforces a format only if no property is optional. */
export function requiresEveryProperty(format: JsonObject): boolean {
	return isEverywhere(format, (schema) =>
		Object.keys(propertiesOf(schema)).every((name) => requiredOf(schema).includes(name)),
	);
}
