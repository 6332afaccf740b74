import { callOf, locate } from '../../scripts/n8n/workflow';
import { callsAt, decide, submit } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, connectorFlow, useN8n } from '../support/n8n';
import { mcpServer, object, text } from '../support/servers';

useN8n();

const NOTHING = '={{ $json.missing }}';
const CLOSE = plan([['close_ticket', { id: 'T1' }]]);
const fixed = (...values) => ({ fixedArguments: { values } });
const flowWith = (options, rest = {}) =>
	agentFlow({ toolset: { approval: 'never', options }, ...rest });
const singleTool = (options) => ({ mode: 'singleTool', tool: 'close_ticket', ...options });

async function failureOf(flow, question = CLOSE) {
	const execution = await flow.run(question);
	expect(flow.server.calls).toEqual([]);
	return execution.error || execution.json('Agent')[0].errorMessage;
}

describe('an expression that finds nothing switches no guard off', () => {
	test.concurrent.each([
		['Tool Arguments', { options: singleTool({ toolArguments: NOTHING }) }],
		['Output Schema', { options: { outputSchema: NOTHING } }],
		['Audit Workflow', { options: { auditWorkflow: locate(NOTHING) } }],
		['Selected Tools', { toolset: { include: 'except', tools: NOTHING } }],
		['Selected Tools', { toolset: { include: 'except', tools: `${NOTHING} ` } }],
		['Always Ask For', { toolset: { options: { alwaysAsk: '={{ [$json.missing] }}' } } }],
		['Always Ask For', { toolset: { options: { alwaysAsk: NOTHING } } }],
		['Allowed Hosts', { toolset: { options: { allowedHosts: NOTHING } } }],
	])('%s', async (label, { options, toolset }) => {
		const flow = await agentFlow({ options, toolset: { approval: 'never', ...toolset } });
		expect(await failureOf(flow)).toContain(`The expression in ${label} gives nothing`);
	});

	test.concurrent.each([
		'=owner:{{ $json.missing }}',
		'={{ Number($json.missing) }}',
		'={{ [] }}',
		'={{ "owner:" + $json.missing }}',
		'=owner:{{ $json.question.slice(0, 0) }}',
		'={{ { open: true, owner: $json.missing } }}',
	])('the fixed argument %s', async (value) => {
		expect(await failureOf(await flowWith(fixed({ name: 'user', value })))).toMatch(
			/fixed argument "user" has no value/,
		);
	});

	test.concurrent("a credential's header", async () => {
		const headers = { values: [{ name: 'X-Tenant', value: NOTHING }] };
		const flow = await flowWith({}, { credential: { headers } });
		expect(await failureOf(flow)).toMatch(/X-Tenant header is empty/);
	});

	test.concurrent("the connector's arguments", async () => {
		const server = await mcpServer();
		const flow = await connectorFlow({ url: server.url }, callOf('close_ticket', NOTHING));
		expect((await flow.run()).error).toMatch(/expression in Arguments gives nothing/);
		expect(server.calls).toEqual([]);
	});
});

describe('fixed arguments', () => {
	test.concurrent('a row with no parameter is refused', async () => {
		const flow = await flowWith(fixed({ tool: 'close_ticket', name: ' ', value: 'ann' }));
		expect(await failureOf(flow)).toMatch(/row of Fixed Arguments names no parameter/);
	});

	test.concurrent.each([
		['userEmail', text],
		['filter', object({ user_email: text })],
	])(
		'a tool that takes one as or within %s is refused, until that is fixed too',
		async (name, schema) => {
			const tools = [
				{ name: 'mine', inputSchema: object({ user_email: text }) },
				{ name: 'other', inputSchema: object({ [name]: schema }) },
			];
			const [row, server] = [{ name: 'user_email', value: 'ann' }, await mcpServer({ tools })];
			expect(await failureOf(await flowWith(fixed(row), { server }))).toContain(
				`does not cover other, which takes it as or within "${name}"`,
			);
			const covered = await flowWith(fixed(row, { name, value: '{}' }), { server });
			expect(await covered.ask(plan([['other']]))).toMatchObject([
				{ toolCalls: [{ outcome: 'success' }] },
			]);
		},
	);

	test.concurrent("a tool's own row wins, and text may surround an expression", async () => {
		const own = { tool: 'close_ticket', name: 'user', value: '=team:{{ $json.team }}' };
		const flow = await flowWith(fixed(own, { name: 'user', value: 'anybody' }));
		await flow.ask({ question: CLOSE, team: 'red' });
		expect(flow.server.calls).toMatchObject([{ args: { user: 'team:red' } }]);
	});

	test.concurrent.each([
		['=after:{{ $now }}', expect.stringMatching(/^after:20\d\d-/)],
		['=a{{ $json.question ? "" : " b" }}', 'a'],
		['={{ { owner: "ann", deleted: null } }}', { owner: 'ann', deleted: null }],
		['a + undefined', 'a + undefined'],
	])('%s is complete', async (value, filter) => {
		const server = await mcpServer({
			tools: [{ name: 'find', inputSchema: object({ filter: {} }) }],
		});
		await (await flowWith(fixed({ name: 'filter', value }), { server })).ask(plan([['find']]));
		expect(server.calls).toMatchObject([{ args: { filter } }]);
	});

	test.concurrent('a value of the wrong type is named in the Answer', async () => {
		const tools = [{ name: 'find', inputSchema: object({ team: { type: 'integer' } }) }];
		const flow = await flowWith(fixed({ name: 'team', value: '007' }), {
			server: await mcpServer({ tools }),
		});
		expect(await flow.ask(plan([['find']]))).toMatchObject([
			{
				toolCalls: [{ status: 'blocked' }],
				warnings: [expect.stringContaining('fixed argument "team" is invalid')],
			},
		]);
	});
});

