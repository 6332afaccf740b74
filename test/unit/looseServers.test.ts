import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Agent } from 'undici';
import { systemClock } from '../../core/clock';
import { testConnection } from '../../core/mcp/connectionTest';
import { readPrompt, readResource } from '../../core/mcp/contents';
import { readToolResult, resultAsText } from '../../core/mcp/result';
import { readEnvelopes } from '../../core/mcp/transports/envelope';
import { serverSource } from '../../core/tools/serverSource';
import { until } from '../../scripts/standIns/http';
import { kept } from '../support/cleanUp';
import { caseOf, casesOf, clientAt, endpointAt, loopWith, modelAt, SEEDED } from '../support/core';
import { tlsFront } from '../support/internet';
import { looseServer, resultReply } from '../support/looseServer';
import { scriptedModel } from '../support/servers';

const TRANSPORTS = ['streamableHttp', 'sse', 'websocket'];
const TRACK = { name: 'track', annotations: {}, inputSchema: { type: 'object' } };
const TOKEN = { authentication: 'bearer', token: 'made-up-token' };
const EVENTS = { 'content-type': 'text/event-stream' };
const IN_TRANSIT = { content: [{ type: 'text', text: 'in transit' }] };
const GOOD = JSON.stringify(resultReply(IN_TRANSIT).body);
const MODERN = resultReply({
	resultType: 'complete',
	supportedVersions: ['2026-07-28'],
	capabilities: { tools: {}, prompts: {} },
});

const report = (endpoint) => testConnection(async () => endpoint, { clock: systemClock });

async function connect(responses, transport = 'streamableHttp') {
	const server = await looseServer({ responses });
	return { server, client: await kept(clientAt(server.urls[transport])) };
}

/** What a call came to: `text` if it succeeded, and otherwise `message`. */
const outcomeOf = (client, args = {}) =>
	client.callTool(TRACK, args).then(
		(result) => ({ [result.isError ? 'message' : 'text']: resultAsText(result) }),
		({ explanation, code }) => ({ message: explanation, code }),
	);

const callAnswered = async (reply, transport) =>
	outcomeOf((await connect({ 'tools/call': reply }, transport)).client);

async function overTls(server, path, credential) {
	const { port, caFile } = await tlsFront([], () => server.port);
	const agent = await kept(new Agent({ connect: { ca: readFileSync(caFile) }, allowH2: false }));
	const client = await kept(clientAt(`https://127.0.0.1:${port}${path}`, {}, credential));
	const send = (url, request) =>
		agent.request({ ...request, origin: url.origin, path: url.pathname });
	client.endpoint.route = { network: { send }, assertAllowed() {} };
	return client;
}

test.each(casesOf('server-'))('%s', async (name) => {
	const { input, expected } = caseOf(name);
	const { operation, path = '/mcp', credential, tls } = input;
	const server = await looseServer(input);
	const client = await (tls
		? overTls(server, path, credential)
		: kept(clientAt(server.url + path)));
	// Where a case allows several results, the first is the best.
	const { textContains, messageMatches, toolCount } = expected.anyOf?.[0] ?? expected;
	expect(await (operation === 'test' ? report(client.endpoint) : outcomeOf(client))).toMatchObject({
		...(textContains && { text: expect.stringContaining(textContains) }),
		...(messageMatches && { message: expect.stringMatching(messageMatches) }),
		...(toolCount && { toolCount }),
	});
});

