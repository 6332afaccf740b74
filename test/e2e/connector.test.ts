import { setTimeout } from 'node:timers/promises';
import { callOf, Canvas, locate } from '../../scripts/n8n/workflow';
import { sendJson, sparePort, until } from '../../scripts/standIns/http';
import { BRIDGE_TOKEN, EVERYTHING, startBridge } from '../../scripts/standIns/bridge';
import { kept } from '../support/cleanUp';
import {
	connectorFlow,
	editorCall,
	n8n,
	published,
	serverCredential,
	useN8n,
} from '../support/n8n';
import { looseServer, resultReply } from '../support/looseServer';
import { startProtectedServer } from '../support/oauth';
import { everything, mcpServer, proxiedEverything, tickets } from '../support/servers';
import { taskServer } from '../support/stepServers';

useN8n();
let reference, proxied, bridge;
beforeAll(async () => {
	[reference, proxied, bridge] = await Promise.all([
		everything(),
		proxiedEverything('--apiKey', 'proxy-key-123'),
		kept(startBridge()),
	]);
});

const once = async (credential, parameters, ...items) =>
	(await connectorFlow(credential, parameters)).run(...items);
const report = async (credential, options = {}) =>
	(await once(credential, { options })).json('Connector')[0];
const testCredential = async (data) => {
	const { mcpInsightServerApi: saved } = await serverCredential(data);
	return n8n.rest('POST', '/credentials/test', {
		credentials: { ...saved, type: 'mcpInsightServerApi', data },
	});
};
const onReference = (parameters, ...items) =>
	once({ url: `${reference.url}/mcp` }, parameters, ...items);
const proxyKey = { authentication: 'apiKey', token: 'proxy-key-123' };
const commandLine = `${EVERYTHING.command} "${EVERYTHING.args[0]}"`;

test.concurrent(
	"a server's question is declined with a warning, and a task is waited for",
	async () => {
		const asked = await onReference(callOf('trigger-elicitation-request', {}));
		expect(asked.json('Connector')[0]).toMatchObject({
			text: expect.stringContaining('declined'),
			warning: expect.stringMatching(
				/question ".+" was declined: the MCP Connector has nobody to ask/,
			),
		});
		const task = await onReference(callOf('simulate-research-query', { topic: 'tides' }));
		expect(task.json('Connector')[0].text).toContain('Research Report: tides');
	},
);

test.concurrent('Longest Call cancels a task', async () => {
	const server = await taskServer({ modern: true });
	const execution = await once(
		{ url: server.url },
		{ ...callOf('build_report', {}), options: { longestCall: 1 } },
	);
	expect(JSON.stringify(execution.error)).toMatch(/had not ended after 1 s/);
	expect(await server.tasks[0].status()).toBe('cancelled');
});

test.concurrent('a list that never ends and an empty result each give a warning', async () => {
	const { urls } = await looseServer({
		responses: {
			'tools/list': resultReply({ tools: [{ name: 'track' }], nextCursor: 'again' }),
			'tools/call': resultReply({ content: null }),
		},
	});
	const execution = await once({ url: urls.streamableHttp }, callOf('track', {}));
	expect(execution.json('Connector')).toMatchObject([
		{ warning: expect.stringContaining('no content') },
	]);
	expect(JSON.stringify(execution)).toContain('may be incomplete');
});

