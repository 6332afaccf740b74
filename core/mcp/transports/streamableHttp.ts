import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Fault } from '../../fault';
import { type Fetch, outgoingRequest } from '../../net/guardedFetch';
import { htmlPageFault, refusalOf, serverFetch } from '../serverFetch';
import type { Link, TransportFactory } from './link';

async function checked(url: URL, response: Response, hasSession: boolean): Promise<Response> {
	const { status } = response;
	// The specification says 404 for an unknown session; the reference servers say 400.
	const lostSession =
		hasSession &&
		(status === 404 ||
			(status === 400 && /session|not initialized/i.test(await response.clone().text())));
	if (lostSession) {
		const message = `${url.host} no longer knows the session`;
		throw new Fault('sessionExpired', message, 'Check the server.', { hadNoEffect: true });
	}
	if (status === 401 || status === 403 || status === 429 || status >= 500) {
		throw await refusalOf(url, response);
	}
	if (status === 200 && response.headers.get('content-type')?.includes('text/html')) {
		throw htmlPageFault(url);
	}
	// The SDK reads other refusals itself: they tell it which revision the server speaks.
	return response;
}

function fetchFor(link: Link): Fetch {
	return async (input, init) => {
		const url = input as URL;
		const request = outgoingRequest(init);
		const { body, method, headers } = request;
		const response = await serverFetch(link.endpoint(), url, {
			...request,
			capEachEvent: method === 'GET',
			onStreamFault(fault) {
				// A dropped stream is left to the SDK, which resumes it if the server allows.
				if (body && fault.code !== 'dropped') link.failRequest(JSON.parse(body).id, fault);
			},
		});
		return method === 'POST' ? checked(url, response, 'mcp-session-id' in headers) : response;
	};
}

export const streamableHttp: TransportFactory = (link, resume) =>
	new StreamableHTTPClientTransport(new URL(link.endpoint().config.url), {
		fetch: fetchFor(link),
		redirectPolicy: 'follow',
		sessionId: resume?.sessionId,
		protocolVersion: resume?.protocolVersion,
		reconnectionOptions: {
			initialReconnectionDelay: 100,
			reconnectionDelayGrowFactor: 2,
			maxReconnectionDelay: 1_000,
			maxRetries: 2,
		},
	});
