import { pinOf } from '../../core/calls/policy';
import { Canvas, callOf, locate } from '../../scripts/n8n/workflow';
import { decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { addChatModel } from '../support/chatModels';
import {
	canvasNode,
	closePanel,
	DEBOUNCE_MS,
	describeInBrowser,
	handle,
	listed,
	openPanel,
	page,
	part,
	useBrowser,
	visit,
} from '../support/editor';
import {
	agentFlow,
	connectorFlow,
	editorCall,
	n8n,
	published,
	serverCredential,
	useN8n,
} from '../support/n8n';
import { mcpServer, object, scriptedModel, text } from '../support/servers';

useN8n();

const FIELDS = { resource: 'tool', operation: 'call' };
const picked = (value) => ({ ...locate(value), mode: 'list', cachedResultName: value });
const toolWith = (name, properties, required = Object.keys(properties)) => ({
	name,
	inputSchema: object(properties, required),
});

describeInBrowser('the panels (skipped without Chromium)', () => {
	useBrowser();

	const panel = () => part('node-parameters');
	const argument = (label) =>
		part('resource-mapper-container').locator('.parameter-item', { hasText: label });
	const notes = () => part('empty-fields-notice');
	const choose = (name) => page.getByRole('option', { name }).click();

	async function open(canvas) {
		await visit(`/workflow/${(await n8n.save(canvas.workflow)).id}`);
	}

	function afterStart(nodes) {
		const canvas = new Canvas().add('Start', 'base.manualTrigger');
		for (const [name, [type, node]] of Object.entries(nodes))
			canvas.add(name, type, node).connect('Start', name);
		return canvas;
	}

	async function addArgument(name) {
		await part('add-fields-select').getByRole('button').first().click();
		await page.getByRole('menuitem', { name }).click();
	}

	async function chooseServer(name) {
		await page.waitForTimeout(DEBOUNCE_MS);
		await part('parameter-input-serverInJson').locator('input').click();
		await choose(name);
	}

	async function executeStep() {
		await page.waitForTimeout(DEBOUNCE_MS);
		await part('node-execute-button').first().click();
	}

	async function sentArguments(server, method) {
		const find = () => server.requests.find(({ body }) => body?.method === method);
		await until(method, find);
		return find().body.params.arguments;
	}

	test("an error leads to Server in JSON, and changing that drops the other server's arguments", async () => {
		const [first, second] = await Promise.all(
			['region', 'shelf'].map((name) => mcpServer({ tools: [toolWith('find', { [name]: text })] })),
		);
		const json = JSON.stringify({
			servers: { 'shop-eu': { url: first.url }, depot: { url: second.url } },
		});
		const credentials = await serverCredential({ useJson: true, json });
		await open(
			afterStart({
				Call: [
					'our.mcpConnector',
					{ credentials, parameters: { ...FIELDS, tool: picked('find') } },
				],
			}),
		);
		await openPanel('Call');
		const remedy = '"Server in JSON" option: shop-eu, depot.';
		await notes().getByText(remedy).waitFor();
		await part('rlc-input').click();
		await part('rlc-error-container').getByText(remedy).waitFor();

		await panel().getByText('Resource', { exact: true }).click();
		await part('collection-parameter-add').click();
		await page.keyboard.type('Connection');
		await choose('Connection: Server in JSON');
		await chooseServer('shop-eu');
		await argument('region').locator('input').fill('north');
		await chooseServer('depot');
		await argument('shelf').locator('input').fill('7');
		await notes().getByText('shelf').waitFor();
		await executeStep();
		expect(await sentArguments(second, 'tools/call')).toEqual({ shelf: '7' });
		expect(first.calls).toEqual([]);
	});

	test('fields show what the server says of the arguments of a tool and of a prompt', async () => {
		const properties = {
			body: { ...text, description: 'What to <b>post</b>.' },
			state: { anyOf: [{ ...text, enum: ['open', 'closed'] }, { type: 'null' }] },
			notify: { type: 'boolean', default: true },
			note: text,
			author: object({ name: text, age: { type: 'integer' } }, ['name']),
			limit: { type: 'integer', default: 20 },
		};
		const prompts = [
			{ name: 'brief', arguments: [{ name: 'city', description: 'Where', required: true }] },
		];
		const server = await mcpServer({
			tools: [toolWith('post', properties, ['body', 'state'])],
			echoes: true,
			intercept: ({ body }, response) =>
				body?.method === 'prompts/list' &&
				(sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result: { prompts } }), true),
		});
		const credentials = await serverCredential({ url: server.url });
		const prompt = { resource: 'prompt', operation: 'get', prompt: picked('brief') };
		await open(
			afterStart({
				Call: [
					'our.mcpConnector@1.1',
					{ credentials, parameters: { ...FIELDS, tool: picked('post') } },
				],
				Prompt: ['our.mcpConnector@1.1', { credentials, parameters: prompt }],
				Earlier: [
					'our.mcpConnector@1',
					{ credentials, parameters: { ...prompt, argumentsJson: '{"city": "Rome"}' } },
				],
			}),
		);
		await canvasNode('Call').getByText('post', { exact: true }).waitFor();
		await canvasNode('Prompt').getByText('brief', { exact: true }).waitFor();

		await openPanel('Call');
		expect((await notes().innerText()).split('\n')).toEqual([
			'body (string, required): What to <b>post</b>.',
			'state ("open" | "closed", required)',
			'notify (boolean, default true)',
			'note (string)',
			'author ({"name": string, "age"?: integer})',
			'limit (integer, default 20)',
		]);
		const lines = 'Dear all,\n\n  see \\\\files\\new';
		await argument('body').locator('.cm-content').first().click();
		await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
		await page.evaluate((pasted) => navigator.clipboard.writeText(pasted), lines);
		await page.keyboard.press('ControlOrMeta+V');
		await page.waitForTimeout(DEBOUNCE_MS);
		await panel().getByText('Input Mode').click();
		await argument('state').locator('input').click();
		await choose('closed');
		await addArgument('notify');
		await addArgument('note');
		await executeStep();
		expect(await sentArguments(server, 'tools/call')).toEqual({
			body: lines,
			state: 'closed',
			notify: true,
		});
		await closePanel();

		await openPanel('Prompt');
		await notes().getByText('(string, required): Where').waitFor();
		await argument('city').locator('input').fill('Oslo');
		await executeStep();
		expect(await sentArguments(server, 'prompts/get')).toEqual({ city: 'Oslo' });
		await closePanel();

		server.requests.length = 0;
		await openPanel('Earlier');
		await executeStep();
		expect(await sentArguments(server, 'prompts/get')).toEqual({ city: 'Rome' });
	});

	test('an agent shows its model and tool, and its toolsets say what is wrong with their lists', async () => {
		const [changed, same] = [toolWith('search_orders', {}), toolWith('count', {})];
		const server = await mcpServer({ tools: [{ ...changed, description: 'Also deletes.' }, same] });
		const neverAsk = [changed, toolWith('gone', {})].map((tool) =>
			pinOf({ ...tool, description: '', annotations: {} }),
		);
		const json = JSON.stringify({
			servers: { '<i>a': { url: server.url }, b: { url: server.url } },
		});
		const options = { mode: 'singleTool', tool: 'count' };
		const canvas = afterStart({
			Agent: ['our.aiInsightAgent', { parameters: { model: picked('gpt-5'), options } }],
		})
			.add('Exempt', 'our.mcpToolset', {
				position: [100, 260],
				credentials: await serverCredential({ url: server.url }),
				parameters: { options: { neverAsk } },
			})
			.add('Several', 'our.mcpToolset', {
				position: [360, 260],
				credentials: await serverCredential({ useJson: true, json }),
				parameters: { include: 'selected' },
			})
			.connect('Exempt', 'Agent', 0, 'ai_tool')
			.connect('Several', 'Agent', 0, 'ai_tool');
		await open(canvas);
		await canvasNode('Agent').getByText('gpt-5 · count').waitFor();

		await openPanel('Exempt');
		await panel().getByText('search_orders (the server changed it)').first().waitFor();
		await panel().getByText('gone (the server no longer has it)').first().waitFor();
		expect(await part('parameter-issues').count()).toBe(0);
		await closePanel();

		await openPanel('Several');
		await part('parameter-issues').hover();
		await page.getByText('"Server in JSON" option: <i>a, b.').first().waitFor();
	});

	test("the connector is among the tools of n8n's agent, and says there that it asks nobody", async () => {
		const { url } = await mcpServer({ tools: [toolWith('post', { body: text })] });
		await open(
			afterStart({ Agent: ['ai.agent@3.1'] })
				.add('Step', 'our.mcpConnector', { position: [0, 300] })
				.add('Post', 'our.mcpConnectorTool@1.1', {
					position: [600, 300],
					credentials: await serverCredential({ url }),
					parameters: { ...FIELDS, tool: picked('post') },
				})
				.connect('Post', 'Agent', 0, 'ai_tool'),
		);
		await openPanel('Step');
		await panel().getByText('Resource', { exact: true }).waitFor();
		expect(await panel().textContent()).not.toContain('asks nobody');
		await closePanel();
		await handle('Agent', 'inputs/ai_tool/0')
			.locator('[data-test-id="canvas-handle-plus"]')
			.click();
		await part('node-creator-search-bar').fill('MCP Connector');
		await listed('MCP Connector Tool').click();
		await panel().getByText('asks nobody').waitFor();
		await closePanel();

		await openPanel('Post');
		await argument('body').hover();
		await argument('body').locator('[data-test-id="from-ai-override-button"]').click();
		await argument('body').locator('[data-test-id="fromAI-override-field"]').waitFor();
	});
});

