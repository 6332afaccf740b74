import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Server as LegacyServer } from '@modelcontextprotocol/sdk/server/index.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
	CallToolRequestSchema,
	GetPromptRequestSchema,
	ListToolsRequestSchema,
	ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, McpServer as SdkServer } from '@modelcontextprotocol/server';
import { type WebSocket, WebSocketServer } from 'ws';
import type { JsonObject } from '../../core/json';
import { type Listening, sendJson, serve } from './http';

export interface CallContext {
	/** Lasts as long as the session. */
	state: JsonObject;
	signal?: AbortSignal;
	progress(progress: number, total: number): Promise<void>;
	/** The SDK's own server and its context of the request, which differ between the revisions. */
	sdk: { server: unknown; request: unknown; params: JsonObject };
}

export interface ServedTool extends JsonObject {
	name: string;
	/** Returns text, or a whole result. */
	run?(args: JsonObject, context: CallContext): unknown;
}

export interface SeenRequest {
	method: string;
	headers: IncomingHttpHeaders;
	body?: { id?: unknown; method?: string; params?: JsonObject };
}

export interface McpOptions {
	tools: ServedTool[];
	name?: string;
	/** Speaks only revision 2026-07-28. Otherwise it has sessions, on /mcp, /sse and /ws. */
	modern?: boolean;
	/** Has a prompt of every name and a resource at every URI, whose text is that name or URI. */
	echoes?: boolean;
	/** Further options for the SDK's server. */
	sdkOptions?: { capabilities?: JsonObject } & JsonObject;
	pageSize?: number;
	latencyMs?: number;
	port?: number;
	/** Answers a request itself if it returns true. For an upgrade there is no response, and true refuses it. */
	intercept?(
		seen: SeenRequest,
		response: ServerResponse | undefined,
		request: IncomingMessage,
	): unknown;
}

export interface McpServer extends Listening {
	options: McpOptions;
	requests: SeenRequest[];
	calls: Array<{ name: string; args: JsonObject; at: number }>;
	sessions: Map<string, StreamableHTTPServerTransport | SSEServerTransport>;
	count(method: string): number;
}

function socketTransport(socket: WebSocket): Transport {
	const transport: Transport = {
		start: async () => {},
		send: async (message) => socket.send(JSON.stringify(message)),
		close: async () => socket.close(),
	};
	socket.on('message', (data) => transport.onmessage?.(JSON.parse(String(data))));
	return transport;
}

