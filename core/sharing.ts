import { memo } from './memo';

/** Gives the first equal value that it has seen. Nothing may change such a value in place. */
export type Share = <Value extends object>(value: Value) => Value;

/**
 * n8n stores a shared object once, and what it needs to write and read an execution grows with the
 * number of objects. Most of those in a batch are alike: empty lists, one vote, one approver.
 */
export function sharing(): Share {
	const byText = new Map<string, object>();
	const byIdentity = new Set<object>();
	return (value) => {
		if (byIdentity.has(value)) return value;
		const first = memo(byText, JSON.stringify(value), () => value);
		byIdentity.add(first);
		return first as typeof value;
	};
}
