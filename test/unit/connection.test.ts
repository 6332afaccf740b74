import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { systemClock } from '../../core/clock';
import { testConnection } from '../../core/mcp/connectionTest';
import { ServerClient } from '../../core/mcp/serverClient';
import { SessionPool } from '../../core/mcp/sessionPool';
import { SessionSlot } from '../../core/mcp/sessionSlot';
import { directNetwork } from '../../core/net/directNetwork';
import { networkFault, unreachableRemedy } from '../../core/net/networkFault';
import { sendJson, sparePort, until } from '../../scripts/standIns/http';
import { kept } from '../support/cleanUp';
import { clientAt, endpointAt } from '../support/core';
import { httpServer, mcpServer } from '../support/servers';

const tool = (name) => ({ name, annotations: {}, inputSchema: { type: 'object' } });
const client = (...args) => kept(clientAt(...args));
const report = (endpoint) => testConnection(async () => endpoint, { clock: systemClock });
const onCall = (handle) =>
	mcpServer({
		intercept: (seen, response) => seen.method === 'tools/call' && handle(response, seen) !== false,
	});
const URLS = {
	streamableHttp: (url) => url,
	sse: (url) => url.replace('/mcp', '/sse'),
	websocket: (url) => url.replace('http', 'ws').replace('/mcp', '/ws'),
};
const TRANSPORTS = Object.keys(URLS);

describe('errors tell the causes apart', () => {
	const answering = async (status, headers = {}) =>
		(await httpServer((_request, response) => response.writeHead(status, headers).end('x'))).url;

	test.each([
		['refused', async () => `http://127.0.0.1:${await sparePort()}`, /refused the connection/],
		[
			'tls',
			async () => (await answering(200)).replace('http', 'https'),
			/TLS handshake.*http:\/\//,
		],
		[
			'unauthorized',
			() => answering(401, { 'www-authenticate': 'Bearer resource_metadata="x"' }),
			/HTTP 401.*OAuth/,
		],
		['unauthorized', async () => (await answering(401)).replace('http', 'ws'), /HTTP 401/],
		['forbidden', () => answering(403), /HTTP 403.*permission/],
		['notFound', () => answering(404), /HTTP 404.*often ends in \/mcp/],
		['htmlPage', () => answering(200, { 'content-type': 'text/html' }), /HTML page/],
		['protocol', () => answering(200, { 'content-type': 'application/json' }), /not valid MCP/],
		[
			'redirect',
			() => answering(302, { location: '/login' }),
			/redirected to .*\/login.*sign-in page/,
		],
		['redirect', () => answering(307, { location: '/again' }), /more than 5 times/],
	])('%s', async (errorCode, makeUrl, message) => {
		expect(await report(endpointAt(await makeUrl()))).toMatchObject({
			status: 'error',
			errorCode,
			errorMessage: expect.stringMatching(message),
		});
	});

	test('dns', async () => {
		const lookup = (_host, _options, done) =>
			done(Object.assign(new Error('not found'), { code: 'ENOTFOUND' }));
		const route = {
			network: directNetwork({ assertAllowed: async () => {}, lookup }),
			assertAllowed() {},
		};
		expect(await report({ ...endpointAt('https://typo.example/mcp'), route })).toMatchObject({
			errorCode: 'dns',
		});
	});

	test.each(['sse', 'websocket'])('the wrong transport, %s', async (transport) => {
		const { errorMessage } = await report(endpointAt((await mcpServer()).url, {}, { transport }));
		expect(errorMessage).toMatch(/transport (to|on) Auto/);
	});

	test('localhost inside a container', () => {
		expect(unreachableRemedy(new URL('http://localhost:3000'), true)).toContain(
			'host.docker.internal',
		);
		expect(unreachableRemedy(new URL('http://other:3000'), true)).not.toContain('docker');
	});

	test('a handshake that hangs', async () => {
		expect(
			await report(endpointAt((await httpServer(() => {})).url, { connectMs: 100 })),
		).toMatchObject({
			errorCode: 'timeout',
			errorMessage: expect.stringContaining('Connect Timeout'),
		});
	});
});

