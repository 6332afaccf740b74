import { messageOf } from '../../fault';
import { isObject, type JsonObject, tryParseJson } from '../../json';
import type { Problem } from '../../schema/plainProblems';
import { EditFault } from './formFault';
import { changeTo, type Field, fieldsOf, jsonBoxOf } from './fields';
import type { Slot } from './slots';

/** An undefined value leaves the argument out. */
export type Reading = { value: unknown } | { message: string };

/** `Number` alone would also read "0x10" and "Infinity". */
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

function readNumber(typed: string): Reading {
	if (!DECIMAL.test(typed)) return { message: 'must be a number, such as 12 or 0.5' };
	const value = Number(typed);
	return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? { value } : { message: 'is too large' };
}

export function readField({ kind, value: before, isRequired }: Field, typed: string): Reading {
	if (kind === 'text')
		return { value: String(before).includes('\r\n') ? typed.replaceAll('\n', '\r\n') : typed };
	if (typed.trim() === '') return isRequired ? { message: 'is required' } : { value: undefined };
	if (kind === 'number') return readNumber(typed.trim());
	if (kind !== 'choice' && kind !== 'json') return { value: typed.trim() };
	const value = tryParseJson(typed);
	return value === undefined
		? { message: 'must be JSON, with any text in double quotes' }
		: { value };
}

/** A copy in which every other key keeps its place. */
function withValue(parent: unknown, [key, ...rest]: string[], value: unknown): unknown {
	if (key === undefined) return value;
	if (Array.isArray(parent))
		return parent.with(Number(key), withValue(parent[Number(key)], rest, value));
	const entries = new Map(Object.entries(Object(parent)));
	entries.set(key, withValue(entries.get(key), rest, value));
	return Object.fromEntries([...entries].filter(([, entry]) => entry !== undefined));
}

function readJsonBox(slot: Slot, typed: string): JsonObject {
	let message = 'they must be a JSON object, such as {"name": "value"} or {}';
	try {
		const parsed: unknown = JSON.parse(typed.trim() || 'null');
		if (isObject(parsed)) return parsed;
	} catch (error) {
		message = `invalid JSON (${messageOf(error)})`;
	}
	throw new EditFault(slot, [{ path: [], message }]);
}

/** The arguments as the form has them, or nothing if no control of the call was touched. */
export function editFromForm(slot: Slot, form: Map<string, string>): JsonObject | undefined {
	const box = `args${slot.position}`;
	if (!form.has(box) && !form.has(`field${slot.position}.0`)) return undefined;
	const json = changeTo(jsonBoxOf(slot), form);
	const changes = fieldsOf(slot).flatMap((field) => {
		const typed = changeTo(field, form);
		return typed === undefined ? [] : { path: field.path, ...readField(field, typed) };
	});
	if (changes.length === 0) return json === undefined ? undefined : readJsonBox(slot, json);
	if (json !== undefined)
		throw new EditFault(slot, [
			{ path: [], message: 'both the fields and the JSON were changed; undo one of them' },
		]);
	const problems: Problem[] = [];
	let edited: unknown = slot.call.args;
	for (const change of changes) {
		if ('message' in change) problems.push(change);
		else edited = withValue(edited, change.path, change.value);
	}
	if (problems.length > 0) throw new EditFault(slot, problems);
	return Object(edited);
}