describe('servers that we did not write', () => {
	test.concurrent.each([
		['the reference server', 'streamableHttp', async () => ({ url: ` ${reference.url}/mcp\n` })],
		[
			'the reference server on SSE',
			'sse',
			async () => ({ url: `${(await everything('sse')).url}/sse` }),
		],
		[
			'mcp-proxy with a key',
			'streamableHttp',
			async () => ({ url: `${proxied.url}/mcp`, ...proxyKey }),
		],
		[
			'mcp-proxy on SSE',
			'sse',
			async () => ({ url: `${proxied.url}/sse`, transport: 'sse', ...proxyKey }),
		],
		[
			'a stdio server through a bridge',
			'bridge',
			async () => ({
				transport: 'bridge',
				url: bridge.url,
				token: BRIDGE_TOKEN,
				command: commandLine,
			}),
		],
		[
			'a pasted command with its own bridge',
			'bridge',
			async () => ({
				useJson: true,
				json: JSON.stringify({
					...EVERYTHING,
					bridge_url: `${bridge.url}/bridge`,
					auth_token: BRIDGE_TOKEN,
				}),
			}),
		],
		[
			'a pasted wrapper with a variable',
			'streamableHttp',
			async () => ({
				useJson: true,
				json: `{"mcpServers": {"a": {"command": "npx", "args": ["mcp-remote", "${proxied.url}/mcp", "--header", "X-API-Key:\${KEY}"],}}} // mine`,
				variables: { values: [{ name: 'KEY', value: 'proxy-key-123' }] },
			}),
		],
	])(
		'%s: the credential test, Test Connection and a call',
		async (_name, transport, makeCredential) => {
			const credential = await makeCredential();
			expect(await testCredential(credential)).toEqual({
				status: 'OK',
				message: expect.stringMatching(/Connected to .+: \d+ tools, \d+ ms/),
			});
			expect(await report(credential)).toMatchObject({
				status: 'connected',
				transport,
				toolCount: expect.any(Number),
				errorMessage: null,
			});
			expect(
				(await once(credential, callOf('echo'), { message: 'hi' })).json('Connector'),
			).toMatchObject([{ text: 'Echo: hi' }]);
		},
	);

	test.concurrent('the test tells a dead bridge from a bad token from a bad command', async () => {
		const messageFor = async (data) =>
			(
				await testCredential({
					transport: 'bridge',
					url: bridge.url,
					token: BRIDGE_TOKEN,
					command: commandLine,
					...data,
				})
			).message;
		expect(await messageFor({ url: `http://127.0.0.1:${await sparePort()}` })).toMatch(
			/bridge cannot be reached.*refused/,
		);
		expect(await messageFor({ token: 'wrong-token' })).toMatch(/bridge refused the token/);
		expect(await messageFor({ command: 'no-such-program' })).toMatch(/could not start the command/);
	});

	test.concurrent('images become binary data, and structured content stays an object', async () => {
		const [image] = (await onReference(callOf('get-tiny-image'))).items('Connector');
		expect(image.binary.data).toMatchObject({ mimeType: 'image/png' });
		expect(image.json.content).toContainEqual({
			type: 'image',
			mimeType: 'image/png',
			binaryProperty: 'data',
		});
		const [weather] = (
			await onReference(callOf('get-structured-content'), { location: 'Chicago' })
		).json('Connector');
		expect(weather.structuredContent).toMatchObject({ temperature: expect.any(Number) });
	});

	test.concurrent('prompts and resources', async () => {
		const jsonOf = async (parameters) => (await onReference(parameters)).json('Connector');
		expect(await jsonOf({ resource: 'prompt', operation: 'getAll' })).toContainEqual(
			expect.objectContaining({ name: 'args-prompt' }),
		);
		expect(
			await jsonOf({
				resource: 'prompt',
				operation: 'get',
				prompt: locate('args-prompt'),
				argumentsJson: '{"city": "Oslo"}',
			}),
		).toMatchObject([{ text: expect.stringContaining('Oslo') }]);
		const [{ uri }] = await jsonOf({ resource: 'resource', operation: 'getAll' });
		expect(
			await jsonOf({ resource: 'resource', operation: 'read', uri: locate(uri) }),
		).toMatchObject([{ text: expect.stringMatching(/\w/), contents: [{ uri }] }]);
		expect(await jsonOf({ resource: 'resource', operation: 'getTemplates' })).toContainEqual(
			expect.objectContaining({ uriTemplate: expect.stringContaining('blob') }),
		);
		const [blob] = (
			await onReference({
				resource: 'resource',
				operation: 'read',
				uri: locate('demo://resource/dynamic/blob/1'),
			})
		).items('Connector');
		expect(Object.keys(blob.binary)).toEqual(['data']);
	});

	test.concurrent(
		"the picker searches the tools, and the fields come from the tool's schema",
		async () => {
			const credentials = await serverCredential({ url: `${reference.url}/mcp` });
			const parameters = {
				authentication: 'server',
				resource: 'tool',
				operation: 'call',
				tool: locate('get-sum'),
				options: {},
			};
			const { results } = await editorCall(
				'resource-locator-results',
				'mcpConnector',
				credentials,
				parameters,
				'searchTools',
				{ filter: 'SUM two' },
			);
			expect(results).toMatchObject([{ value: 'get-sum' }]);
			const { fields } = await editorCall(
				'resource-mapper-fields',
				'mcpConnector',
				credentials,
				parameters,
				'getArgumentFields',
			);
			expect(fields).toMatchObject([{ id: 'a', type: 'number', required: true }, { id: 'b' }]);
			const argumentFields = {
				mappingMode: 'defineBelow',
				value: { a: '={{ $json.a }}', b: '4' },
				schema: fields,
			};
			expect(
				(await onReference({ ...parameters, argumentFields }, { a: 1 }, { a: 2 })).json(
					'Connector',
				),
			).toMatchObject([{ text: 'The sum of 1 and 4 is 5.' }, { text: 'The sum of 2 and 4 is 6.' }]);
		},
	);
});

