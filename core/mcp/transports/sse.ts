import { SSEClientTransport, SseError } from '@modelcontextprotocol/client';
import { Fault, toFault } from '../../fault';
import { outgoingRequest } from '../../net/guardedFetch';
import { htmlPageFault, refusalOf, serverFetch } from '../serverFetch';
import type { Link, TransportFactory } from './link';

async function exchange(link: Link, url: URL, init: RequestInit | undefined): Promise<Response> {
	const request = outgoingRequest(init);
	const response = await serverFetch(link.endpoint(), url, {
		...request,
		capEachEvent: true,
		onStreamFault: link.failAll,
	});
	if (!response.ok) throw await refusalOf(url, response);
	const type = response.headers.get('content-type') ?? '';
	if (request.method !== 'GET' || type.includes('text/event-stream')) return response;
	if (type.includes('text/html')) throw htmlPageFault(url);
	const remedy = 'Check the URL, or set the transport to Auto.';
	throw new Fault('wrongTransport', `${url.host} did not open an event stream`, remedy);
}

export const sse: TransportFactory = (link) => {
	const url = new URL(link.endpoint().config.url);
	const transport = new SSEClientTransport(url, {
		redirectPolicy: 'follow',
		fetch: (input, init) =>
			exchange(link, new URL(input), init).catch((error: unknown) => {
				// The event source turns an error into a string, so the fault goes round it.
				if (!init?.body) link.failAll(toFault(error));
				throw error;
			}),
	});
	// Left alone, the event source would reconnect into a session that had no handshake.
	transport.onerror = (error) => {
		if (!(error instanceof SseError)) return;
		link.failAll(
			new Fault('dropped', `The event stream from ${url.host} ended`, 'Check the server.'),
		);
	};
	return transport;
};