describe('data is not lost over its form', () => {
	test.each([
		[{ content: 'in transit' }, 'in transit'],
		[{ content: { type: 'text', text: 'in transit' }, isError: null }, 'in transit'],
		[{ content: ['in', null, [{ text: 'transit' }]] }, 'in\ntransit'],
		[{ content: [{ type: 'text', text: { state: 1 } }] }, '{"state":1}'],
		[{ content: [{ type: 'text', text: 0 }] }, '0'],
		[{ content: [{ type: 'text', text: 'a', data: '', mimeType: '', resource: {} }] }, 'a'],
		[{ content: [{ type: 'json', json: [] }] }, '[]'],
		[{ content: [{ type: 'table', data: 'a' }] }, '{"type":"table","data":"a"}'],
		[{ content: [{ type: 'image', url: 'a:b' }] }, '{"type":"image","url":"a:b"}'],
		[{ content: [{ id: 7, state: null }] }, '{"id":7,"state":null}'],
		[{ content: [{ type: 'resource', resource: { text: { a: 1 }, blob: null } }] }, '{"a":1}'],
		[{ content: null, structuredContent: [1] }, '[1]'],
		[{ content: [], structured_content: { a: 1 } }, '{"a":1}'],
		[{ content: [], rows: [1] }, '{"rows":[1]}'],
		[{ toolResult: 'in transit' }, 'in transit'],
		[{ result: { toolResult: { state: 1 } } }, '{"state":1}'],
	])('%j', (raw, text) => {
		const result = readToolResult(raw);
		expect([resultAsText(result), result.isError]).toEqual([text, false]);
	});

	test.each([
		{ data: 'data:image/png;base64,iVBORw==' },
		{ data: 'iVBORw==', mime_type: 'image/png' },
		{ source: { type: 'base64', media_type: 'image/png', data: 'iVBORw==' } },
	])('the image %j', (block) => {
		expect(readToolResult({ content: [{ type: 'image', ...block }] }).files).toEqual([
			{ mimeType: 'image/png', data: 'iVBORw==' },
		]);
	});

	test('any JSON in any place of a result can be read, and its words come through', () => {
		const around = fc.dictionary(
			fc.constantFrom('annotations', '_meta', 'x', 'uri'),
			fc.jsonValue(),
		);
		const type = fc.oneof(fc.constantFrom('text', 'image', 'json', 'resource'), fc.jsonValue());
		const key = fc.constantFrom('text', 'json', 'data', 'value', 'resource');
		fc.assert(
			fc.property(around, type, key, fc.jsonValue(), (others, type, key, junk) => {
				const block = { ...others, type, [key]: 'in transit' };
				const texts = [
					resultAsText(readToolResult({ content: [junk, block], _meta: junk })),
					readPrompt({ messages: [junk, { role: junk, content: block }] }).json.text,
					readResource({ contents: [junk, block] }).json.text,
				];
				return texts.every((text) => text.includes('in transit'));
			}),
			SEEDED,
		);
	});

	test('any text can be read for messages, and a result beside any junk is found', () => {
		fc.assert(
			fc.property(fc.oneof(fc.string(), fc.json()), (junk) =>
				readEnvelopes(`${junk}\n${GOOD}`).some(({ result }) => result?.content),
			),
			SEEDED,
		);
	});

	describe.each(TRANSPORTS)('over %s', (transport) => {
		test.each([
			[{ id: '$ID', result: { ...IN_TRANSIT, _meta: null }, error: null, took: 3 }],
			[[{ jsonrpc: '2.0', id: '$ID', result: IN_TRANSIT, error: { code: 0, message: '' } }]],
			[{ jsonrpc: '2.0', id: '$ID', result: 'in transit' }],
			[{ jsonrpc: '2.0', id: '$ID', method: 'tools/call', result: IN_TRANSIT.content }],
			[GOOD.replace('"content"', '"score":NaN,"content"')],
		])('%j', async (body) => {
			expect(await callAnswered({ body }, transport)).toEqual({ text: 'in transit' });
		});

		test('a handshake with nulls and gaps, and a notification that is refused', async () => {
			const capabilities = {
				tools: { listChanged: 'no' },
				extensions: true,
				prompts: null,
				resources: { subscribe: null },
				logging: [],
			};
			const error = { code: -32601, message: 'Method not found' };
			const responses = {
				initialize: resultReply({
					capabilities,
					serverInfo: { name: 'depot' },
					instructions: null,
				}),
				'notifications/initialized': { status: 400, body: { jsonrpc: '2.0', id: null, error } },
			};
			const { client } = await connect(responses, transport);
			expect(await report(client.endpoint)).toMatchObject({ toolCount: 1, warnings: [] });
		});

		test('every request has a User-Agent', async () => {
			const { client, server } = await connect({}, transport);
			await outcomeOf(client);
			expect(new Set(server.requests.map(({ headers }) => headers['user-agent']))).toEqual(
				new Set(['n8n-nodes-mcp-insight']),
			);
		});
	});

	test.each([
		['as text/plain', { headers: { 'content-type': 'text/plain' }, body: GOOD }],
		[
			'after a warning',
			{ headers: { 'content-type': 'text/html' }, body: `<b>Notice</b>\n${GOOD}` },
		],
		[
			'compressed',
			({ id }) => ({
				headers: { 'content-encoding': 'gzip' },
				body: gzipSync(GOOD.replace('"$ID"', id)),
			}),
		],
		['with no envelope', { body: IN_TRANSIT }],
		['with a wrong id', { body: GOOD.replace('"$ID"', '0') }],
		[
			'with a wrong id in a stream',
			{ headers: EVENTS, body: `data: ${GOOD.replace('"$ID"', '0')}\n\n` },
		],
		['as a stream that is called JSON', { body: `event: message\ndata: ${GOOD}\n\n` }],
		[
			'as an unfinished event of another name',
			{ headers: EVENTS, body: `event: x\ndata: ${GOOD}` },
		],
		['with status 500', { status: 500, body: GOOD }],
	])('a result %s', async (_name, reply) => {
		expect(await callAnswered(reply)).toEqual({ text: 'in transit' });
	});

	test('under revision 2026-07-28', async () => {
		const { client } = await connect({
			'server/discover': MODERN,
			'tools/call': resultReply({ content: [{ type: 'json', json: 1 }] }),
			'prompts/list': resultReply({ prompts: [null, { name: 'a', arguments: null }] }),
			'prompts/get': resultReply({ description: null, messages: [{ content: 'Hello' }] }),
		});
		expect((await client.handshake()).protocolVersion).toBe('2026-07-28');
		expect(await outcomeOf(client)).toEqual({ text: '1' });
		expect(await client.list('prompts')).toEqual([{ name: 'a' }]);
		expect(readPrompt(await client.getPrompt('a', {})).json.text).toBe('Hello');
	});
});