test.concurrent.each([
	['revision 2026-07-28', { modern: true }, (url) => url, { protocolVersion: '2026-07-28' }],
	[
		'WebSocket',
		{},
		(url) => url.replace('http', 'ws').replace('/mcp', '/ws'),
		{ transport: 'websocket' },
	],
])('%s, with the token on every request', async (_name, options, urlOf, expected) => {
	const server = await mcpServer({ ...options, pageSize: 2 });
	const credential = {
		url: urlOf(server.url),
		authentication: 'bearer',
		token: 'Bearer secret-token',
	};
	expect(await report(credential)).toMatchObject({
		...expected,
		server: { name: 'test-server', version: '1.2.3' },
		toolCount: 3,
	});
	expect((await testCredential(credential)).status).toBe('OK');
	const seen = server.requests.filter(({ method }) => method !== 'HEAD');
	expect(new Set(seen.map(({ headers }) => headers.authorization))).toEqual(
		new Set(['Bearer secret-token']),
	);
});

test.concurrent('Test Connection reports a failure as an item', async () => {
	expect(
		await report({ url: `http://127.0.0.1:${await sparePort()}/mcp` }, { retries: 0 }),
	).toMatchObject({
		status: 'error',
		errorCode: 'refused',
		errorMessage: expect.stringContaining('refused the connection'),
	});
});

test.concurrent('a pasted file with several servers is picked from by name', async () => {
	const [a, b] = await Promise.all([mcpServer({ name: 'A' }), mcpServer({ name: 'B' })]);
	const credential = {
		useJson: true,
		json: JSON.stringify({
			servers: { first: { url: a.url }, second: { url: b.url, autoApprove: ['x'] } },
		}),
	};
	expect((await report(credential)).errorMessage).toMatch(/holds 2 servers.*first, second/);
	expect(await report(credential, { serverInJson: 'Second' })).toMatchObject({
		server: { name: 'B' },
		warnings: [expect.stringContaining('autoApprove')],
	});
	expect((await testCredential(credential)).message).toMatch(
		/first: Connected to A.*\nsecond: Connected to B/,
	);
});

test.concurrent("no secret comes back from n8n's API", async () => {
	const pairs = { values: [{ name: 'A', value: 'hidden-value' }] };
	for (const data of [
		{
			url: 'https://example.com',
			authentication: 'bearer',
			token: 'hidden-value',
			headers: pairs,
			variables: pairs,
		},
		{ useJson: true, json: '{"a": "hidden-value"}' },
	]) {
		const { mcpInsightServerApi } = await serverCredential(data);
		expect(
			JSON.stringify(
				await n8n.rest('GET', `/credentials/${mcpInsightServerApi.id}?includeData=true`),
			),
		).not.toContain('hidden-value');
	}
});

