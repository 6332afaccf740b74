import { INVALID_PARAMS } from '@modelcontextprotocol/client';
import { Fault } from '../../fault';
import { excerpt } from '../../text';
import { replyText } from '../errorText';
import { unclearReplyFault } from '../protocolFault';
import { htmlPageFault, refusalOf, sessionExpiredFault } from '../serverFetch';
import { isReply, readEnvelopes, type Reply } from './envelope';
import { isEventStream, mendedStream, withType } from './eventStream';
import { type Inbox, isHandshake, type SentRequest } from './inbox';

export interface Exchange {
	url: URL;
	response: Response;
	hasSession: boolean;
}

/** These say what to do, whatever the body: sign in, or try again later. */
const TELLING_STATUSES = [401, 403, 408, 429, 502, 503, 504];
const MOST_LINES = 5_000;
const LOST_SESSION = /session|not initialized/i;

/** The specification says 404 for an unknown session; the reference servers say 400. */
function hasLostSession({ response, hasSession }: Exchange, text: string, reply?: Reply): boolean {
	if (!hasSession || ![400, 404].includes(response.status)) return false;
	if (!reply) return response.status === 404 || LOST_SESSION.test(text);
	// A call is sent again after a lost session, so a tool's own "not found" must not pass for one.
	if (reply.kind === 'result' || reply.error.code === INVALID_PARAMS) return false;
	return LOST_SESSION.test(reply.error.message);
}

/** Some servers send their JSON-RPC reply with an error status. Any other refusal is thrown. */
async function replyInRefusal(exchange: Exchange, own: SentRequest): Promise<Reply> {
	const { url, response } = exchange;
	const text = await response.clone().text();
	const replies = readEnvelopes(text).filter(isReply);
	const reply = replies.find(({ id }) => String(id) === String(own.id));
	if (hasLostSession(exchange, text, reply)) throw sessionExpiredFault(url, text);
	if (reply && !TELLING_STATUSES.includes(response.status)) return reply;
	throw await refusalOf(url, response, !isHandshake(own));
}

function notMcpFault({ url, response }: Exchange, own: SentRequest, text: string): Fault {
	if (!isHandshake(own)) return unclearReplyFault(url.host, replyText(text));
	if (response.headers.get('content-type')?.includes('text/html')) return htmlPageFault(url);
	const remedy =
		"Act on what its reply says, or check that the URL is the server's MCP endpoint, which often ends in /mcp or /sse.";
	const words = excerpt(replyText(text)) || 'it is empty';
	return new Fault('protocol', `${url.host} sent a reply that is not valid MCP (${words})`, remedy);
}

/** Such a body is read in one go, so one with very many lines would hold n8n up. */
function readsAsEvents(text: string): boolean {
	const startsAsOne = /^\s*(data|event|id|retry)?:/.test(text.slice(0, 100));
	return startsAsOne && text.split('\n', MOST_LINES).length < MOST_LINES;
}

function asJson(response: Response, messages: unknown[]): Response {
	return new Response(JSON.stringify(messages), withType(response, 'application/json'));
}

/** Reads the response to a request by what it holds, since servers mislabel it. */
export async function readResponse(
	exchange: Exchange,
	own: SentRequest,
	inbox: Inbox,
): Promise<Response> {
	const { response } = exchange;
	const { status } = response;
	if (!response.ok) {
		// The SDK reads these itself: they tell it which revision the server speaks.
		if (own.method === 'server/discover' && status < 500 && !TELLING_STATUSES.includes(status)) {
			inbox.forget(own);
			return response;
		}
		return asJson(response, inbox.receive([await replyInRefusal(exchange, own)]));
	}
	if (isEventStream(response) && status !== 202) return mendedStream(response, { inbox, own });
	const text = await response.text();
	if (readsAsEvents(text)) return mendedStream(new Response(text, response), { inbox, own });
	const envelopes = readEnvelopes(text);
	const replies = envelopes.filter(isReply);
	const reply = replies.find(({ id }) => String(id) === String(own.id));
	// The reply may yet come on the GET stream.
	if (status === 202 && !reply) return new Response(null, response);
	const last = reply ?? replies.at(-1);
	if (!last) throw notMcpFault(exchange, own, text);
	// This body answers this request, whichever id the server wrote into it.
	const others = envelopes.filter((envelope) => !isReply(envelope));
	return asJson(response, inbox.receive([...others, { ...last, id: own.id }]));
}

/** For an answer or a notification. Some servers refuse a notification and then work all the same. */
export async function readAcknowledgement(
	exchange: Exchange,
	isNotification: boolean,
): Promise<Response> {
	const { url, response } = exchange;
	if (response.ok) return response;
	if (!isNotification || TELLING_STATUSES.includes(response.status))
		throw await refusalOf(url, response, true);
	await response.body?.cancel();
	return new Response(null, { status: 204 });
}
