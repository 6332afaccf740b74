import { Fault } from '../fault';
import { isObject, type JsonObject } from '../json';
import { plainKey } from '../text';

/** The fields that carry the conversation, in any of the APIs. With `n`, several replies would be streamed as one. */
const OWN_FIELDS = [
	'contents',
	'input',
	'instructions',
	'messages',
	'model',
	'n',
	'stream',
	'system',
	'systeminstruction',
	'tools',
];

export function assertIsExtra(fields: JsonObject): void {
	const own = Object.keys(fields).find((key) => OWN_FIELDS.includes(plainKey(key)));
	if (!own) return;
	const message = `Extra Body Fields sets "${own}", which the agent fills in itself`;
	throw new Fault('input', message, 'Remove that field, and give only the settings to add.');
}

/** Objects are merged at every depth, and a null takes a field out. */
export function withExtra<Body extends object>(body: Body, extra: JsonObject = {}): Body {
	const merged = new Map<string, unknown>(Object.entries(body));
	for (const [key, value] of Object.entries(extra)) {
		const own = merged.get(key);
		if (value === null) merged.delete(key);
		else merged.set(key, isObject(own) && isObject(value) ? withExtra(own, value) : value);
	}
	return Object.fromEntries(merged) as Body;
}
