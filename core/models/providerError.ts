import { messageOf } from '../fault';
import { isObject, type JsonObject, objectsIn, tryParseJson } from '../json';
import { retryAfterMs } from '../net/statusFault';

/** A provider's error, wherever it stood: in a refusal, in a 200, or in a stream. */
export interface ProviderError {
	/** Its own, or the one that it would have had outside a 200. */
	status: number;
	isInsideReply: boolean;
	message: string;
	/** Its codes, its type and the names of the quotas that it hit. */
	codes: string[];
	waitMs?: number;
	/** The provider's own advice, if it gave any. */
	shouldRetry?: boolean;
}

const STATUS_BY_CODE: Array<[RegExp, number]> = [
	[/rate_limit|too_many_requests|resource_exhausted/i, 429],
	[/authentication|invalid_api_key/i, 401],
	[/permission/i, 403],
	[/not_found/i, 404],
	[/too_large/i, 413],
	[/invalid|bad_?request|policy|filter|context_length|image/i, 400],
];

const isErrorStatus = (value: unknown): boolean => Number(value) >= 400 && Number(value) < 600;

/** Most answer `{error: {message}}`. Some give a list of that, the inner part alone, or only text. */
function innerError(body: unknown): JsonObject {
	if (Array.isArray(body)) return innerError(body[0]);
	if (!isObject(body)) return { message: body };
	return body.error && body.error !== true ? { ...body, ...innerError(body.error) } : body;
}

function wordsOf(error: JsonObject): string {
	const { message = error.msg ?? error.detail, metadata } = error;
	const words = typeof message === 'string' ? message : JSON.stringify(message ?? error);
	// A gateway says only "Provider returned error", and puts the provider's words beside that.
	const passedOn = isObject(metadata) && typeof metadata.raw === 'string' && metadata.raw;
	return passedOn ? `${words}: ${passedOn}` : words;
}

function readError(body: unknown, httpStatus?: number, headers?: Headers, now = 0): ProviderError {
	const error = innerError(body);
	const details = objectsIn(error.details);
	const codes = [
		error.code,
		error.type,
		error.status,
		...details.flatMap(({ error_code, reason }) => [error_code, reason]),
		...details.flatMap(({ violations }) => objectsIn(violations).map(({ quotaId }) => quotaId)),
	].filter((code) => typeof code === 'string');
	const stated = [httpStatus, error.code, error.status].find(isErrorStatus);
	const implied = STATUS_BY_CODE.find(([name]) => codes.some((code) => name.test(code)))?.[1];
	// Gemini gives its wait in the body.
	const delay = details.find(({ retryDelay }) => retryDelay)?.retryDelay;
	const advice = headers?.get('x-should-retry');
	return {
		status: Number(stated ?? implied ?? 500),
		isInsideReply: httpStatus === undefined,
		message: wordsOf(error),
		codes,
		waitMs: retryAfterMs(headers, now) ?? (parseFloat(String(delay)) * 1000 || undefined),
		shouldRetry: advice ? advice !== 'false' : undefined,
	};
}

export async function errorInRefusal(response: Response, now: number): Promise<ProviderError> {
	const text = await response.text();
	return readError(tryParseJson(text) ?? text, response.status, response.headers, now);
}

/** Google's SDKs write the body, or its details, into their message. */
function bodyInMessage({ message, errorDetails }: JsonObject): unknown {
	const text = messageOf({ message });
	return (
		tryParseJson(text.slice(Math.max(0, text.indexOf('{')))) ?? { message, details: errorDetails }
	);
}

/** The error that an SDK reports, under whatever n8n and LangChain have wrapped around it. */
export function errorInThrown(thrown: unknown, now: number): ProviderError | undefined {
	if (!isObject(thrown)) return undefined;
	const deeper = errorInThrown(thrown.cause, now);
	if (deeper) return deeper;
	const { error, headers, $metadata: aws } = thrown;
	const status = [
		thrown.status,
		thrown.statusCode,
		thrown.status_code,
		isObject(aws) && aws.httpStatusCode,
	].find(isErrorStatus);
	if (!error && !status) return undefined;
	return readError(
		error || bodyInMessage(thrown),
		status ? Number(status) : undefined,
		headers instanceof Headers ? headers : undefined,
		now,
	);
}
