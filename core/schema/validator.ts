import { format, type OutputUnit, type Schema, validate } from '@cfworker/json-schema';
import { isObject, type JsonObject, mapValues, sizeOf } from '../json';
import { shorten } from '../text';
import { OutOfTime, withinTimeLimit } from '../timeLimit';
import { compile, type CompiledSchema, targetOf } from './compile';
import { Effort, withinSchemaLimit } from './effort';
import type { Pattern } from './pattern';
import { SlowKeywords } from './slowKeywords';

const PATTERNS_COMPILED_AHEAD = 20;
/** Past this size, a value's first error is enough. */
const LARGE_VALUE = 50_000;

/** The validator looks keys up with `in`, which finds `constructor` on any ordinary object. */
function withoutPrototypes(value: unknown): unknown {
	if (Array.isArray(value)) return value.map(withoutPrototypes);
	return isObject(value) ? Object.setPrototypeOf(mapValues(value, withoutPrototypes), null) : value;
}

/** The parts of one schema, in the current dialect. */
export interface Subschemas {
	root: JsonObject;
	/** A subschema's keywords, before any was rewritten for speed. */
	asWritten(subschema: JsonObject): JsonObject;
	/** What a subschema's `$ref` leads to. */
	targetOf(subschema: JsonObject): unknown;
	accepts(subschema: unknown, value: unknown): boolean;
	matches(pattern: string, text: string): boolean | undefined;
}

/** The library's validator for one schema, within a time limit. */
export class Validator {
	private readonly compiled: CompiledSchema;
	private readonly effort: Effort;
	private readonly keywords: SlowKeywords;
	private readonly written: Map<JsonObject, JsonObject>;

	constructor(schema: JsonObject) {
		const compiled = withinSchemaLimit(schema, () => compile(schema));
		this.compiled = compiled;
		this.effort = new Effort(compiled.root, (subschema) => {
			// Its target is only known during a check, so it counts as a cycle.
			if (subschema.$dynamicRef !== undefined) return subschema;
			return subschema.$ref === undefined ? undefined : targetOf(compiled, subschema);
		});
		const subschemas = [...new Set(Object.values(compiled.lookup))].filter(isObject);
		this.written = new Map(subschemas.map((subschema) => [subschema, { ...subschema }]));
		this.keywords = new SlowKeywords(subschemas);
	}

	/** Whether checking the value needs no time limit. */
	isQuickToCheck(value: unknown): boolean {
		return this.effort.isSmall(value, this.weight);
	}

	/** Throws if the value cannot be checked. */
	errorsIn(value: unknown): OutputUnit[] {
		const patterns = [...this.keywords.patterns.values()];
		try {
			return this.withFormats(() =>
				this.effort.spend(value, () => this.validate(value, patterns), this.weight),
			);
		} catch (error) {
			const slow = error instanceof OutOfTime && patterns.find(({ isMatching }) => isMatching);
			if (!slow) throw error;
			throw new OutOfTime(`the pattern ${shorten(slow.source, 120)}`);
		}
	}

	/** Runs work that tries values against parts of the schema. Throws if it takes too long. */
	explore<Result>(work: (subschemas: Subschemas) => Result): Result {
		const { compiled, keywords, written } = this;
		const subschemas: Subschemas = {
			root: compiled.root,
			asWritten: (subschema) => written.get(subschema) ?? subschema,
			targetOf: (subschema) => subschema.$ref && targetOf(compiled, subschema),
			matches: (pattern, text) => keywords.patterns.get(pattern)?.matches(text),
			accepts(subschema, value) {
				if (typeof value === 'object') keywords.adjustTo(value);
				const bare = withoutPrototypes(value);
				return validate(bare, subschema as Schema, '2020-12', compiled.lookup).valid;
			},
		};
		return this.withFormats(() => withinTimeLimit(() => work(subschemas)));
	}

	/** An error's text, in the words of the keyword that the schema really has. */
	wordingOf({ keyword, error }: OutputUnit): string {
		const name = keyword === 'format' ? error.split('"')[1] : '';
		return this.keywords.rules.get(name)?.error ?? error;
	}

	private get weight(): number {
		const patterns = this.keywords.patterns.values();
		return patterns.reduce((most, { steps }) => Math.max(most, steps / 10), 1);
	}

	private withFormats<Result>(work: () => Result): Result {
		for (const [name, { test }] of this.keywords.rules) format[name] = test;
		try {
			return work();
		} finally {
			for (const name of this.keywords.rules.keys()) delete format[name];
		}
	}

	private validate(value: unknown, patterns: Pattern[]): OutputUnit[] {
		// Once every pattern's cost is known, small values need no time limit.
		if (patterns.length <= PATTERNS_COMPILED_AHEAD)
			for (const pattern of patterns) pattern.compile();
		this.keywords.adjustTo(value);
		const { root, lookup } = this.compiled;
		const stopsEarly = sizeOf(value, LARGE_VALUE) > LARGE_VALUE;
		return validate(withoutPrototypes(value), root, '2020-12', lookup, stopsEarly).errors;
	}
}