test('auto finds SSE at any path, and remembers', async () => {
	const server = await mcpServer({
		intercept: (_seen, _response, request) =>
			void (request.url = request.url.replace('/events', '/sse')),
	});
	const url = server.url.replace('/mcp', '/events');
	expect(await (await client(url)).handshake()).toMatchObject({ transport: 'sse' });
	server.requests.length = 0;
	await (await client(url)).handshake();
	expect(server.requests.map(({ method }) => method)).toEqual([
		'GET',
		'initialize',
		'notifications/initialized',
	]);
});

test('an older server that crashes on the new probe is still reached', async () => {
	const server = await mcpServer({
		intercept: ({ method }, response) =>
			method === 'server/discover' && response.writeHead(500).end(),
	});
	expect(await report(endpointAt(server.url))).toMatchObject({ status: 'connected' });
});

test.each([false, true])(
	'one malformed tool does not hide the others (revision 2026-07-28: %s)',
	async (modern) => {
		let deep = {};
		for (let level = 0; level < 70; level++) deep = { properties: { deep } };
		const tools = [
			tool('good'),
			{ name: 'untyped', inputSchema: {} },
			{ name: 7 },
			null,
			tool('good'),
			{ name: 'text', inputSchema: { type: 'string' } },
			{ name: 'deep', inputSchema: deep },
		];
		const result = {
			tools,
			...(modern && { resultType: 'complete', ttlMs: 0, cacheScope: 'private' }),
		};
		const server = await mcpServer({
			modern,
			intercept: ({ method, body }, response) =>
				method === 'tools/list' &&
				(sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result }), true),
		});
		const catalog = await (await client(server.url)).listTools();
		expect(catalog.tools.map(({ name }) => name)).toEqual(['good', 'untyped']);
		expect(catalog.setAside.map(({ name }) => name)).toEqual([
			'entry 3',
			'entry 4',
			'good',
			'text',
			'deep',
		]);
	},
);

describe('limits', () => {
	const many = (length) => Array.from({ length }, (_, n) => tool(`t${n}`));

	test.each([
		[{ tools: many(5_001), pageSize: 2_000 }, /limit of 5,000/],
		[{ tools: many(501), pageSize: 1 }, /limit of 500 pages/],
	])('a list past its limit is refused (%#)', async (options, message) => {
		await expect((await client((await mcpServer(options)).url)).listTools()).rejects.toThrow(
			message,
		);
	});

	test.each(['application/json', 'text/event-stream'])(
		'an endless %s response is cut off while it streams',
		async (type) => {
			const chunk = Buffer.alloc(2 ** 16, 'x');
			const server = await onCall((response) =>
				Readable.from(
					(function* () {
						for (let n = 0; n < 2_000; n++) yield chunk;
					})(),
				).pipe(response.writeHead(200, { 'content-type': type })),
			);
			await expect((await client(server.url)).callTool(tool('count'), {})).rejects.toThrow(
				/over the limit of 32 MB/,
			);
		},
	);

	test.each(['sse', 'websocket'])('so is a result of 33 MB over %s', async (transport) => {
		const server = await mcpServer({
			tools: [{ name: 'big', run: () => 'x'.repeat(33 * 2 ** 20) }],
		});
		await expect(
			(await client(URLS[transport](server.url))).callTool(tool('big'), {}),
		).rejects.toThrow(/over the limit of 32 MB/);
	});
});

