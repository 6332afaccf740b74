import type { LookupFunction } from 'node:net';
import { Agent, EnvHttpProxyAgent, WebSocket } from 'undici';
import { LIMITS } from '../limits';
import { type Network, withUserAgent } from './network';

export interface EgressPolicy {
	assertAllowed(url: URL): Promise<void>;
	/** Checks the address that is really dialled, which may differ from the one checked before. */
	lookup?: LookupFunction;
}

export function httpFormOf(url: URL): URL {
	return new URL(url.href.replace(/^ws/, 'http'));
}

/** A network of pooled connections that obeys the proxy variables. */
export function directNetwork(policy: EgressPolicy): Network {
	const dispatcher = new EnvHttpProxyAgent({
		connect: { lookup: policy.lookup },
		// Whether a failed call was sent is read from the errors of HTTP/1.1.
		allowH2: false,
		// Callers set their own deadlines, which may be longer than undici's five minutes.
		headersTimeout: 0,
		bodyTimeout: 0,
	});
	// This dispatcher drops its own `webSocket` option, so the limits go where the socket reads them.
	const limits = new Agent({ webSocket: { maxPayloadSize: LIMITS.responseBytes } });
	Object.defineProperty(dispatcher, 'webSocketOptions', {
		value: Reflect.get(limits, 'webSocketOptions'),
	});
	return {
		async send(url, request) {
			await policy.assertAllowed(url);
			const path = url.pathname + url.search;
			return dispatcher.request({ ...request, origin: url.origin, path });
		},
		async openSocket(url, headers) {
			await policy.assertAllowed(httpFormOf(url));
			return new WebSocket(url, {
				protocols: ['mcp'],
				headers: withUserAgent(headers),
				dispatcher,
			});
		},
	};
}
