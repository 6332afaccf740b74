import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Listening, sendJson, serve } from './http';

export const BRIDGE_TOKEN = 'bridge-token-123';

/** A stand-in for MCP Connect 2.0, which is in no registry. It runs real stdio servers. */
export async function startBridge(): Promise<Listening> {
	const clients = new Map<string, Promise<Client>>();
	async function connect(
		command: string,
		args: string[],
		env: Record<string, string>,
	): Promise<Client> {
		const client = new Client({ name: 'bridge', version: '2.0' });
		await client.connect(new StdioClientTransport({ command, args, env, stderr: 'ignore' }));
		return client;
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
			if (!/^(ping|(tools|prompts|resources)\/.*)$/.test(method))
				throw new Error(`Unsupported method: ${method}`);
			const key = JSON.stringify([serverPath, args, env]);
			if (!clients.has(key)) clients.set(key, connect(serverPath, args, env));
			sendJson(
				response,
				200,
				await (
					await (clients.get(key) as Promise<Client>)
				).request({ method, params }, ResultSchema),
			);
		} catch (error) {
			sendJson(response, 500, { error: `Failed to process request: ${error.message}` });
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
