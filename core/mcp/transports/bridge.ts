import type { JSONRPCRequest, Transport } from '@modelcontextprotocol/client';
import { Fault, toFault } from '../../fault';
import { isObject, type JsonObject, omit, tryParseJson } from '../../json';
import { excerpt } from '../../text';
import type { Endpoint } from '../endpoint';
import { refusalOf, serverFetch } from '../serverFetch';
import type { TransportFactory } from './link';

/** MCP Connect answers a larger body with the same 500 that it gives when a tool may have run. */
const LARGEST_BODY_BYTES = 100 * 1024;

function routeUrl({ config }: Endpoint, route: 'bridge' | 'health'): URL {
	const url = new URL(config.url);
	url.pathname = `${url.pathname.replace(/(\/bridge|\/health)?\/?$/, '')}/${route}`;
	return url;
}

async function assertAlive(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
	const url = routeUrl(endpoint, 'health');
	const response = await serverFetch(endpoint, url, { method: 'GET', headers: {}, signal }).catch(
		(error: unknown) => {
			const { code, message, remedy, details } = toFault(error);
			throw new Fault(code, `The bridge cannot be reached: ${message}`, remedy, details);
		},
	);
	const health = tryParseJson(await response.text());
	if (isObject(health) && health.status === 'ok') return;
	const message = `${url.host} is not a running MCP Connect bridge (HTTP ${response.status} from /health)`;
	throw new Fault('wrongTransport', message, 'Check the bridge URL in the credential.');
}

async function forward(
	endpoint: Endpoint,
	{ method, params = {} }: Pick<JSONRPCRequest, 'method' | 'params'>,
	signal: AbortSignal,
): Promise<JsonObject> {
	const url = routeUrl(endpoint, 'bridge');
	const body = JSON.stringify({
		...endpoint.config.command,
		method,
		params: omit(params, ['_meta']),
	});
	if (Buffer.byteLength(body) > LARGEST_BODY_BYTES) {
		const message = "The request is over the bridge's limit of 100 KiB";
		throw new Fault('limit', message, 'Send smaller arguments.', { hadNoEffect: true });
	}
	const headers = { 'content-type': 'application/json' };
	const response = await serverFetch(endpoint, url, { method: 'POST', headers, body, signal });
	if (response.status === 401) {
		const remedy = "Set the bridge token to the bridge's AUTH_TOKEN.";
		throw new Fault('unauthorized', 'The bridge refused the token (HTTP 401)', remedy, {
			hadNoEffect: true,
		});
	}
	if (!response.ok && response.status !== 500) throw await refusalOf(url, response);
	const reply = tryParseJson(await response.text());
	if (response.ok && isObject(reply)) return reply;
	const detail = excerpt(String(isObject(reply) ? reply.error : 'its reply is not JSON'));
	if (method !== 'ping')
		throw new Fault('protocol', `The bridge reported: ${detail}`, 'Read its log.');
	const remedy = "Check the command and its arguments, and that it runs on the bridge's machine.";
	throw new Fault('setup', `The bridge could not start the command: ${detail}`, remedy);
}

/** The bridge does its own handshake, so ours checks the bridge, the token and the command. */
async function handshake(
	endpoint: Endpoint,
	request: JSONRPCRequest,
	signal: AbortSignal,
): Promise<JsonObject> {
	await assertAlive(endpoint, signal);
	await forward(endpoint, { method: 'ping' }, signal);
	return {
		protocolVersion: request.params?.protocolVersion,
		capabilities: { tools: {}, prompts: {}, resources: {} },
		serverInfo: { name: endpoint.config.name, version: 'unknown' },
	};
}

export const bridge: TransportFactory = (link) => {
	const closing = new AbortController();
	const transport: Transport = {
		start: async () => {},
		async send(message, options) {
			if (!('id' in message && 'method' in message)) return;
			const signal = AbortSignal.any([closing.signal, options?.requestSignal ?? closing.signal]);
			const ask = message.method === 'initialize' ? handshake : forward;
			const result = await ask(link.endpoint(), message, signal);
			transport.onmessage?.({ jsonrpc: '2.0', id: message.id, result });
		},
		async close() {
			closing.abort();
			transport.onclose?.();
		},
	};
	return transport;
};
