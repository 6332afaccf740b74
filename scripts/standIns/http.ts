import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';

export interface Listening {
	url: string;
	port: number;
	server: Server;
	sockets: Set<Socket>;
	close(): Promise<void>;
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Serves on loopback only. Closing drops open connections too. */
export async function serve(handler: Handler, port = 0): Promise<Listening> {
	const server = createServer((request, response) => {
		Promise.try(handler, request, response).catch((error) => response.destroy(error));
	});
	const sockets = new Set<Socket>();
	server.on('connection', (socket) =>
		sockets.add(socket.on('close', () => sockets.delete(socket))),
	);
	await once(server.listen(port, '127.0.0.1'), 'listening');
	const bound = (server.address() as AddressInfo).port;
	return {
		url: `http://127.0.0.1:${bound}`,
		port: bound,
		server,
		sockets,
		async close() {
			for (const socket of sockets) socket.destroy();
			await new Promise((resolve) => server.close(resolve));
		},
	};
}

export function sendJson(
	response: ServerResponse,
	status: number,
	body: unknown,
	headers: Record<string, string> = {},
): void {
	response
		.writeHead(status, { 'content-type': 'application/json', ...headers })
		.end(JSON.stringify(body));
}

export async function sparePort(wanted = 0): Promise<number> {
	const { port, close } = await serve(() => {}, wanted);
	await close();
	return port;
}

/** Polls until the check gives something. */
export async function until<Value>(
	what: string,
	check: () => Value | Promise<Value>,
	timeoutMs = 60_000,
	everyMs = 50,
): Promise<NonNullable<Exclude<Value, false>>> {
	for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await setTimeout(everyMs)) {
		const value = await check();
		if (value) return value as NonNullable<Exclude<Value, false>>;
	}
	throw new Error(`Gave up waiting for ${what}`);
}