/** An MCP server on the official SDKs, which records what reaches it. */
export async function startMcpServer(options: McpOptions): Promise<McpServer> {
	const info = { name: options.name ?? 'test-server', version: '1.2.3' };

	const requests: McpServer['requests'] = [];
	const calls: McpServer['calls'] = [];
	const sessions: McpServer['sessions'] = new Map();

	function list({ params }: { params?: { cursor?: string } }): never {
		const { tools, pageSize = tools.length } = options;
		const end = Number(params?.cursor ?? 0) + pageSize;
		const page = tools
			.slice(end - pageSize, end)
			.map((tool) => ({ inputSchema: { type: 'object' }, ...tool, run: undefined }));
		return { tools: page, ...(end < tools.length && { nextCursor: String(end) }) } as never;
	}

	async function call(
		{ name, arguments: args = {} }: { name: string; arguments?: JsonObject },
		context: CallContext,
	): Promise<never> {
		calls.push({ name, args, at: performance.now() });
		const result =
			(await options.tools.find((tool) => tool.name === name)?.run?.(args, context)) ??
			`${name} ran with ${JSON.stringify(args)}`;
		return (
			typeof result === 'string' ? { content: [{ type: 'text', text: result }] } : result
		) as never;
	}

	function connectLegacy(transport: Transport): Promise<void> {
		const server = new LegacyServer(info, {
			...options.sdkOptions,
			capabilities: {
				tools: {},
				...(options.echoes && { prompts: {}, resources: {} }),
				...options.sdkOptions?.capabilities,
			},
		});
		const state = {};
		server.setRequestHandler(ListToolsRequestSchema, list);
		server.setRequestHandler(CallToolRequestSchema, ({ params }, request) =>
			call(params, {
				state,
				signal: request.signal,
				sdk: { server, request, params },
				progress: (progress, total) =>
					request.sendNotification({
						method: 'notifications/progress',
						params: {
							progressToken: params._meta?.progressToken ?? '',
							progress,
							total,
							message: 'working',
						},
					}),
			}),
		);
		if (options.echoes) {
			server.setRequestHandler(GetPromptRequestSchema, ({ params }) => ({
				messages: [{ role: 'user', content: { type: 'text', text: params.name } }],
			}));
			server.setRequestHandler(ReadResourceRequestSchema, ({ params: { uri } }) => ({
				contents: [{ uri, text: uri }],
			}));
		}
		return server.connect(transport);
	}

	const handleModern = toNodeHandler(
		createMcpHandler(
			() => {
				const { server } = new SdkServer(info, {
					...options.sdkOptions,
					capabilities: { tools: {} },
				});
				server.setRequestHandler('tools/list', list);
				server.setRequestHandler('tools/call', ({ params }, request) =>
					call(params, { state: {}, progress: async () => {}, sdk: { server, request, params } }),
				);
				return server;
			},
			{ legacy: 'reject' },
		),
	);

	async function handleLegacy(
		request: IncomingMessage,
		response: ServerResponse,
		body: SeenRequest['body'],
	): Promise<unknown> {
		const { pathname, searchParams } = new URL(request.url as string, 'http://localhost');
		const id = String(request.headers['mcp-session-id'] ?? searchParams.get('sessionId') ?? '');
		const session = sessions.get(id);
		if (session instanceof SSEServerTransport)
			return session.handlePostMessage(request, response, body);
		if (session) return session.handleRequest(request, response, body);
		if (pathname === '/sse' && request.method === 'GET') {
			const transport = new SSEServerTransport('/messages', response);
			sessions.set(transport.sessionId, transport);
			response.on('close', () => sessions.delete(transport.sessionId));
			return connectLegacy(transport);
		}
		if (id || pathname !== '/mcp') return sendJson(response, 404, { error: 'Not found' });
		if (body?.method !== 'initialize')
			return sendJson(response, 400, { error: 'Send initialize first' });
		const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
			sessionIdGenerator: randomUUID,
			onsessioninitialized: (opened) => void sessions.set(opened, transport),
			onsessionclosed: (closed) => void sessions.delete(closed),
		});
		await connectLegacy(transport);
		return transport.handleRequest(request, response, body);
	}

	const listening = await serve(async (request, response) => {
		const body =
			request.method === 'POST' ? ((await json(request)) as SeenRequest['body']) : undefined;
		const seen = { method: body?.method ?? String(request.method), headers: request.headers, body };
		requests.push(seen);
		if (options.latencyMs) await setTimeout(options.latencyMs);
		if (await options.intercept?.(seen, response, request)) return;
		await (options.modern
			? handleModern(request, response, body)
			: handleLegacy(request, response, body));
	}, options.port);

	const sockets = new WebSocketServer({ noServer: true });
	listening.server.on('upgrade', async (request, socket, head) => {
		const seen = { method: 'UPGRADE', headers: request.headers };
		requests.push(seen);
		if (request.url !== '/ws' || (await options.intercept?.(seen, undefined, request)))
			socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
		else
			sockets.handleUpgrade(request, socket, head, (client) =>
				connectLegacy(socketTransport(client)),
			);
	});

	const count = (method: string): number =>
		requests.filter((seen) => seen.method === method).length;
	return { ...listening, url: `${listening.url}/mcp`, options, requests, calls, sessions, count };
}