test.concurrent(
	'the tool list is fresh, and marks what changed since the last execution',
	async () => {
		const server = await mcpServer();
		const flow = await connectorFlow(
			{ url: server.url },
			{ resource: 'tool', operation: 'getAll', options: { markChanges: true } },
		);
		const changes = async () =>
			(await flow.run()).json('Connector').map(({ name, change }) => `${name} ${change}`);
		expect(await changes()).toEqual(['get_ticket new', 'close_ticket new', 'count new']);
		const [get, close] = tickets();
		server.options.tools = [get, { ...close, description: 'Deletes it.' }, { name: 'added' }];
		await setTimeout(500);
		expect(await changes()).toEqual([
			'get_ticket unchanged',
			'close_ticket changed',
			'added new',
			'count removed',
		]);
	},
);

describe('many items', () => {
	const failing = () =>
		mcpServer({
			tools: [
				{
					name: 'work',
					run: ({ n }) =>
						n === 2
							? { isError: true, content: [{ type: 'text', text: 'no such record' }] }
							: `done ${n}`,
				},
			],
		});
	const items = [{ n: 1 }, { n: 2 }, { n: 3 }];

	test.concurrent('a result with isError fails its item alone', async () => {
		const flow = await connectorFlow({ url: (await failing()).url }, callOf('work'), {
			onError: 'continueErrorOutput',
		});
		const execution = await flow.run(...items);
		expect(execution.items('Connector')).toMatchObject([
			{ json: { text: 'done 1' }, pairedItem: { item: 0 } },
			{ json: { text: 'done 3' }, pairedItem: { item: 2 } },
		]);
		expect(execution.json('Connector', 1)).toMatchObject([
			{ n: 2, error: expect.stringContaining('no such record') },
		]);
	});

	test.concurrent('Retry On Fail and "retry execution" repeat no call that succeeded', async () => {
		const server = await failing();
		const flow = await connectorFlow({ url: server.url }, callOf('work'), {
			retryOnFail: true,
			waitBetweenTries: 10,
		});
		const execution = await flow.run(...items);
		expect(execution.error).toContain('no such record');
		expect(server.calls.map(({ args }) => args.n)).toEqual([1, 2]);
		server.options.tools = [{ name: 'work' }];
		await n8n.rest('POST', `/executions/${execution.id}/retry`, {});
		expect(server.calls.map(({ args }) => args.n)).toEqual([1, 2, 2, 3]);
	});

	test.concurrent('invalid JSON in any item stops the node before the first call', async () => {
		const server = await failing();
		const { error } = await once(
			{ url: server.url },
			callOf('work', '={{ $json.text }}'),
			{ text: '{}' },
			{ text: '{"n": }' },
		);
		expect(error).toMatch(/Arguments: invalid JSON.*Give a JSON object/);
		expect(server.calls).toEqual([]);
	});

	test.concurrent.each([
		[true, 8],
		[false, 1],
	])('with readOnlyHint %s, %i calls are in flight', async (readOnlyHint, expected) => {
		let [now, most] = [0, 0];
		const run = async () => (
			(most = Math.max(most, ++now)),
			await setTimeout(readOnlyHint ? 1_000 : 50),
			String(now--)
		);
		const server = await mcpServer({
			tools: [{ name: 'work', annotations: { readOnlyHint }, run }],
		});
		await once(
			{ url: server.url },
			callOf('work'),
			...Array.from({ length: 8 }, (_, n) => ({ n })),
		);
		expect(most).toBe(expected);
		expect([server.count('initialize'), server.count('tools/list')]).toEqual([1, 1]);
	});

	test.concurrent(
		'a credential with an expression gives each item its own token and session',
		async () => {
			const server = await mcpServer();
			const execution = await once(
				{ url: server.url, authentication: 'bearer', token: '={{ $json.token }}' },
				callOf('count', '{}'),
				{ token: 'token-a' },
				{ token: 'token-b' },
				{ token: 'token-a' },
			);
			expect(execution.json('Connector').map(({ text }) => text)).toEqual([
				'count 1',
				'count 1',
				'count 2',
			]);
		},
	);
});

