import { type OutputUnit, validate } from '@cfworker/json-schema';
import { messageOf } from '../fault';
import { hasRoundedInteger, isDeeperThan, isObject, type JsonObject, mapValues } from '../json';
import { LIMITS } from '../limits';
import { listSome, shorten } from '../text';
import { compile } from './compile';

/** These only say that something beneath them failed, which has an entry of its own. */
const SUMMARIES = ['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false'];

/** The validator looks keys up with `in`, which finds `constructor` on any ordinary object. */
function withoutPrototypes(value: unknown): unknown {
	if (Array.isArray(value)) return value.map(withoutPrototypes);
	return isObject(value) ? Object.setPrototypeOf(mapValues(value, withoutPrototypes), null) : value;
}

function describe(errors: OutputUnit[]): string {
	const specific = errors.filter(({ keyword }) => !SUMMARIES.includes(keyword));
	const lines = (specific.length > 0 ? specific : errors).map(({ instanceLocation, error }) => {
		const path = decodeURIComponent(instanceLocation.slice(2));
		return shorten(path ? `${path}: ${error}` : error, 300).replace(/\.$/, '');
	});
	return listSome([...new Set(lines)], 5);
}

/** What is wrong with a value under a schema of any dialect, or nothing. */
export function violationOf(schema: JsonObject, value: unknown): string | undefined {
	if (isDeeperThan(value, LIMITS.schemaDepth))
		return `it is nested deeper than ${LIMITS.schemaDepth} levels`;
	if (hasRoundedInteger(value))
		return 'a whole number is too large to pass on exactly; give it as a string';
	try {
		const { root, lookup } = compile(schema);
		const { valid, errors } = validate(withoutPrototypes(value), root, '2020-12', lookup, false);
		return valid ? undefined : describe(errors);
	} catch (error) {
		return `the schema cannot be checked (${shorten(messageOf(error).split('\n')[0], 200)})`;
	}
}
