import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { messageOf } from '../../core/fault';
import { type Listening, sendJson, serve } from './http';

export const BRIDGE_TOKEN = 'bridge-token-123';
const IDLE_MS = 5 * 60_000;

/**
 * A stand-in for MCP Connect 2.0, which is in no registry. It runs real stdio servers. Like the real
 * one, it shares a process among all callers of a command, pings it before each request, ends it
 * after five idle minutes, and has the SDK check each result. The real one's timeout is
 * always the SDK's 60 s.
 */
export async function startBridge(timeout = 60_000): Promise<Listening> {
	const clients = new Map<string, Promise<Client>>();
	const lastUsed = new Map<string, number>();
	async function connect(
		command: string,
		args: string[],
		env: Record<string, string>,
	): Promise<Client> {
		const client = new Client({ name: 'bridge', version: '2.0' });
		await client.connect(new StdioClientTransport({ command, args, env, stderr: 'ignore' }));
		return client;
	}
	async function clientFor(...command: Parameters<typeof connect>): Promise<Client> {
		const key = JSON.stringify(command);
		const isIdle = Date.now() - (lastUsed.get(key) ?? Infinity) > IDLE_MS;
		lastUsed.set(key, Date.now());
		if (isIdle) await (await clients.get(key))?.close();
		const isAlive = await clients
			.get(key)
			?.then((client) => client.ping())
			.catch(() => false);
		if (isAlive === false) clients.delete(key);
		const client = clients.get(key) ?? connect(...command);
		clients.set(key, client);
		return client;
	}
	function forward(client: Client, method: string, params: never): Promise<unknown> {
		const { name, arguments: args } = params;
		const options = { timeout };
		const requests: Record<string, () => Promise<unknown>> = {
			ping: () => client.ping(options),
			'tools/list': () => client.listTools(params, options),
			'tools/call': () => client.callTool({ name, arguments: args }, undefined, options),
			'prompts/list': () => client.listPrompts(params, options),
			'prompts/get': () => client.getPrompt(params, options),
			'resources/list': () => client.listResources(params, options),
			'resources/templates/list': () => client.listResourceTemplates(params, options),
			'resources/read': () => client.readResource(params, options),
		};
		if (!Object.hasOwn(requests, method)) throw new Error(`Unsupported method: "${method}"`);
		return requests[method]();
	}
	const listening = await serve(async (request, response) => {
		if (request.url === '/health') return sendJson(response, 200, { status: 'ok' });
		if (request.headers.authorization !== `Bearer ${BRIDGE_TOKEN}`)
			return sendJson(response, 401, { error: 'Invalid access token' });
		const raw = await text(request);
		if (raw.length > 100 * 1024) return sendJson(response, 500, { error: 'Internal server error' });
		const { serverPath, args, env, method, params } = JSON.parse(raw);
		if (request.url !== '/bridge' || !serverPath || !method || !params)
			return sendJson(response, 400, { error: 'Invalid request body' });
		try {
			const client = await clientFor(serverPath, args, env);
			sendJson(response, 200, await forward(client, method, params as never));
		} catch (error) {
			sendJson(response, 500, { error: `Failed to process request: ${messageOf(error)}` });
		}
	});
	return {
		...listening,
		async close() {
			await Promise.allSettled([...clients.values()].map(async (client) => (await client).close()));
			await listening.close();
		},
	};
}

/** The reference server, as a stdio command. */
export const EVERYTHING = {
	command: process.execPath,
	args: [require.resolve('@modelcontextprotocol/server-everything/dist/index.js')],
};
