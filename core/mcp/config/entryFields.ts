import { Fault } from '../../fault';
import { isObject, type JsonObject, mapValues } from '../../json';
import { plainKey } from '../../text';

export function isScalar(value: unknown): value is string | number | boolean {
	return ['string', 'number', 'boolean'].includes(typeof value);
}

/** The keys of a pasted entry. Each is taken once, so that what remains can be reported. */
export class EntryFields {
	private readonly remaining: Map<string, [key: string, value: unknown]>;

	constructor(entry: JsonObject) {
		const given = Object.entries(entry).filter(([, value]) => value !== null);
		this.remaining = new Map(given.map(([key, value]) => [plainKey(key), [key, value]]));
	}

	peek(...names: string[]): unknown {
		return names.map((name) => this.remaining.get(name)?.[1]).find((value) => value !== undefined);
	}

	take(...names: string[]): unknown {
		const value = this.peek(...names);
		const name = names.find((candidate) => this.remaining.has(candidate));
		if (name) this.remaining.delete(name);
		return value;
	}

	text(...names: string[]): string | undefined {
		const value = this.take(...names);
		if (value === undefined || isScalar(value)) return value?.toString();
		const message = `"${names[0]}" in the JSON configuration is not text`;
		throw new Fault('setup', message, 'Give it as a string in double quotes.');
	}

	pairs(...names: string[]): Record<string, string> {
		const value = this.take(...names) ?? {};
		if (isObject(value) && Object.values(value).every(isScalar)) return mapValues(value, String);
		const message = `"${names[0]}" in the JSON configuration is not a map of names to text`;
		throw new Fault('setup', message, 'Write it as {"Name": "value"}.');
	}

	/** Moves the keys of a nested object, such as `transport: {type, url}`, up to this level. */
	flatten(name: string): void {
		const nested = this.peek(name);
		if (!isObject(nested)) return;
		this.remaining.delete(name);
		for (const [key, entry] of new EntryFields(nested).remaining) {
			const own = this.peek(key);
			const merged = isObject(own) && isObject(entry[1]) ? { ...own, ...entry[1] } : entry[1];
			this.remaining.set(key, [entry[0], merged]);
		}
	}

	rest(): Array<[key: string, value: unknown]> {
		return [...this.remaining.values()];
	}
}
