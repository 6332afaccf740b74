import { SSEClientTransport, SseError } from '@modelcontextprotocol/client';
import { Fault, toFault } from '../../fault';
import { outgoingRequest } from '../../net/guardedFetch';
import type { OutgoingRequest } from '../../net/network';
import { htmlPageFault, refusalOf, serverFetch, sessionExpiredFault } from '../serverFetch';
import { isEventStream, mendedStream } from './eventStream';
import { Inbox } from './inbox';
import type { Link, TransportFactory } from './link';

/** Behind a proxy, a server announces the origin that it knows itself by. Secrets go only to ours. */
function onOwnOrigin(address: string, stream: URL): string {
	const { pathname, search } = URL.parse(address.trim(), stream.href) ?? stream;
	return stream.origin + pathname + search;
}

/** A server that is mounted under a path often announces its address without that path. */
function mountPoints({ pathname }: URL): string[] {
	const folders = pathname.split('/').filter(Boolean).slice(0, -1);
	return folders.map((_, index) => `/${folders.slice(0, folders.length - index).join('/')}`);
}

class SseExchange {
	/** What goes before the announced path. It is known once a message has been taken. */
	private prefix?: string;

	constructor(
		private readonly link: Link,
		private readonly inbox: Inbox,
		private readonly stream: URL,
	) {}

	async listen(request: OutgoingRequest): Promise<Response> {
		const { link, inbox, stream } = this;
		const response = await serverFetch(link.endpoint(), stream, {
			...request,
			capEachEvent: true,
			onStreamFault: link.failAll,
		});
		if (!response.ok) throw await refusalOf(stream, response);
		if (isEventStream(response))
			return mendedStream(response, { inbox, onEndpoint: (to) => onOwnOrigin(to, stream) });
		if (response.headers.get('content-type')?.includes('text/html')) throw htmlPageFault(stream);
		const remedy = 'Check the URL, or set the transport to Auto.';
		throw new Fault('wrongTransport', `${stream.host} did not open an event stream`, remedy);
	}

	async post(announced: URL, request: OutgoingRequest, body: string): Promise<Response> {
		const own = this.inbox.sent(JSON.parse(body));
		try {
			const response = await (this.prefix === undefined
				? this.postFirst(announced, request)
				: this.postUnder(this.prefix, announced, request));
			if (response.ok) return response;
			if (response.status === 404) throw sessionExpiredFault(announced, await response.text());
			throw await refusalOf(announced, response, true);
		} catch (error) {
			if (own) this.inbox.forget(own);
			throw error;
		}
	}

	/** The first message is the handshake, which may be sent more than once. */
	private async postFirst(announced: URL, request: OutgoingRequest): Promise<Response> {
		const refusals: Fault[] = [];
		for (const prefix of ['', ...mountPoints(this.stream)]) {
			const response = await this.postUnder(prefix, announced, request);
			if (![404, 405].includes(response.status)) {
				this.prefix = prefix;
				return response;
			}
			refusals.push(await refusalOf(announced, response));
		}
		throw new Fault(
			'setup',
			`The event stream opened and named ${announced.pathname} for messages, but there ${refusals[0].message}`,
			'Have the proxy pass that path on, to the same instance of the server as the stream.',
		);
	}

	private postUnder(prefix: string, announced: URL, request: OutgoingRequest): Promise<Response> {
		const url = new URL(announced);
		url.pathname = prefix + url.pathname;
		return serverFetch(this.link.endpoint(), url, request);
	}
}

export const sse: TransportFactory = (link) => {
	const url = new URL(link.endpoint().config.url);
	const inbox = new Inbox(link.results, (message) => transport.onmessage?.(message));
	const exchange = new SseExchange(link, inbox, url);
	const transport = new SSEClientTransport(url, {
		redirectPolicy: 'follow',
		fetch(input, init) {
			const request = outgoingRequest(init);
			if (request.body) return exchange.post(new URL(input), request, request.body);
			return exchange.listen(request).catch((error: unknown) => {
				// The event source turns an error into a string, so the fault goes round it.
				link.failAll(toFault(error));
				throw error;
			});
		},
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
