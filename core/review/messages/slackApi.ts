import { withDeadline } from '../../deadline';
import { Fault, type FaultCode } from '../../fault';
import { isObject, type JsonObject, tryParseJson } from '../../json';
import { guardedFetch } from '../../net/guardedFetch';
import type { Route } from '../../net/network';
import { withRetries } from '../../net/retry';
import { retryAfterMs, statusFault } from '../../net/statusFault';
import { MESSAGE_RETRIES } from './messageRetries';
import { section } from './slackBlocks';

const SLACK_API = 'https://slack.com/api/';

const TIMEOUT_MS = 15_000;
const CHECK_TOKEN = 'Check the access token in the Slack credential.';

const REMEDIES: Record<string, string> = {
	channel_not_found: 'Check its name or ID, and invite the app if it is private.',
	not_in_channel: 'Invite the app to the channel.',
	is_archived: 'Choose a channel that is not archived.',
	users_not_found: 'Use the address of their Slack profile, or their member ID.',
	missing_scope:
		'Give the app the chat:write scope, and users:read.email to find people by address.',
	invalid_auth: CHECK_TOKEN,
	not_authed: CHECK_TOKEN,
	token_revoked: CHECK_TOKEN,
	account_inactive: CHECK_TOKEN,
};

/** Slack's reference gives these for faults on its own side. */
const PASSING_ERRORS = ['fatal_error', 'internal_error', 'request_timeout', 'service_unavailable'];

function codeOf(error: string): FaultCode {
	if (PASSING_ERRORS.includes(error)) return 'unavailable';
	return error === 'users_not_found' ? 'notFound' : 'rejected';
}

export type SlackApi = (method: string, body: JsonObject | URLSearchParams) => Promise<JsonObject>;

function patiently<Result>(attempt: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
	const fault = (): Fault =>
		new Fault('timeout', `Slack did not answer within ${TIMEOUT_MS / 1000} s`, 'Try again.');
	return withRetries(MESSAGE_RETRIES, () =>
		withDeadline({ milliseconds: TIMEOUT_MS, fault }, attempt),
	);
}

export function slackApi(route: Route, token: string): SlackApi {
	async function post(
		method: string,
		body: JsonObject | URLSearchParams,
		signal: AbortSignal,
	): Promise<JsonObject> {
		// Slack's read methods take a form, not JSON.
		const isForm = body instanceof URLSearchParams;
		const response = await guardedFetch(route, new URL(method, SLACK_API), {
			method: 'POST',
			headers: {
				authorization: `Bearer ${token}`,
				'content-type': isForm
					? 'application/x-www-form-urlencoded'
					: 'application/json; charset=utf-8',
			},
			body: isForm ? body.toString() : JSON.stringify(body),
			carriesSecrets: true,
			signal,
		});
		const text = await response.text();
		const reply = tryParseJson(text);
		if (!response.ok || !isObject(reply))
			throw statusFault('Slack', response.status, text, retryAfterMs(response.headers, Date.now()));
		if (reply.ok) return reply;
		throw new Fault(
			codeOf(String(reply.error)),
			`Slack answered ${reply.error}`,
			REMEDIES[String(reply.error)] ?? "Look the error up in Slack's documentation.",
		);
	}
	return (method, body) => patiently((signal) => post(method, body, signal));
}

/** Answers a click so that only its member sees it, and the message stays as it is. */
export function tellMember(route: Route, replyUrl: URL, text: string): Promise<void> {
	const reply = {
		response_type: 'ephemeral',
		replace_original: false,
		text: 'About your click',
		blocks: [section(text)],
	};
	return patiently(async (signal) => {
		const response = await guardedFetch(route, replyUrl, {
			method: 'POST',
			headers: { 'content-type': 'application/json; charset=utf-8' },
			body: JSON.stringify(reply),
			carriesSecrets: true,
			signal,
		});
		const answer = await response.text();
		if (!response.ok) throw statusFault('Slack', response.status, answer);
	});
}