describe.each(TRANSPORTS)('over %s', (transport) => {
	const slow = async (run, timing) => {
		const server = await mcpServer({ tools: [{ name: 'slow', run }] });
		return {
			server,
			call: (await client(URLS[transport](server.url), timing)).callTool(tool('slow'), {}),
		};
	};
	const reporting =
		(steps) =>
		async (_args, { progress, signal }) => {
			for (let step = 0; step < steps && !signal.aborted; step++)
				await setTimeout(100).then(() => progress(step, steps).catch(() => {}));
			return 'finished';
		};
	const never = () => new Promise(() => {});

	test('progress extends the timeout, up to the ceiling', async () => {
		const calls = [
			await slow(reporting(15), { requestMs: 1_000 }),
			await slow(reporting(100), { requestMs: 1_000, ceilingMs: 1_500 }),
			await slow(never, { requestMs: 200 }),
		];
		expect(
			await Promise.all(
				calls.map(({ call }) =>
					call.then(
						({ text }) => text,
						({ remedy }) => remedy,
					),
				),
			),
		).toEqual([
			'finished',
			expect.stringContaining('Longest Call'),
			expect.stringContaining('Request Timeout'),
		]);
	});

	test('a dropped stream fails the call without waiting for its timeout', async () => {
		const { server, call } = await slow(never, {
			requestMs: 3_600_000,
			ceilingMs: 3_600_000,
			retries: 2,
		});
		await until('the call', () => server.calls.length);
		for (const socket of server.sockets) socket.destroy();
		await expect(call).rejects.toMatchObject({ code: 'dropped' });
		expect(server.calls).toHaveLength(1);
	});
});

test('a silent stream meets the idle timeout', async () => {
	const server = await onCall((response) =>
		response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders(),
	);
	await expect(
		(await client(server.url, { streamIdleMs: 300 })).callTool(tool('count'), {}),
	).rejects.toThrow(/went silent/);
});

test('a list is retried after a 503, and a call after a 429, each honouring Retry-After', async () => {
	const refusals = { 'tools/list': [503, 503], 'tools/call': [429] };
	const server = await mcpServer({
		intercept: ({ method }, response) =>
			refusals[method]?.length > 0 &&
			response
				.writeHead(refusals[method].pop(), method === 'tools/call' ? { 'retry-after': '7' } : {})
				.end(),
	});
	const sleeps = [];
	const slot = new SessionSlot();
	const retrying = new ServerClient(endpointAt(server.url, { retries: 2, backoffMs: 100 }), {
		slot,
		clock: { ...systemClock, sleep: async (ms) => void sleeps.push(ms) },
	});
	await retrying.callTool((await retrying.listTools()).tools[2], {});
	await slot.close('end');
	expect([sleeps, server.calls.length]).toEqual([[100, 200, 7_000], 1]);
});

test('many calls that meet an expired session share one new session, and each runs once', async () => {
	const server = await mcpServer();
	const shared = await client(server.url);
	await shared.listTools();
	server.sessions.clear();
	await Promise.all(Array.from({ length: 20 }, () => shared.callTool(tool('count'), {})));
	expect([server.count('initialize'), server.calls.length]).toEqual([2, 20]);
	expect([shared.takeNotice(), shared.takeNotice()]).toEqual([
		expect.stringContaining('is lost'),
		undefined,
	]);
});

test.each([
	[false, 1],
	[true, 0],
])(
	'an idle session is let go after its wait (other workers: %s, DELETEs: %i)',
	async (hasOtherWorkers, deletes) => {
		const server = await mcpServer();
		const pool = new SessionPool({ idleMs: 100, hasOtherWorkers });
		const slot = pool.slot('1', 'key', () => new SessionSlot());
		const isHeld = () => pool.tenants.has('1');
		pool.keepUntil('1', Date.now() + 3_600_000);
		await new ServerClient(endpointAt(server.url), { slot, clock: systemClock }).listTools();
		await setTimeout(400);
		expect(isHeld()).toBe(true);
		pool.keepUntil('1', 0);
		await until('the idle timeout', () => !isHeld() && server.count('DELETE') >= deletes);
		expect(server.count('DELETE')).toBe(deletes);
	},
);

test('a route that is lost after the request went out does not count as never sent', () => {
	const hadNoEffect = (syscall) =>
		networkFault({ code: 'EHOSTUNREACH', syscall }, new URL('http://host')).details.hadNoEffect;
	expect([hadNoEffect('connect'), hadNoEffect('read')]).toEqual([true, undefined]);
});