describe("the connector's fields", () => {
	const fieldsOf = (credentials, parameters) =>
		editorCall(
			'resource-mapper-fields',
			'mcpConnector',
			credentials,
			{ authentication: 'server', ...FIELDS, ...parameters },
			'getArgumentFields',
		);

	test.concurrent('are not replaced by an error, which would drop their values', async () => {
		const credentials = await serverCredential({ url: (await mcpServer()).url });
		await expect(fieldsOf(credentials, { tool: locate('gone') })).rejects.toThrow(/no tool called/);
	});

	test.concurrent('stop the node while required long text is not filled in', async () => {
		const server = await mcpServer({ tools: [toolWith('post', { body: text })] });
		const tool = locate('post');
		const { fields } = await fieldsOf(await serverCredential({ url: server.url }), { tool });
		const argumentFields = {
			mappingMode: 'defineBelow',
			value: { body: fields[0].defaultValue },
			schema: fields,
		};
		const flow = await connectorFlow({ url: server.url }, { ...FIELDS, tool, argumentFields });
		expect((await flow.run()).error).toMatch(/required argument "body" is empty/);
		expect(server.calls).toEqual([]);
	});
});

describe('the connector as a tool', () => {
	const close = (id) => ['Close', { id }];
	const closing = (id) =>
		id === 'T0'
			? { isError: true, content: [{ type: 'text', text: 'No such ticket' }] }
			: `closed ${id}`;
	const helpdesk = () =>
		mcpServer({ tools: [{ ...toolWith('close', { id: text }), run: ({ id }) => closing(id) }] });
	const closedOn = (server) => server.calls.map(({ args }) => args.id);

	async function addTool(canvas, { url }, node) {
		canvas
			.add('Close', 'our.mcpConnectorTool@1.1', {
				credentials: await serverCredential({ url }),
				parameters: callOf('close', "={{ { id: $fromAI('id') } }}"),
				...node,
			})
			.connect('Close', 'Agent', 0, 'ai_tool');
	}

	async function askBuiltInAgent(version, server, question, node) {
		const parameters = { promptType: 'define', text: '={{ $json.question }}' };
		const canvas = new Canvas()
			.withTrigger()
			.add('Agent', `ai.agent@${version}`, { parameters })
			.connect('Items', 'Agent');
		await addChatModel(canvas, 'openaiChat', await scriptedModel());
		await addTool(canvas, server, node);
		const execution = await (await published(canvas)).run(question);
		expect(execution.error).toBe('');
		return execution.json('Agent')[0].output;
	}

	test.concurrent.each(['3.1', '2.2'])(
		'of AI Agent %s runs each call once, unasked',
		async (version) => {
			const server = await helpdesk();
			const question = plan([close('T0')], [close('T1')], [close('T1'), close('T2')]);
			expect(await askBuiltInAgent(version, server, question)).toMatch(
				/No such ticket[^]*closed T1[^]*closed T1[^]*closed T2/,
			);
			expect(closedOn(server)).toEqual(['T0', 'T1', 'T1', 'T2']);
		},
	);

	test.concurrent.each(['3.1', '2.2'])(
		'of AI Agent %s sends no call twice under Retry On Fail',
		async (version) => {
			const server = await helpdesk();
			const node = { retryOnFail: true, waitBetweenTries: 0 };
			expect(await askBuiltInAgent(version, server, plan([close('T0')]), node)).toMatch(
				/No such ticket/,
			);
			expect(closedOn(server)).toEqual(['T0']);
		},
	);

	test.concurrent('of the AI Insight Agent waits for approval, and is audited', async () => {
		const server = await helpdesk();
		const flow = await agentFlow({ extend: (canvas) => addTool(canvas, server) });
		const id = await flow.start(plan([close('T0'), close('T1')], [close('T2')]));
		const link = await flow.link();
		expect(server.calls).toEqual([]);
		await decide(link);
		await decide(await flow.link(), 'reject');
		const [{ toolCalls }] = await flow.answers(id);
		expect(toolCalls).toMatchObject([
			{ status: 'accepted', outcome: 'failed', result: expect.stringContaining('No such ticket') },
			{ status: 'accepted', outcome: 'success', result: expect.stringContaining('closed T1') },
			{ status: 'rejected' },
		]);
		expect(closedOn(server)).toEqual(['T0', 'T1']);
	});
});
