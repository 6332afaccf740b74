import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import type { Fault } from '../../fault';
import { type Fetch, outgoingRequest } from '../../net/guardedFetch';
import type { OutgoingRequest } from '../../net/network';
import { StreamReopening } from '../sdkGaps';
import { serverFetch } from '../serverFetch';
import { isEventStream, mendedStream } from './eventStream';
import { Inbox } from './inbox';
import type { Link, TransportFactory } from './link';
import { readAcknowledgement, readResponse } from './postResponse';

/** To the SDK, this says that there is no stream and that it should not ask again. */
const noStream = (): Response => new Response(null, { status: 405 });

function fetchFor(link: Link, inbox: Inbox, reopening: StreamReopening): Fetch {
	async function listen(url: URL, request: OutgoingRequest): Promise<Response> {
		if (!reopening.mayOpen(request.signal, request.headers['last-event-id'], Date.now()))
			return noStream();
		const response = await serverFetch(link.endpoint(), url, { ...request, capEachEvent: true });
		if (!response.ok) return response;
		if (!isEventStream(response)) return noStream();
		return mendedStream(response, {
			inbox,
			onMessage(message) {
				if ('id' in message) reopening.noteUse();
			},
		});
	}

	async function post(url: URL, request: OutgoingRequest, body: string): Promise<Response> {
		const message = JSON.parse(body);
		const own = inbox.sent(message);
		const onStreamFault = (fault: Fault): void => {
			// A dropped stream is left to the SDK, which resumes it if the server allows.
			if (own && fault.code !== 'dropped') link.failRequest(own.id, fault);
		};
		try {
			const response = await serverFetch(link.endpoint(), url, { ...request, onStreamFault });
			const exchange = { url, response, hasSession: 'mcp-session-id' in request.headers };
			return await (own
				? readResponse(exchange, own, inbox)
				: readAcknowledgement(exchange, 'method' in message));
		} catch (error) {
			if (own) inbox.forget(own);
			throw error;
		}
	}

	return (input, init) => {
		const url = new URL(String(input));
		const request = outgoingRequest(init);
		if (request.body) return post(url, request, request.body);
		return request.method === 'GET'
			? listen(url, request)
			: serverFetch(link.endpoint(), url, request);
	};
}

export const streamableHttp: TransportFactory = (link, resume) => {
	const inbox = new Inbox(link.results, (message) => transport.onmessage?.(message));
	const reopening = new StreamReopening(() => transport);
	const transport: Transport = new StreamableHTTPClientTransport(
		new URL(link.endpoint().config.url),
		{
			fetch: fetchFor(link, inbox, reopening),
			redirectPolicy: 'follow',
			sessionId: resume?.sessionId,
			protocolVersion: resume?.protocolVersion,
			reconnectionOptions: {
				initialReconnectionDelay: 100,
				reconnectionDelayGrowFactor: 2,
				maxReconnectionDelay: 1_000,
				maxRetries: 2,
			},
		},
	);
	return transport;
};
