import { digest, isObject, type JsonObject, omit } from '../json';
import { withinSchemaLimit } from './effort';
import { flattenRoot } from './flattenRoot';
import { withoutReferences } from './inline';
import { withPortablePatterns } from './portablePatterns';
import { mapSubschemas, propertiesOf, requiredOf, typesOf } from './walk';

const LEGAL_KEY = /^[A-Za-z0-9_.-]{1,64}$/;

/** A tool's input schema in the form that all three providers take. */
export interface FittedSchema {
	schema: JsonObject;
	/** The same, with the patterns that some providers cannot compile. */
	schemaWithEveryPattern: JsonObject;
	/** Rules that the fitted schema can no longer express, in words. */
	note: string;
	/** Gives the keys in the model's arguments, or in a part of them, the server's names. */
	restore<Value>(args: Value): Value;
}

/** The digest keeps an alias apart from any real key, wherever in the arguments it turns up. */
function aliasFor(key: string): string {
	if (LEGAL_KEY.test(key)) return key;
	return `${key.replace(/[^A-Za-z0-9_.-]/g, '_').slice(0, 57)}_${digest(key).slice(0, 6)}`;
}

function fitSubschema(original: JsonObject, originals: Map<string, string>): JsonObject {
	const schema = mapSubschemas(original, (child) => fitSubschema(child, originals));
	const rename = (key: string): string => {
		const alias = aliasFor(key);
		if (alias !== key) originals.set(alias, key);
		return alias;
	};
	if (schema.properties) {
		const allowed = Object.entries(propertiesOf(schema)).filter(
			([, property]) => property !== false,
		);
		schema.properties = Object.fromEntries(
			allowed.map(([key, property]) => [rename(key), property === true ? {} : property]),
		);
	}
	if (schema.required) schema.required = requiredOf(schema).map(rename);
	// OpenAI refuses an array without `items`.
	if (schema.type && typesOf(schema).includes('array') && !isObject(schema.items)) {
		if (schema.items === false)
			schema.maxItems ??= (schema.prefixItems as unknown[] | undefined)?.length ?? 0;
		schema.items = {};
	}
	return schema;
}

function renameKeys(value: unknown, originals: Map<string, string>): unknown {
	if (Array.isArray(value)) return value.map((entry) => renameKeys(entry, originals));
	if (!isObject(value)) return value;
	return Object.fromEntries(
		Object.entries(value).map(([key, entry]) => [
			originals.get(key) ?? key,
			renameKeys(entry, originals),
		]),
	);
}

/** The top-level parameters of a schema of any dialect. Throws a fault if it cannot be resolved. */
export function parametersOf(inputSchema: JsonObject): JsonObject {
	return withinSchemaLimit(inputSchema, () => flattenRoot(withoutReferences(inputSchema)).schema);
}

/** `hidden` names the top-level parameters that the model must not see. */
export function fitSchema(inputSchema: JsonObject, hidden: readonly string[] = []): FittedSchema {
	return withinSchemaLimit(inputSchema, () => fitRoot(inputSchema, hidden));
}

function fitRoot(inputSchema: JsonObject, hidden: readonly string[]): FittedSchema {
	const { schema: flat, choices } = flattenRoot(withoutReferences(inputSchema));
	const visible = (names: string[]): string[] => names.filter((name) => !hidden.includes(name));
	const required = visible(requiredOf(flat));
	const originals = new Map<string, string>();
	const schema = fitSubschema(
		{
			...omit(flat, ['required']),
			properties: omit(propertiesOf(flat), hidden),
			...(required.length > 0 && { required }),
		},
		originals,
	);
	const rules = choices.map(({ exclusive, sets }) => {
		const options = sets.map((set) => `(${visible(set).map(aliasFor).join(', ')})`);
		return `Give ${exclusive ? 'exactly' : 'at least'} one of these sets of arguments: ${options.join(' or ')}.`;
	});
	return {
		schema: withPortablePatterns(schema),
		schemaWithEveryPattern: schema,
		note: rules.join(' '),
		restore: (args) => (originals.size > 0 ? (renameKeys(args, originals) as typeof args) : args),
	};
}
