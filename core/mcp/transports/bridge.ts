import {
	type JSONRPCMessage,
	type JSONRPCRequest,
	METHOD_NOT_FOUND,
	type Transport,
} from '@modelcontextprotocol/client';
import { Fault, toFault } from '../../fault';
import { isObject, type JsonObject, omit, tryParseJson } from '../../json';
import { excerpt } from '../../text';
import type { Endpoint } from '../endpoint';
import { replyText } from '../errorText';
import { unclearReplyFault } from '../protocolFault';
import { refusalOf, serverFetch } from '../serverFetch';
import type { Reply } from './envelope';
import { Inbox } from './inbox';
import type { TransportFactory } from './link';

/** MCP Connect answers a larger body with the same 500 that it gives when a tool may have run. */
const LARGEST_BODY_BYTES = 100 * 1024;

/** How the bridge's own SDK refuses a result over the output schema, after the tool has run. */
const OUTPUT_REFUSED =
	/^Structured content does not match|^Failed to validate structured|did not return structured content$/;

/** The bridge ends a process that has been idle for five minutes, and its state with it. */
const KEEP_ALIVE_MS = 2 * 60_000;

const REPORTED = 'The bridge reported: ';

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

/** The bridge flattens every error into the text of a 500. Only the server's own has a code and no more. */
function readFailure(words: string): Reply {
	const text = words.replace(/^Failed to process request: /, '');
	const [prefix, code] = /^(?:MCP error (-?\d+): )+/.exec(text) ?? [''];
	const message = text.slice(prefix.length);
	if (/^request timed out$/i.test(message)) {
		const remedy =
			'MCP Connect has no setting for that. For longer calls, run the command behind mcp-proxy or supergateway.';
		throw new Fault('timeout', 'The bridge ended the request after 60 s (timed out)', remedy);
	}
	if (code ? OUTPUT_REFUSED.test(message) : message.startsWith('[')) {
		const remedy = 'Run the command behind another bridge, or have the server corrected.';
		const what = 'The server answered, but the bridge dropped the result over its form';
		throw new Fault('protocol', what, remedy);
	}
	if (!code) throw new Fault('protocol', REPORTED + excerpt(text), 'Read its log.');
	return { kind: 'error', id: null, error: { code: Number(code), message } };
}

async function forward(
	endpoint: Endpoint,
	{ method, params = {} }: Pick<JSONRPCRequest, 'method' | 'params'>,
	signal: AbortSignal,
): Promise<Reply> {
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
	const text = await response.text();
	if (!response.ok) return readFailure(replyText(text));
	const result = tryParseJson(text);
	if (isObject(result)) return { kind: 'result', id: null, result };
	throw unclearReplyFault(url.host, replyText(text));
}

const isUnknownMethod = (reply: Reply): boolean =>
	reply.kind === 'error' && reply.error.code === METHOD_NOT_FOUND;

async function assertStarts(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
	const failure = await forward(endpoint, { method: 'ping' }, signal).then(
		(reply) => reply.kind === 'error' && !isUnknownMethod(reply) && reply.error.message,
		(error: unknown) => {
			const { code, message } = toFault(error);
			if (code !== 'protocol') throw error;
			return message.replace(REPORTED, '');
		},
	);
	if (failure === false) return;
	const remedy = "Check the command and its arguments, and that it runs on the bridge's machine.";
	throw new Fault('setup', `The bridge could not start the command: ${excerpt(failure)}`, remedy);
}

/** The bridge keeps the server's handshake to itself, so the server is asked for each list. */
async function capabilitiesOf(endpoint: Endpoint, signal: AbortSignal): Promise<JsonObject> {
	const offered = await Promise.all(
		['prompts', 'resources'].map(async (name) => {
			// Any other failure is reported when the list is wanted.
			const isAbsent = await forward(endpoint, { method: `${name}/list` }, signal).then(
				isUnknownMethod,
				() => false,
			);
			return isAbsent ? [] : [[name, {}]];
		}),
	);
	return { tools: {}, ...Object.fromEntries(offered.flat()) };
}

/** The bridge does its own handshake, so ours checks the bridge, the token and the command. */
async function handshake(
	endpoint: Endpoint,
	request: JSONRPCRequest,
	signal: AbortSignal,
): Promise<Reply> {
	await assertAlive(endpoint, signal);
	await assertStarts(endpoint, signal);
	const result = {
		protocolVersion: request.params?.protocolVersion,
		capabilities: await capabilitiesOf(endpoint, signal),
		serverInfo: { name: endpoint.config.name, version: 'unknown' },
	};
	return { kind: 'result', id: null, result };
}

export const bridge: TransportFactory = (link) => {
	const closing = new AbortController();
	const deliver = (message: JSONRPCMessage): void => transport.onmessage?.(message);
	const inbox = new Inbox(link.results, deliver);
	// A bridge that is down is reported by the next request.
	const ping = (): void =>
		void forward(link.endpoint(), { method: 'ping' }, closing.signal).catch(() => {});
	let keepAlive: NodeJS.Timeout | undefined;
	const transport: Transport = {
		async start() {
			keepAlive = setInterval(ping, KEEP_ALIVE_MS).unref();
		},
		async send(message, options) {
			if (!('id' in message && 'method' in message)) return;
			// The bridge also ends a process that is too busy with a call to answer a ping.
			keepAlive?.refresh();
			const signal = AbortSignal.any([closing.signal, options?.requestSignal ?? closing.signal]);
			const ask = message.method === 'initialize' ? handshake : forward;
			const reply = await ask(link.endpoint(), message, signal);
			inbox.receive([reply], inbox.sent(message)).forEach(deliver);
		},
		async close() {
			clearInterval(keepAlive);
			closing.abort();
			transport.onclose?.();
		},
	};
	return transport;
};
