import type { Approval } from '../../core/waiting/approval';
import { until } from './http';

/** n8n refuses a link until the execution has parked, a moment after the message was sent. */
export function openLink(link: string, init: RequestInit = {}): Promise<Response> {
	const check = async (): Promise<Response | false> => {
		const response = await fetch(link, init);
		const isEarly =
			[409, 500].includes(response.status) &&
			/running|resumeToken/.test(await response.clone().text());
		return !isEarly && response;
	};
	return until('the execution to park', check, 60_000, 10);
}

export async function callsAt(link: string): Promise<Approval[]> {
	const response = await openLink(link, { headers: { accept: 'application/json' } });
	if (!response.ok) throw new Error(`The link gave ${response.status}: ${await response.text()}`);
	return ((await response.json()) as { calls: Approval[] }).calls;
}

export function submit(link: string, decisions: object[]): Promise<Response> {
	return fetch(link, {
		method: 'POST',
		headers: { 'content-type': 'application/json' },
		body: JSON.stringify({ decisions }),
	});
}

/** Decides every call of a round in the same way. */
export async function decide(
	link: string,
	decision = 'accept',
	extra: object = {},
): Promise<Response> {
	return submit(
		link,
		(await callsAt(link)).map(({ callId }) => ({ callId, decision, ...extra })),
	);
}