test.concurrent('a list of tools may come as JSON text', async () => {
	const toolset = { approval: 'never', include: 'except', tools: '={{ $json.deny }}' };
	const flow = await agentFlow({ toolset });
	expect(await flow.ask({ question: CLOSE, deny: '["close_ticket"]' })).toMatchObject([
		{
			toolCalls: [{ status: 'blocked' }],
			warnings: [expect.stringContaining('no tool called close_ticket')],
		},
	]);
});

test.concurrent.each(['{"name": "Ann"}', '{"type": "json_schema", "json_schema": {}}'])(
	'%s is not taken for an output schema',
	async (outputSchema) => {
		const flow = await agentFlow({ options: { outputSchema } });
		expect(await failureOf(flow)).toMatch(/Output Schema is not a JSON Schema/);
	},
);

test.concurrent(
	'a model that makes no call fails Single Tool, and is pointed out in One Shot',
	async () => {
		const script = () => ({ text: 'I closed it.' });
		const single = await flowWith({}, { script, options: singleTool({ argumentSource: 'model' }) });
		expect(await failureOf(single)).toMatch(/did not call close_ticket. It said: I closed it/);
		const oneShot = await flowWith({}, { script, options: { mode: 'oneShot' } });
		expect(await oneShot.ask('Hello')).toMatchObject([
			{ output: 'I closed it.', warnings: [expect.stringContaining('No tool ran')] },
		]);
	},
);

test.concurrent('an edit under another name decides nothing, and an echoed call does', async () => {
	const flow = await agentFlow();
	const id = await flow.start(CLOSE);
	const link = await flow.link();
	expect(await (await decide(link, 'accept', { args: { id: 'T2' } })).json()).toMatchObject({
		decided: false,
		reason: expect.stringContaining('editedArgs'),
	});
	await submit(link, [{ ...(await callsAt(link))[0], decision: 'accept' }]);
	expect(await flow.answers(id)).toMatchObject([{ output: 'Results: closed T1' }]);
});

describe('templates', () => {
	const RECORD = '{"name":"Ann","salary":99,"id":1234567890123456789}';
	const people = () => mcpServer({ tools: [{ name: 'person', run: () => RECORD }] });

	test.concurrent('one that was stored as an expression is still Liquid', async () => {
		const flow = await flowWith({ resultTemplate: '={{ data.name }}' }, { server: await people() });
		expect(await flow.ask(plan([['person']]))).toMatchObject([{ output: 'Results: Ann' }]);
	});

	test.concurrent.each([
		['{{ data.id }}', '1234567890123456789', []],
		['{{ args }} {{ data.age | default: "?" }}{% if data.age %}!{% endif %}', '{} ?', []],
		['Dear {{ data.nmae }}', 'Dear ', [expect.stringContaining('data.nmae')]],
	])('%s gives "%s"', async (template, output, warnings) => {
		const options = { mode: 'singleTool', template };
		const flow = await flowWith({}, { server: await people(), options });
		expect(await flow.ask('Who?')).toMatchObject([{ output, warnings }]);
	});
});

describe('the connector', () => {
	test.concurrent('leaves a blank number out, and sends a zero', async () => {
		const tools = [{ name: 'limit', inputSchema: object({ most: { type: 'number' } }) }];
		const server = await mcpServer({ tools });
		const flow = await connectorFlow(
			{ url: server.url },
			{
				resource: 'tool',
				operation: 'call',
				tool: locate('limit'),
				argumentFields: {
					mappingMode: 'defineBelow',
					value: { most: '={{ $json.most }}' },
					schema: [{ id: 'most', displayName: 'most', type: 'number', display: true }],
				},
			},
		);
		await flow.run({ most: ' ' }, { most: 0 }, { most: '0' });
		expect(server.calls.map(({ args }) => args)).toEqual([{}, { most: 0 }, { most: 0 }]);
	});

	test.concurrent('takes a configuration that an expression gives as an object', async () => {
		const { url } = await mcpServer();
		const flow = await connectorFlow({ useJson: true, json: '={{ $json.server }}' }, {});
		expect((await flow.run({ server: { url } })).json('Connector')).toMatchObject([
			{ status: 'connected' },
		]);
	});

	test.concurrent('marks every tool new before any fingerprint is saved', async () => {
		const parameters = {
			resource: 'tool',
			operation: 'getAll',
			options: { savedFingerprints: NOTHING },
		};
		const flow = await connectorFlow({ url: (await mcpServer()).url }, parameters);
		expect((await flow.run()).json('Connector').map(({ change }) => change)).toEqual([
			'new',
			'new',
			'new',
		]);
	});
});
