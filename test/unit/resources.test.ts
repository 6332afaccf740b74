import { pinOf } from '../../core/calls/policy';
import { withResources } from '../../core/tools/resourceSource';
import { LIST_RESOURCES, READ_RESOURCE, selectResourceTools } from '../../core/tools/resourceTools';
import { serverSource } from '../../core/tools/serverSource';
import { sendJson } from '../../scripts/standIns/http';
import { MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { accepted, clientAt, loopWith, modelAt, rejected } from '../support/core';
import { mcpServer, scriptedModel, tickets } from '../support/servers';

const LIST = LIST_RESOURCES.name;
const READ = READ_RESOURCE.name;
const base64 = (text, encoding) => Buffer.from(text, encoding).toString('base64');

/** A server with resources, whose `replies` replace its own by method. */
const serverWith = (replies = {}, options = {}) =>
	mcpServer({
		echoes: true,
		intercept({ method, body }, response) {
			if (!replies[method]) return false;
			sendJson(response, 200, { jsonrpc: '2.0', id: body.id, ...replies[method] });
			return true;
		},
		...options,
	});

async function asking(server, turns, { settings = { approval: 'never' }, agent, fields } = {}) {
	const client = await kept(clientAt(server.url, {}, fields));
	const { data } = (await scriptedModel()).through('openaiChat');
	return loopWith({
		model: modelAt('openaiChat', data.url),
		sources: [withResources(serverSource(client), client)],
		questions: [plan(...turns)],
		settings,
		agent: { model: MODEL_NAME, ...agent },
	});
}

async function answer(...given) {
	const loop = await asking(...given);
	await loop.pass();
	return { ...loop.answers()[0], rows: loop.rows };
}

const reading = (contents) => serverWith({ 'resources/read': { result: { contents } } });
const READ_ONE = [[[READ, { uri: 'doc://a' }]]];

test('a read waits for approval, and a rejected one never reaches the server', async () => {
	const server = await serverWith();
	const reads = ['doc://a', 'doc://b'].map((uri) => [READ, { uri }]);
	const loop = await asking(server, [reads], { settings: {} });
	const [first, second] = await loop.pass();
	expect(server.count('resources/read')).toBe(0);
	await loop.pass([accepted(first), rejected(second)]);
	const sent = server.requests.filter(({ method }) => method === 'resources/read');
	expect(sent.map(({ body }) => body.params.uri)).toEqual(['doc://a']);
	expect(loop.rows.map(({ tool, status }) => `${tool} ${status}`).sort()).toEqual([
		`${READ} accepted`,
		`${READ} rejected`,
	]);
});

test('Unless Read-Only lets a read through, and Always Ask For holds it', async () => {
	const server = await serverWith();
	const settings = { approval: 'unlessReadOnly' };
	expect((await answer(server, READ_ONE, { settings })).output).toBe('Results: doc://a');
	const held = await asking(server, READ_ONE, { settings: { ...settings, alwaysAsk: [READ] } });
	expect(await held.pass()).toMatchObject([{ tool: READ }]);
});

test('the list is filtered, has no icons, and outlives a server that lists no templates', async () => {
	const resources = [
		{ uri: 'doc://a', name: 'Refund Policy', icons: [{ src: 'data:image/png;base64,AA' }] },
		{ uri: 'doc://b', name: 'Holidays' },
		null,
	];
	const server = await serverWith({ 'resources/list': { result: { resources } } });
	const { output } = await answer(server, [[[LIST, { contains: ' refund' }]]]);
	expect(output.split('\n')).toEqual([
		'Results: Resources (1 of 2):',
		'{"uri":"doc://a","name":"Refund Policy"}',
		'Templates (0 of 0):',
	]);
});

test('the model is told when a list may be incomplete', async () => {
	const result = { resources: [{ uri: 'doc://a', name: 'A' }], nextCursor: 'again' };
	const { output } = await answer(await serverWith({ 'resources/list': { result } }), [[[LIST]]]);
	expect(output).toMatch(/list of resources.*\nResources .*doc:\/\/a/s);
});

test.each([
	[LIST, {}, 'resources/list'],
	[READ, { uri: 'doc://a' }, 'resources/read'],
])("a refusal of %s is a failed call, in the server's words", async (tool, args, method) => {
	const server = await serverWith({ [method]: { error: { code: -32002, message: 'Archived' } } });
	const { output, rows } = await answer(server, [[[tool, args]]]);
	expect(output).toContain('Archived');
	expect(rows).toMatchObject([{ tool, outcome: 'failed' }]);
});

test('parts are named, text in Base64 is read, and other bytes become files', async () => {
	const server = await reading([
		{ uri: 'doc://a/1.md', text: 'one' },
		{ uri: 'doc://a/2.csv', mimeType: 'text/csv', blob: base64('é,2') },
		{ uri: 'doc://a/3.csv', mimeType: 'text/csv', blob: base64('é,3', 'latin1') },
	]);
	expect((await answer(server, READ_ONE)).output.split('\n')).toEqual([
		'Results: [doc://a/1.md]',
		'one',
		'[doc://a/2.csv]',
		'é,2',
		'[doc://a/3.csv]',
		'[A file is attached to the answer: 3.csv, text/csv]',
	]);
});

test("a long resource comes in pages, without the credential's token", async () => {
	const token = 'token-1234567';
	const blob = base64(token);
	const server = await reading([
		{ uri: 'doc://a', mimeType: 'text/plain', blob },
		{ uri: 'doc://b', text: token.padEnd(3_000, '.') },
	]);
	const { output } = await answer(server, READ_ONE, {
		agent: { resultCharacters: 1_000 },
		fields: { authentication: 'bearer', token },
	});
	expect(output).toMatch(/page 1 of 4.*read_result/);
	expect(output).not.toContain(token);
});

test('a server without resources offers neither tool, and a warning says why', async () => {
	const { warnings, rows } = await answer(await mcpServer(), READ_ONE);
	expect(warnings.join()).toMatch(/read_mcp_resource .* the server has no resources/);
	expect(rows).toMatchObject([{ status: 'blocked' }]);
});

test("a server's tool of the same name is set aside, and its others still run", async () => {
	const server = await serverWith({}, { tools: [...tickets(), { name: READ }] });
	const { output, warnings } = await answer(server, [...READ_ONE, [['get_ticket', { id: '1' }]]]);
	expect(output).toBe('Results: doc://a | ticket 1 is open');
	expect(warnings).toEqual([expect.stringContaining('the Read Resources option takes its name')]);
	expect(server.calls.map(({ name }) => name)).toEqual(['get_ticket']);
});

test('a selection gains both tools, unless it names one', () => {
	expect(selectResourceTools(['a'])).toEqual(['a', LIST, READ]);
	expect(selectResourceTools(['a', READ])).toEqual(['a', READ]);
});

test('the definitions stay as stored exemptions and parked calls know them', () => {
	expect([LIST_RESOURCES, READ_RESOURCE].map(pinOf)).toEqual([
		'list_mcp_resources@ebff2a236c738201263d8237f7deb1c1',
		'read_mcp_resource@ada661d763b759f3afbfaef0cf3b045c',
	]);
});
