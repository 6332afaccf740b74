import type { IWebhookFunctions } from 'n8n-workflow';
import { tryParseJson } from '../../core/json';
import { answerVisit } from '../../core/review/page/answerVisit';
import { refusal } from '../../core/review/page/refusals';
import type { Reply, Visit } from '../../core/review/page/visit';
import type { SignedLink } from '../shared/internals/signedLinks';
import { OWN_REPLY_HEADER } from '../shared/review/http';
import { waitNodeLink } from '../shared/review/links';
import { ownAddresses } from '../shared/review/ownAddresses';
import { snapshotReader } from '../shared/review/snapshot';
import { tryUntil } from '../shared/review/tryUntil';

const REQUEST_TIMEOUT_MS = 60_000;

/** Nothing, if the wait node was not reached or could not take the vote now. Sending it again is safe. */
async function post(
	link: SignedLink,
	{ submission, wantsJson }: Visit,
): Promise<Reply | undefined> {
	const headers = {
		accept: wantsJson ? 'application/json' : 'text/html',
		'content-type': submission?.isJson ? 'application/json' : 'application/x-www-form-urlencoded',
	};
	for (const address of ownAddresses(link)) {
		const request = {
			method: 'POST',
			headers,
			body: submission?.body,
			signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
		};
		const response = await fetch(address, request).catch(() => undefined);
		const text = await response?.text().catch(() => undefined);
		if (!response || text === undefined) continue;
		const { status } = response;
		if (!response.headers.has(OWN_REPLY_HEADER) || status === 409 || status >= 500)
			return undefined;
		return { status, body: wantsJson ? Object(tryParseJson(text)) : text };
	}
	return undefined;
}

/**
 * Passes a vote on to whichever wait node the execution is parked at, waiting while it runs.
 * That node's own link never leaves n8n.
 */
export async function forwardVote(
	context: IWebhookFunctions,
	executionId: string,
	visit: Visit,
	patienceMs: number,
): Promise<Reply> {
	const read = snapshotReader(context, executionId);
	const reply = await tryUntil(Date.now() + patienceMs, async () => {
		const { phase, board, waitNodeId } = await read();
		if (!board) return refusal(visit, 'gone');
		// On this copy the vote is only tried: the wait node casts the one that counts.
		const tried = await answerVisit({ ...visit, phase, now: Date.now() }, board);
		if (!tried.isVote) return tried;
		if (!waitNodeId) return undefined;
		return post(waitNodeLink(context, executionId, waitNodeId, visit.link), visit);
	});
	return reply ?? refusal(visit, 'busy');
}
