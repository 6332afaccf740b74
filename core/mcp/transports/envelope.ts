import { isObject, type JsonObject, tryParseJson, withoutNulls } from '../../json';
import { MEGABYTE } from '../../limits';
import { errorText, isSet } from '../errorText';
import { NO_CODE } from '../protocolFault';

export type RequestId = string | number;

export interface RpcError {
	code: number;
	message: string;
	data?: unknown;
}

/** A reply's id is null if it names no request. */
export type Reply =
	| { kind: 'result'; id: RequestId | null; result: JsonObject }
	| { kind: 'error'; id: RequestId | null; error: RpcError };

export type Envelope =
	| Reply
	/** The server's own request or, with no id, its notification. */
	| { kind: 'method'; id: RequestId | null; method: string; params: JsonObject };

export const isReply = (envelope: Envelope): envelope is Reply => envelope.kind !== 'method';

const LONGEST_MENDED = MEGABYTE;
const MOST_MESSAGES = 1_000;
const STRING_OR_NOT_A_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;

/** Python writes NaN and Infinity into JSON. */
function parseWithNaN(text: string): unknown {
	return tryParseJson(
		text.replace(STRING_OR_NOT_A_NUMBER, (token) => (token.startsWith('"') ? token : 'null')),
	);
}

/** One value, a batch, or one a line among lines of a log. */
function valuesIn(text: string): unknown[] {
	const whole = tryParseJson(text);
	if (whole !== undefined) return Array.isArray(whole) ? whole.slice(-MOST_MESSAGES) : [whole];
	if (text.length > LONGEST_MENDED) return [];
	const mended = parseWithNaN(text);
	if (mended !== undefined) return [mended].flat();
	const lines = text.split('\n').filter((line) => line.startsWith('{'));
	return lines.slice(-MOST_MESSAGES).map(parseWithNaN);
}

function readError(error: unknown): RpcError {
	if (!isObject(error)) return { code: NO_CODE, message: errorText(error) };
	const { code, data } = error;
	const number = Number(code ?? NO_CODE);
	if (Number.isSafeInteger(number)) return { code: number, message: errorText(error), data };
	return { code: NO_CODE, message: `${errorText(error)} (${errorText(code)})`, data };
}

function readResult(result: unknown): JsonObject {
	if (!isObject(result)) return result === null ? {} : { result };
	const { _meta, ...rest } = result;
	return isObject(_meta) ? { ...rest, _meta: withoutNulls(_meta) } : rest;
}

function readEnvelope(value: unknown): Envelope[] {
	if (!isObject(value)) return [];
	const { method, params, result, error } = value;
	const id = typeof value.id === 'string' || typeof value.id === 'number' ? value.id : null;
	// A reply may echo its request's method.
	const isReply = isSet(error) || (result ?? null) !== null;
	if (typeof method === 'string' && method && !isReply)
		return [{ kind: 'method', id, method, params: isObject(params) ? withoutNulls(params) : {} }];
	if (isSet(error)) {
		const words = typeof error === 'object' ? error : { ...value, data: undefined };
		return [{ kind: 'error', id, error: readError(words) }];
	}
	if (result !== undefined) return [{ kind: 'result', id, result: readResult(result) }];
	return Array.isArray(value.content) ? [{ kind: 'result', id, result: readResult(value) }] : [];
}

/** The JSON-RPC messages in a text, however loosely they keep to the form. */
export function readEnvelopes(text: string): Envelope[] {
	return valuesIn(text).flatMap(readEnvelope);
}
