import type { Schema } from '@cfworker/json-schema';
import { digest, isObject, type JsonObject } from '../json';
import { memo } from '../memo';
import { shorten } from '../text';
import { isPattern, Pattern } from './pattern';
import { propertiesOf } from './walk';

interface TextRule {
	test(text: string): boolean;
	error: string;
}

const LONG_ENUM = 100;

/** The library's `url` takes exponential time and refuses private hosts, and its `regex` can stall. */
const FORMATS = new Map<unknown, TextRule['test']>([
	['url', (text) => /^(?:https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text)],
	['regex', isPattern],
]);

function keysWithin(value: unknown, keys = new Set<string>()): Set<string> {
	if (typeof value !== 'object' || value === null) return keys;
	if (isObject(value)) for (const key of Object.keys(value)) keys.add(key);
	for (const entry of Object.values(value)) keysWithin(entry, keys);
	return keys;
}

function hasDuplicatesWithin(value: unknown): boolean {
	if (typeof value !== 'object' || value === null) return false;
	const identity = (entry: unknown): unknown => (typeof entry === 'object' ? digest(entry) : entry);
	if (Array.isArray(value) && new Set(value.map(identity)).size < value.length) return true;
	return Object.values(value).some(hasDuplicatesWithin);
}

/** Rewrites, in place, the keywords that the library is slow to check even for valid values. */
export class SlowKeywords {
	readonly patterns = new Map<string, Pattern>();
	/** By the name of the format that stands for each: formats are the library's only hook. */
	readonly rules = new Map<string, TextRule>();
	private readonly adjustments: Array<(value: unknown) => void> = [];

	constructor(subschemas: JsonObject[]) {
		for (const subschema of subschemas) {
			this.rewriteTextRules(subschema);
			this.rewritePatternProperties(subschema);
		}
		this.rewriteUniqueItems(subschemas.filter(({ uniqueItems }) => uniqueItems));
	}

	/** Makes the schema mean what the original did, for the value that is about to be checked. */
	adjustTo(value: unknown): void {
		for (const adjust of this.adjustments) adjust(value);
	}

	private patternFor(source: string): Pattern {
		return memo(this.patterns, source, () => new Pattern(source));
	}

	private addRule(schema: Schema, rule: TextRule, type?: 'string'): void {
		const name = `mcp-insight-${this.rules.size}`;
		this.rules.set(name, rule);
		schema.allOf = [...(schema.allOf ?? []), { type, format: name }];
	}

	private rewriteTextRules(schema: Schema): void {
		if (typeof schema.pattern === 'string') {
			const pattern = this.patternFor(schema.pattern);
			const error = `String does not match the pattern ${pattern.source}.`;
			this.addRule(schema, { test: (text) => pattern.matches(text) ?? true, error });
			delete schema.pattern;
		}
		const test = FORMATS.get(schema.format);
		if (test) {
			this.addRule(schema, { test, error: `String does not match format "${schema.format}".` });
			delete schema.format;
		}
		const options = Array.isArray(schema.enum) ? schema.enum : [];
		if (options.length > LONG_ENUM && options.every((option) => typeof option === 'string')) {
			const allowed = new Set(options);
			const error = `Instance does not match any of ${shorten(JSON.stringify(options), 300)}.`;
			this.addRule(schema, { test: (text) => allowed.has(text), error }, 'string');
			delete schema.enum;
		}
	}

	/** Each key of the value that matches a pattern becomes a property. */
	private rewritePatternProperties(schema: JsonObject): void {
		if (!isObject(schema.patternProperties)) return;
		const listed = Object.entries(propertiesOf(schema));
		const patterned = Object.entries(schema.patternProperties).map(([source, subschema]) => ({
			pattern: this.patternFor(source),
			subschema,
		}));
		delete schema.patternProperties;
		this.adjustments.push((value) => {
			const properties = new Map(listed);
			for (const key of keysWithin(value)) {
				for (const { pattern, subschema } of patterned) {
					const matches = pattern.matches(key);
					if (matches === false) continue;
					const added = matches ? subschema : true;
					properties.set(
						key,
						properties.has(key) ? { allOf: [properties.get(key), added] } : added,
					);
				}
			}
			schema.properties = Object.fromEntries(properties);
		});
	}

	/** The library compares every pair of items, so it looks only when there is something to find. */
	private rewriteUniqueItems(schemas: JsonObject[]): void {
		if (schemas.length === 0) return;
		this.adjustments.push((value) => {
			const hasDuplicates = hasDuplicatesWithin(value);
			for (const schema of schemas) schema.uniqueItems = hasDuplicates;
		});
	}
}
