import { Fault, findFault, messageOf } from '../fault';
import { isObject, tryParseJson } from '../json';
import { retryAfterMs, statusFault } from '../net/statusFault';
import { excerpt } from '../text';

/** Gemini gives its wait in the body, as a RetryInfo detail. */
function retryDelayMs(error: Record<string, unknown>): number | undefined {
	const details = Array.isArray(error.details) ? error.details.filter(isObject) : [];
	const delay = details.find(({ retryDelay }) => retryDelay)?.retryDelay;
	return delay ? parseFloat(String(delay)) * 1000 : undefined;
}

/** Reads a refusal by any of the three APIs, which all answer `{error: {message}}`. */
export async function refusalFault(label: string, response: Response, now: number): Promise<Fault> {
	const text = await response.text();
	const body = tryParseJson(text);
	const error = isObject(body) && isObject(body.error) ? body.error : {};
	const waitMs = retryAfterMs(response.headers, now) ?? retryDelayMs(error);
	const { code, message, remedy, details } = statusFault(
		label,
		response.status,
		String(error.message ?? text),
		waitMs,
	);
	if (error.code === 'insufficient_quota')
		return new Fault('model', message, 'Add credit to the account.', details);
	// Gemini refuses a wrong key with a 400.
	if (text.includes('API_KEY_INVALID'))
		return new Fault('unauthorized', message, 'Check the API key in the credential.', details);
	if (code === 'notFound')
		return new Fault(
			code,
			message,
			"Check the model's name, and the base URL in the credential.",
			details,
		);
	return new Fault(code, message, remedy, details);
}

/** For whatever else an SDK throws: a reply that it cannot read, or an error inside a stream. */
export function replyFault(label: string, error: unknown): Fault {
	const message = `${label} sent a reply that cannot be read (${excerpt(messageOf(error))})`;
	return (
		findFault(error) ??
		new Fault('unavailable', message, 'Check the base URL in the credential, or try again later.')
	);
}
