import type { OutputUnit } from '@cfworker/json-schema';
import { messageOf } from '../fault';
import { hasRoundedInteger, isDeeperThan, type JsonObject } from '../json';
import { LIMITS } from '../limits';
import { memo } from '../memo';
import { listSome, shorten, withoutFullStop } from '../text';
import { OutOfTime } from '../timeLimit';
import { plainProblems, type Problem } from './plainProblems';
import { Validator } from './validator';

/** These only say that something beneath them failed, which has an entry of its own. */
const SUMMARIES = ['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false'];
const MOST_ERRORS_READ = 1_000;

/** A schema that cannot be read is kept as the reason, so that it is not read again. */
const validators = new WeakMap<JsonObject, Validator | string>();

function describe(errors: OutputUnit[], validator: Validator): string {
	const specific = errors.filter(({ keyword }) => !SUMMARIES.includes(keyword));
	const read = (specific.length > 0 ? specific : errors).slice(0, MOST_ERRORS_READ);
	const lines = read.map((error) => {
		const location = error.instanceLocation.slice(2);
		const path = location.length > 3_000 ? '…' : decodeURIComponent(location);
		const wording = shorten(validator.wordingOf(error), 300);
		return withoutFullStop(shorten(path ? `${path}: ${wording}` : wording, 300));
	});
	return listSome([...new Set(lines)], 5);
}

function whyUnchecked(error: unknown): string {
	const reason = shorten(messageOf(error).split('\n', 1)[0], 200);
	return error instanceof OutOfTime
		? `it cannot be checked (${reason}); send less at once`
		: `the schema cannot be checked (${reason})`;
}

/** A schema's validator, or why it has none. */
export function validatorOf(schema: JsonObject): Validator | string {
	return memo(validators, schema, () => {
		try {
			return new Validator(schema);
		} catch (error) {
			return whyUnchecked(error);
		}
	});
}

export function hasInfinity(value: unknown): boolean {
	if (typeof value === 'number') return !Number.isFinite(value);
	return typeof value === 'object' && value !== null && Object.values(value).some(hasInfinity);
}

/** What `word` makes of the errors, or why the value as a whole will not do, or nothing. */
function check<Words>(
	schema: JsonObject,
	value: unknown,
	word: (errors: OutputUnit[], validator: Validator) => Words,
): Words | string | undefined {
	if (isDeeperThan(value, LIMITS.schemaDepth))
		return `it is nested deeper than ${LIMITS.schemaDepth} levels`;
	if (hasRoundedInteger(value))
		return 'a whole number is too large to pass on exactly; give it as a string';
	// JSON.parse reads 1e999 as Infinity, which would be sent as null.
	if (hasInfinity(value)) return 'a number is too large to pass on';
	const validator = validatorOf(schema);
	if (typeof validator === 'string') return validator;
	try {
		const errors = validator.errorsIn(value);
		return errors.length === 0 ? undefined : word(errors, validator);
	} catch (error) {
		return whyUnchecked(error);
	}
}

/** What is wrong with a value under a schema of any dialect, or nothing. */
export function violationOf(schema: JsonObject, value: unknown): string | undefined {
	return check(schema, value, describe);
}

/** The same for a person: in plain words, and place by place. */
export function problemsOf(schema: JsonObject, value: unknown): Problem[] {
	const found = check(schema, value, plainProblems) ?? [];
	return typeof found === 'string' ? [{ path: [], message: found }] : found;
}
