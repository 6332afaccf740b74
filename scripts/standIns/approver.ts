import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { until } from './http';

/** A call as a link's JSON shows it. */
export interface ShownCall extends Record<string, unknown> {
	callId: string;
	tool: string;
	args: Record<string, unknown>;
}

/**
 * n8n answers 409 while the execution runs. It reads the status and the data in two queries, and
 * answers 500 if the execution parks or resumes between them. Neither request reaches the wait node.
 */
async function isRefusedForNow(response: Response): Promise<boolean> {
	return (
		[409, 500].includes(response.status) &&
		/running|resumeToken|inputOverride/.test(await response.clone().text())
	);
}

/** Asks until the execution has parked, which it does a moment after the message was sent. */
export function openLink(link: string, init: RequestInit = {}): Promise<Response> {
	const check = async (): Promise<Response | false> => {
		const response = await fetch(link, init);
		return !(await isRefusedForNow(response)) && response;
	};
	return until('the execution to park', check, 60_000, 10);
}

export async function callsAt(link: string): Promise<ShownCall[]> {
	const response = await openLink(link, { headers: { accept: 'application/json' } });
	if (!response.ok) throw new Error(`The link gave ${response.status}: ${await response.text()}`);
	return ((await response.json()) as { calls: ShownCall[] }).calls;
}

interface Submission {
	method: 'POST';
	headers: Record<string, string>;
	body: string;
}

function submission(decisions: object[]): Submission {
	return {
		method: 'POST',
		headers: { 'content-type': 'application/json' },
		body: JSON.stringify({ decisions }),
	};
}

export function submit(link: string, decisions: object[]): Promise<Response> {
	return fetch(link, submission(decisions));
}

/** Sends again for as long as the execution is busy, as a team's own screen must. */
export function submitWhenParked(link: string, decisions: object[]): Promise<Response> {
	return openLink(link, submission(decisions));
}

/**
 * Sends a submission's headers, at which n8n reads the execution, and holds its body back.
 * The returned function sends the body, and tries again if the reply says to.
 */
export function stallSubmission(link: string, decisions: object[]): () => Promise<Response> {
	const { body, ...init } = submission(decisions);
	const stalled = request(link, { ...init, agent: false });
	const replied = once(stalled, 'response') as Promise<[IncomingMessage]>;
	// A failure is reported when the body is sent.
	replied.catch(() => {});
	stalled.on('error', () => {}).write(' ');
	return async () => {
		stalled.end(body);
		const [reply] = await replied;
		const response = new Response(await text(reply), { status: reply.statusCode });
		if (response.status === 307)
			return submitWhenParked(new URL(reply.headers.location as string, link).href, decisions);
		return (await isRefusedForNow(response)) ? submitWhenParked(link, decisions) : response;
	};
}

/** Decides every call of a round in the same way. */
export async function decide(
	link: string,
	decision = 'accept',
	extra: object = {},
): Promise<Response> {
	return submitWhenParked(
		link,
		(await callsAt(link)).map(({ callId }) => ({ callId, decision, ...extra })),
	);
}
