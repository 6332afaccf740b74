import { join } from 'node:path';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { startProgram } from '../../scripts/n8n/process';
import { EVERYTHING } from '../../scripts/standIns/bridge';
import { serve, sparePort } from '../../scripts/standIns/http';
import { startMcpServer } from '../../scripts/standIns/mcpServer';
import { followPlan, startScriptedModel } from '../../scripts/standIns/models/scriptedModel';
import { kept } from './cleanUp';

export const object = (properties, required = []) => ({ type: 'object', properties, required });
export const text = { type: 'string' };

export const tickets = () => [
	{
		name: 'get_ticket',
		description: 'Reads a ticket.',
		annotations: { readOnlyHint: true },
		inputSchema: object({ id: text }, ['id']),
		run: ({ id }) => `ticket ${id} is open`,
	},
	{
		name: 'close_ticket',
		description: 'Closes a ticket.',
		annotations: { destructiveHint: true },
		inputSchema: object({ id: text, note: text, user: text }, ['id']),
		run: ({ id }) => `closed ${id}`,
	},
	{
		name: 'count',
		description: 'Counts its calls in this session.',
		run: (_args, { state }) => `count ${(state.count = (state.count ?? 0) + 1)}`,
	},
];

export const mcpServer = (options = {}) => kept(startMcpServer({ tools: tickets(), ...options }));
export const scriptedModel = (script = followPlan, cache) =>
	kept(startScriptedModel(script, cache));
export const httpServer = (handler) => kept(serve(handler));

export async function thirdParty(commandFor, env = {}) {
	const port = await sparePort();
	const url = `http://127.0.0.1:${port}`;
	const program = await startProgram(commandFor(String(port)), {
		env: { PATH: process.env.PATH, PORT: String(port), ...env },
		logFile: join(mkdtempSync(join(tmpdir(), 'mcp-insight-server-')), 'log'),
		isReady: () => fetch(`${url}/nothing`),
	});
	return kept({ url, log: program.log, close: program.kill });
}

/** The reference server. It would listen on every interface, so a preload keeps it on loopback. */
export const everything = (transport = 'streamableHttp') =>
	thirdParty(() => [
		process.execPath,
		'--require',
		join(__dirname, 'loopbackOnly.cjs'),
		...EVERYTHING.args,
		transport,
	]);

/** A server that speaks stdio, behind mcp-proxy, on /mcp and /sse. */
const proxied = (args, flags = []) =>
	thirdParty((port) => [
		process.execPath,
		'node_modules/.bin/mcp-proxy',
		'--host',
		'127.0.0.1',
		'--port',
		port,
		...flags,
		'--',
		process.execPath,
		...args,
	]);

export const proxiedEverything = (...flags) => proxied(EVERYTHING.args, flags);

export const filesystem = (folder) =>
	proxied([require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'), folder]);

/** A server that refuses every request with a 401 while `isDown` is set. Unlike an outage, that is not waited out. */
export async function failingServer(options) {
	const intercept = (_request, response) => server.isDown && response.writeHead(401).end();
	const server = await mcpServer({ ...options, intercept });
	return server;
}
