import { hash } from 'node:crypto';
import { Fault, messageOf } from './fault';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
	return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The objects of a list, or the one object that stands in its place. */
export function objectsIn(value: unknown): JsonObject[] {
	return [value].flat().filter(isObject);
}

/** `fromEntries` defines each key, so that one named `__proto__` stays data. */
export function mapValues<From, To>(
	object: Record<string, From>,
	change: (value: From, key: string) => To,
): Record<string, To> {
	return Object.fromEntries(
		Object.entries(object).map(([key, value]) => [key, change(value, key)]),
	);
}

export function omit<Value>(
	object: Record<string, Value>,
	keys: readonly string[],
): Record<string, Value> {
	return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** Serializers write null for a field that is not set. */
export function withoutNulls(object: JsonObject): JsonObject {
	return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}

export function mapStrings<Value>(value: Value, change: (text: string) => string): Value {
	if (typeof value === 'string') return change(value) as Value;
	if (Array.isArray(value)) return value.map((entry) => mapStrings(entry, change)) as Value;
	return isObject(value)
		? (mapValues(value, (entry) => mapStrings(entry, change)) as Value)
		: value;
}

export function isDeeperThan(value: unknown, depth: number): boolean {
	if (typeof value !== 'object' || value === null) return false;
	return depth === 0 || Object.values(value).some((entry) => isDeeperThan(entry, depth - 1));
}

export const SIZE_OF_A_VALUE = 16;

/**
 * The characters of a value's strings and keys, and `SIZE_OF_A_VALUE` for each value within it.
 * Past `most` it is infinite. `linked` gives what an object stands for besides its own entries.
 */
export function sizeOf(
	value: unknown,
	most: number,
	linked?: (object: JsonObject) => unknown,
): number {
	const pending = [value];
	let size = SIZE_OF_A_VALUE;
	const add = (entry: unknown): boolean => {
		pending.push(entry);
		size += SIZE_OF_A_VALUE;
		return size <= most;
	};
	while (pending.length > 0 && size <= most) {
		const next = pending.pop();
		if (typeof next === 'string') size += next.length;
		else if (Array.isArray(next)) next.every(add);
		else if (isObject(next)) {
			for (const key of Object.keys(next)) {
				size += key.length;
				if (!add(next[key])) break;
			}
			const target = linked?.(next);
			if (target !== undefined) add(target);
		}
	}
	return size <= most ? size : Infinity;
}

function withSortedKeys(_key: string, value: unknown): unknown {
	if (!isObject(value)) return value;
	return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same for equal JSON, whatever the order of its keys. */
export function digest(value: unknown): string {
	return hash('sha256', JSON.stringify(value ?? null, withSortedKeys), 'hex').slice(0, 32);
}

export function tryParseJson(text: string, reviver?: Parameters<JSON['parse']>[1]): unknown {
	try {
		return JSON.parse(text, reviver);
	} catch {
		return undefined;
	}
}

/** Reads a JSON object that arrives as text or, from an expression, ready made. Blank is empty. */
export function readJsonObject(value: unknown, label: string): JsonObject {
	const remedy = 'Give a JSON object, such as {"name": "value"}.';
	let parsed = value ?? {};
	if (typeof value === 'string') {
		try {
			parsed = JSON.parse(value.trim() || '{}');
		} catch (error) {
			throw new Fault('input', `${label}: invalid JSON (${messageOf(error)})`, remedy);
		}
	}
	if (!isObject(parsed)) throw new Fault('input', `${label}: not a JSON object`, remedy);
	return parsed;
}

/** JavaScript rounds whole numbers past 2^53, which would turn one record's id into another's. */
export function hasRoundedInteger(value: unknown): boolean {
	if (typeof value === 'number') return Number.isInteger(value) && !Number.isSafeInteger(value);
	return (
		typeof value === 'object' && value !== null && Object.values(value).some(hasRoundedInteger)
	);
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
	const isRounded = typeof value === 'number' && !Number.isSafeInteger(value);
	return isRounded && /^-?\d+$/.test(context?.source ?? '') ? context?.source : value;
}

export function mayHoldLongInteger(json: string): boolean {
	return /\d{16}/.test(json);
}

/** Keeps such a number as a string of its digits. A reviver is slow, so it is used only where needed. */
export function tryParseExactJson(text: string): unknown {
	return tryParseJson(text, mayHoldLongInteger(text) ? keepDigits : undefined);
}