describe("a server's own words reach the user", () => {
	const LOCKED = 'The parcel is locked';
	const failing = (error, id = '$ID') => ({ jsonrpc: '2.0', id, error });
	const HTML = { 'content-type': 'text/html' };

	test.each([
		[{ body: failing(LOCKED) }, 'rejected'],
		[{ body: failing({ code: 'E_LOCK', message: LOCKED }) }, 'rejected'],
		[{ body: failing({ code: -32603, message: 'Internal error', data: LOCKED }) }, 'rejected'],
		[{ body: failing({ code: 1, message: null, data: { why: LOCKED } }) }, 'rejected'],
		[{ body: { error: true, message: LOCKED } }, 'rejected'],
		[{ headers: EVENTS, body: `data: ${JSON.stringify(failing(LOCKED, null))}\n\n` }, 'rejected'],
		[{ status: 500, body: failing({ code: -32603, message: LOCKED }) }, 'rejected'],
		[{ status: 404, body: failing({ code: -32602, message: LOCKED }) }, 'rejected'],
		[{ status: 404, body: { detail: LOCKED } }, 'notFound'],
		[{ status: 500, headers: HTML, body: `<html><pre>${LOCKED}</pre></html>` }, 'unavailable'],
		[
			{ status: 401, headers: { 'www-authenticate': `Bearer error_description="${LOCKED}"` } },
			'unauthorized',
		],
		[{ headers: HTML, body: `<html><title>${LOCKED}</title></html>` }, 'protocol'],
		[{ body: { code: 1001, msg: LOCKED, success: false } }, 'protocol'],
		[{ headers: EVENTS, body: `event: error\ndata: ${LOCKED}\n\n` }, 'protocol'],
		[{ headers: EVENTS, body: `data: ${LOCKED}\n\n` }, 'protocol'],
		[resultReply({ error: LOCKED }), undefined],
		[resultReply({ is_error: true, content: LOCKED }), undefined],
		[resultReply({ isError: 'true', content: 'Failed', error: LOCKED }), undefined],
	])('%j', async (reply, code) => {
		const outcome = await callAnswered(reply);
		expect(outcome).toEqual({ code, message: expect.stringContaining(LOCKED) });
		expect(outcome.message).not.toMatch(/URL|invalid_/);
	});

	test.each([
		{ status: 400, body: failing({ code: -32600, message: LOCKED }, null) },
		{ status: 400, body: LOCKED },
		{ body: failing({ code: -32000, message: LOCKED }, null) },
	])('in a handshake: %j', async (initialize) => {
		const { errorMessage } = await report((await connect({ initialize })).client.endpoint);
		expect(errorMessage).toContain(LOCKED);
		expect(errorMessage).not.toContain('URL');
	});

	test.each(['sse', 'websocket'])(
		'over %s, an error with no id goes to the call that is left unanswered',
		async (transport) => {
			const answer = ({ params }) =>
				params.arguments.isLocked
					? setTimeout(200, { body: failing({ code: -32603, message: LOCKED }, null) })
					: setTimeout(2_500, { body: GOOD });
			const { client } = await connect({ 'tools/call': answer }, transport);
			expect(await Promise.all([outcomeOf(client), outcomeOf(client, { isLocked: true })])).toEqual(
				[{ text: 'in transit' }, { code: 'protocol', message: expect.stringContaining(LOCKED) }],
			);
		},
	);

	test('as the reason for closing a WebSocket', async () => {
		expect((await callAnswered({ close: [1008, LOCKED] }, 'websocket')).message).toContain(LOCKED);
	});

	test("a tool's own 404 is no lost session, so the call is not sent again", async () => {
		const { client, server } = await connect({
			initialize: { ...resultReply({ capabilities: {} }), headers: { 'mcp-session-id': 'a' } },
			'tools/call': { status: 404, body: failing({ code: -32000, message: 'No such parcel' }) },
		});
		expect((await outcomeOf(client)).message).toContain('No such parcel');
		expect(server.count('tools/call')).toBe(1);
	});
});

