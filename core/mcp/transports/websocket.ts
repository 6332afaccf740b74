import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { WebSocket } from 'undici';
import { Fault, toFault } from '../../fault';
import { LIMITS, MEGABYTE } from '../../limits';
import { httpFormOf } from '../../net/directNetwork';
import { authHeaders, type Endpoint } from '../endpoint';
import { replyText } from '../errorText';
import { htmlPageFault, refusalOf, serverFetch } from '../serverFetch';
import { type Envelope, readEnvelopes } from './envelope';
import { Inbox, unclearReply } from './inbox';
import type { TransportFactory } from './link';

const ABNORMAL_CLOSURE = 1006;
const COMPLAINT = /error|fail|invalid|denied|forbidden|unauthori/i;

/** The WebSocket API hides why an upgrade failed, so a plain request to the same address asks. */
async function diagnose(endpoint: Endpoint, url: URL, signal: AbortSignal): Promise<Fault> {
	try {
		const response = await serverFetch(endpoint, url, { method: 'GET', headers: {}, signal });
		if ([401, 403, 404, 429].includes(response.status)) return await refusalOf(url, response);
		await response.body?.cancel();
		if (response.ok && response.headers.get('content-type')?.includes('text/html')) {
			return htmlPageFault(url);
		}
	} catch (error) {
		return toFault(error);
	}
	const remedy =
		'Check the token and the path. If the server speaks HTTP, use an http(s) URL with the transport on Auto.';
	return new Fault('wrongTransport', `${url.host} refused the WebSocket upgrade`, remedy);
}

function closedFault(url: URL, code: number, reason: string): Fault {
	// The socket reports a message that it cut off for its size as it does a lost connection.
	const cause =
		code === ABNORMAL_CLOSURE
			? `: the connection broke, or a message was over the limit of ${LIMITS.responseBytes / MEGABYTE} MB`
			: reason && `: ${reason}`;
	return new Fault(
		'dropped',
		`The WebSocket to ${url.host} closed (${code})${cause}`,
		'Check the server, and the size of its results.',
	);
}

/** A frame that is not MCP is a greeting or a heartbeat, unless it complains. */
function envelopesIn(frame: string): Envelope[] {
	const envelopes = readEnvelopes(frame);
	const isComplaint = envelopes.length === 0 && COMPLAINT.test(frame);
	return isComplaint ? [unclearReply(null, replyText(frame))] : envelopes;
}

export const websocket: TransportFactory = (link) => {
	const url = new URL(link.endpoint().config.url.replace(/^http/, 'ws'));
	const closing = new AbortController();
	const deliver = (message: JSONRPCMessage): void => transport.onmessage?.(message);
	const inbox = new Inbox(link.results, deliver);
	let socket: WebSocket | undefined;

	async function upgrade(endpoint: Endpoint, headers: Record<string, string>): Promise<boolean> {
		endpoint.route.assertAllowed(url);
		const opening = (socket = await endpoint.route.network.openSocket(url, headers));
		return new Promise((resolve) => {
			opening.onerror = () => resolve(false);
			opening.onopen = () => {
				opening.onclose = ({ code, reason }) => link.failAll(closedFault(url, code, reason));
				resolve(true);
			};
			opening.binaryType = 'arraybuffer';
			opening.onmessage = ({ data }) => {
				const text = typeof data === 'string' ? data : Buffer.from(data).toString();
				inbox.receive(envelopesIn(text)).forEach(deliver);
			};
		});
	}

	const transport: Transport = {
		async start() {
			const endpoint = link.endpoint();
			const headers = await authHeaders(endpoint);
			if (await upgrade(endpoint, headers)) return;
			const fault = await diagnose(endpoint, httpFormOf(url), closing.signal);
			const renewed = await authHeaders(endpoint);
			const hasNewToken = renewed.authorization !== headers.authorization;
			if (!hasNewToken || !(await upgrade(endpoint, renewed))) throw fault;
		},
		async send(message) {
			inbox.sent(message);
			socket?.send(JSON.stringify(message));
		},
		async close() {
			closing.abort();
			socket?.close();
			transport.onclose?.();
		},
	};
	return transport;
};