test.concurrent(
	'nodes of one execution share a session, which no other execution or credential gets',
	async () => {
		const server = await mcpServer();
		const [mine, other] = [
			await serverCredential({ url: server.url }),
			await serverCredential({ url: server.url }),
		];
		const canvas = new Canvas().withTrigger();
		[
			['A', 'Items', mine],
			['B', 'A', mine],
			['C', 'B', other],
		].forEach(([name, from, credentials]) =>
			canvas
				.add(name, 'our.mcpConnector', { parameters: callOf('count', '{}'), credentials })
				.connect(from, name),
		);
		const flow = await published(canvas);
		for (const execution of [await flow.run(), await flow.run()]) {
			expect(['A', 'B', 'C'].map((node) => execution.json(node)[0].text)).toEqual([
				'count 1',
				'count 2',
				'count 1',
			]);
		}
		await until('each session to get its DELETE', () => server.count('DELETE') === 4);
	},
);

test.concurrent('stopping the execution cancels the call', async () => {
	let wasCancelled = false;
	const run = (_args, { signal }) =>
		new Promise((resolve) =>
			signal.addEventListener('abort', () => resolve(String((wasCancelled = true)))),
		);
	const server = await mcpServer({ tools: [{ name: 'hang', run }] });
	const id = await (await connectorFlow({ url: server.url }, callOf('hang'))).start();
	await until('the call', () => server.calls.length);
	await n8n.rest('POST', `/executions/${id}/stop`);
	expect(await until('the cancellation', () => wasCancelled, 10_000)).toBe(true);
});

test.concurrent('a secret that a server echoes reaches no item and no error', async () => {
	const echo = { name: 'echo', run: () => 'you sent secret-token-9' };
	const server = await mcpServer({
		tools: [echo],
		intercept: ({ body }, response) =>
			body?.params?.arguments?.fail &&
			(sendJson(response, 403, { error: 'secret-token-9 is barred' }), true),
	});
	const flow = await connectorFlow(
		{ url: server.url, authentication: 'bearer', token: 'secret-token-9' },
		callOf('echo'),
	);
	const [fine, failed] = [await flow.run({}), await flow.run({ fail: true })];
	expect(fine.json('Connector')[0].text).toBe('you sent [secret]');
	expect(failed.error).toMatch(/403.*\[secret\] is barred/);
	expect(JSON.stringify([fine.data, failed.data])).not.toContain('secret-token-9');
});

test.concurrent(
	"OAuth: n8n's sign-in, then one refresh on a 401 and one before expiry",
	async () => {
		const { server, state } = await startProtectedServer();
		const credentials = await n8n.credential('mcpInsightOAuth2Api', {
			serverUrl: server.url,
			useDynamicClientRegistration: true,
		});
		const flow = await connectorFlow(
			{},
			{ authentication: 'oAuth2', ...callOf('get_ticket') },
			{ credentials },
		);
		const items = Array.from({ length: 20 }, (_, id) => ({ id: String(id) }));
		expect((await flow.run(items[0])).error).toMatch(/not connected/);

		const start = await fetch(
			`${n8n.url}/rest/oauth2-credential/auth?id=${credentials.mcpInsightOAuth2Api.id}`,
			{ headers: { cookie: n8n.cookie } },
		);
		const cookie = [
			n8n.cookie,
			...start.headers.getSetCookie().map((each) => each.split(';')[0]),
		].join('; ');
		const consent = await fetch((await start.json()).data, { redirect: 'manual' });
		await fetch(consent.headers.get('location'), { headers: { cookie } });
		expect((await flow.run(items[0])).json('Connector')).toMatchObject([
			{ text: 'ticket 0 is open' },
		]);
		expect(state.refreshes).toBe(0);

		// The token dies between the list and the calls, so that many calls meet the 401 at once.
		const guard = server.options.intercept;
		server.options.intercept = (seen, ...rest) => {
			if (seen.method === 'tools/call' && state.refreshes === 0)
				Object.assign(state, { validToken: 'revoked', expiresIn: 20 });
			return guard(seen, ...rest);
		};
		expect((await flow.run(...items)).json('Connector')).toHaveLength(20);
		expect([state.refreshes, server.calls.length]).toEqual([1, 21]);

		await until('the sessions to end', () => server.sessions.size === 0);
		Object.assign(state, { refusals: 0, expiresIn: 3600 });
		await flow.run(items[0]);
		expect([state.refreshes, state.refusals]).toEqual([2, 0]);
	},
);