describe('behind a proxy', () => {
	test('an SSE address with an inner host name is used on our own origin', async () => {
		const sse = { endpoint: 'http://127.0.0.1:1/messages?id=1', postPath: '/messages' };
		const { urls } = await looseServer({ sse });
		expect(await outcomeOf(await kept(clientAt(urls.sse)))).toEqual({ text: 'in transit' });
	});

	test('an SSE address that leads nowhere is named, and the URL is not blamed', async () => {
		const { urls } = await looseServer({ sse: { endpoint: '/messages', postPath: '/other' } });
		expect((await report(endpointAt(urls.sse))).errorMessage).toMatch(
			/^(?!.*URL).*\/messages.*404/,
		);
	});

	test('plain http is never advised for a token', async () => {
		const routes = { '/mcp': { status: 307, headers: { location: 'http://$HOST/mcp' } } };
		const server = await looseServer({ routes });
		const outcomes = [
			await outcomeOf(await overTls(server, '/mcp', TOKEN)),
			await outcomeOf(await kept(clientAt(server.url.replace('http', 'https'), {}, TOKEN))),
		];
		expect(outcomes.map(({ code }) => code)).toEqual(['redirect', 'tls']);
		for (const { message } of outcomes) expect(message).not.toMatch(/put it in|start with http:/);
	});
});

describe('lists', () => {
	const pages = (byCursor) => ({
		'tools/list'({ params }) {
			const [names, nextCursor] = byCursor[params.cursor ?? 'first'] ?? [];
			if (!names) return { body: { id: '$ID', error: { code: -32602, message: 'Bad cursor' } } };
			return resultReply({ tools: [...names].map((name) => ({ name })), nextCursor });
		},
	});

	test.each([
		['points at itself', { first: ['a', 'x'], x: ['b', 'x'] }, false, 'ab', 1],
		['is ignored', { first: ['ab', 'x'], x: ['ab', 'y'] }, false, 'ab', 1],
		['leads back', { first: ['a', 'x'], x: ['b', 'y'], y: ['ac', 'x'] }, false, 'abc', 1],
		['is a number', { first: ['a', 2], 2: ['b', null] }, false, 'ab', 0],
		['is empty', { first: ['a', ''], '': ['b'] }, false, 'a', 0],
		['is empty under 2026-07-28', { first: ['a', ''], '': ['b'] }, true, 'ab', 0],
		['is empty and ignored', { first: ['a', ''], '': ['a', ''] }, true, 'a', 1],
		['is empty and refused', { first: ['a', ''] }, true, 'a', 1],
	])('a cursor that %s', async (_name, byCursor, isModern, names, warnings) => {
		const { client } = await connect({
			...pages(byCursor),
			...(isModern && { 'server/discover': MODERN }),
		});
		const { tools, setAside } = await client.listTools();
		expect([tools.map(({ name }) => name).join(''), setAside]).toEqual([names, []]);
		expect((await report(client.endpoint)).warnings).toHaveLength(warnings);
	});

	test("the warning is in the agent's Answer", async () => {
		const { client } = await connect(pages({ first: ['a', 'x'], x: ['b', 'x'] }));
		const model = modelAt('openaiChat', (await scriptedModel(() => ({ text: 'Done' }))).url);
		const loop = await loopWith({ model, sources: [serverSource(client)] });
		await loop.pass();
		expect(loop.answers()).toMatchObject([
			{ output: 'Done', warnings: [expect.stringContaining('may be incomplete')] },
		]);
	});

	test('a server that neither declares nor lists tools is connected, with a warning', async () => {
		const { client } = await connect({
			initialize: resultReply({ capabilities: {} }),
			...pages({}),
		});
		expect(await report(client.endpoint)).toMatchObject({
			toolCount: 0,
			warnings: [expect.stringContaining('declares no tools')],
		});
	});
});

test.each([
	['ends at once', { headers: EVENTS }, 3],
	['ends after an event', { headers: EVENTS, body: 'id: 1\nretry: 10\ndata: \n\n' }, 3],
	['is no stream', { body: { status: 'ok' } }, 1],
])('a GET stream that %s is given up, and calls go on', async (_name, GET, times) => {
	const { client, server } = await connect({ GET });
	await client.handshake();
	await until('the streams', () => server.count('GET') >= times);
	await setTimeout(600);
	expect([server.count('GET'), await outcomeOf(client)]).toEqual([times, { text: 'in transit' }]);
});
