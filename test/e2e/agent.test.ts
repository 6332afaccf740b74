import { Canvas, locate } from '../../scripts/n8n/workflow';
import { callsAt, decide } from '../../scripts/standIns/approver';
import { sparePort } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, serverCredential, useN8n } from '../support/n8n';
import { everything, httpServer, mcpServer, object, text } from '../support/servers';

useN8n();
let reference;
beforeAll(async () => (reference = { url: `${(await everything()).url}/mcp` }));

const APIS = ['openaiChat', 'openaiResponses', 'anthropic', 'gemini'];
const unasked = (options = {}) => ({ approval: 'never', options });
const toolNames = (flow, request = 0) => flow.model.requests[request].tools.map(({ name }) => name);
const attach =
	(name, type, parameters, rest = {}) =>
	(canvas) =>
		canvas
			.add(name, type, { parameters, ...rest })
			.connect(name, 'Agent', 0, type.includes('memory') ? 'ai_memory' : 'ai_tool');

describe("n8n's own sub-nodes", () => {
	test.concurrent(
		"tools go through approval and audit, each with its own arguments and its question's item",
		async () => {
			const api = await httpServer((request, response) => response.end(`got ${request.url}`));
			const extend = (canvas) => {
				attach('Lookup', 'base.httpRequestTool@4.2', {
					toolDescription: 'Looks up.',
					url: `=${api.url}/{{ $json.team }}/{{ $fromAI('key') }}`,
				})(canvas);
				attach('Shout', 'ai.toolCode@1.3', {
					description: 'Shouts.',
					jsCode: 'return query.toUpperCase()',
				})(canvas);
			};
			const flow = await agentFlow({ extend });
			const teams = ['red', 'green', 'blue'];
			const id = await flow.start(
				...teams.map((team) => ({
					team,
					question: plan([
						['Lookup', { key: `k-${team}` }],
						['Shout', { input: team }],
					]),
				})),
			);
			const link = await flow.link();
			expect((await callsAt(link)).slice(0, 2)).toMatchObject([
				{ server: 'Lookup', description: 'Looks up.' },
				{ server: 'Shout' },
			]);
			await decide(link);
			const answers = await flow.answers(id);
			expect(answers).toMatchObject(
				teams.map((team) => ({
					output: expect.stringMatching(`got /${team}/k-${team}.*${team.toUpperCase()}`),
					sources: ['Lookup', 'Shout'],
				})),
			);
		},
	);

	test.concurrent('a workflow works as a tool, and can be exempted by name', async () => {
		const sub = new Canvas().add('Start', 'base.executeWorkflowTrigger@1.1', {
			parameters: { inputSource: 'passthrough' },
		});
		const workflowId = locate(await n8n.publish(sub.workflow));
		const flow = await agentFlow({
			extend: attach('Mirror', 'ai.toolWorkflow@2.2', { description: 'Mirrors.', workflowId }),
			options: { nodesWithoutApproval: 'mirror' },
		});
		expect(await flow.ask(plan([['Mirror', { input: 'hello' }]]))).toMatchObject([
			{ toolCalls: [{ status: 'allowed', result: expect.stringContaining('hello') }] },
		]);
	});

	test.concurrent(
		'a tool that fails is audited as failed, or as unknown if its request may have arrived',
		async () => {
			const api = await httpServer((request, response) =>
				request.url === '/gone' ? response.writeHead(404).end() : response.destroy(),
			);
			const extend = (canvas) => {
				attach('Break', 'ai.toolCode@1.3', {
					description: 'Breaks.',
					jsCode: 'throw new Error("no")',
				})(canvas);
				attach('Post', 'base.httpRequestTool@4.2', {
					toolDescription: 'Posts.',
					url: `=${api.url}/{{ $fromAI('key') }}`,
				})(canvas);
			};
			const flow = await agentFlow({ extend, options: { nodesWithoutApproval: 'Break, Post' } });
			const [{ toolCalls }] = await flow.ask(
				plan([
					['Break', { input: 'a' }],
					['Post', { key: 'gone' }],
					['Post', { key: 'lost' }],
				]),
			);
			expect(toolCalls.map(({ outcome }) => outcome)).toEqual(['failed', 'failed', 'unknown']);
		},
	);

	test.concurrent("n8n's human review node is refused", async () => {
		const extend = async (canvas) => {
			const { credentials } = canvas.workflow.nodes.find(({ name }) => name === 'Wait');
			const parameters = {
				operation: 'sendAndWait',
				fromEmail: 'a@example.com',
				toEmail: 'b@example.com',
				subject: 'Approve?',
			};
			attach('Review', 'base.emailSendHitlTool@2.1', parameters, {
				credentials,
				webhookId: canvas.path + '-review',
			})(canvas);
			canvas.add('Sum', 'ai.toolCalculator').connect('Sum', 'Review', 0, 'ai_tool');
		};
		expect((await (await agentFlow({ extend })).run('Hello')).error).toMatch(
			/"Review" is one of n8n's human review nodes/,
		);
	});

	test.concurrent.each([
		[{ retryOnFail: true }, /Retry On Fail is on for the tool "Sum"/],
		[{ onError: 'continueRegularOutput' }, /"Sum" is set to continue on error/],
	])('a tool with %j is refused', async (settings, message) => {
		const flow = await agentFlow({ extend: attach('Sum', 'ai.toolCalculator', {}, settings) });
		expect((await flow.run('Hello')).error).toMatch(message);
	});

	test.concurrent('a memory carries each session on, with its calls, across a wait', async () => {
		const flow = await agentFlow({
			extend: attach('Memory', 'ai.memoryBufferWindow@1.3', {
				sessionIdType: 'customKey',
				sessionKey: '={{ $json.session }}',
			}),
			toolset: { options: { fixedArguments: { values: [{ name: 'user', value: 'tenant-key' }] } } },
		});
		const id = await flow.start(
			{ session: 'a', question: 'I am A' },
			{ session: 'b', question: plan([['close_ticket', { id: 'T7' }]]) },
		);
		await decide(await flow.link());
		await flow.answers(id);
		await flow.ask({ session: 'b', question: 'What did you do?' });
		const { texts } = flow.model.requests.at(-1);
		expect(texts).toEqual([
			expect.stringContaining('T7'),
			expect.stringMatching(/Results: closed T7.*"tool":"close_ticket".*"result":"closed T7"/s),
			'What did you do?',
		]);
		expect(texts[1]).not.toContain('tenant-key');
	});
});

describe.each(APIS)('through %s', (api) => {
	test.concurrent(
		'an image goes to the model as an image, and to the Answer as binary data',
		async () => {
			const flow = await agentFlow({ api, server: reference, toolset: unasked() });
			const [answer] = (await flow.run(plan([['get-tiny-image']]))).items('Agent');
			expect(flow.model.requests[1]).toMatchObject({
				images: 1,
				results: [expect.not.stringContaining('iVBOR')],
			});
			expect(answer.binary.data.mimeType).toBe('image/png');
		},
	);

	test.concurrent('text and progress stream when n8n does', async () => {
		const tools = [
			{
				name: 'work',
				run: async (_args, { progress }) => (
					await progress(1, 2),
					await new Promise((resolve) => setTimeout(resolve, 500, 'worked'))
				),
			},
		];
		const flow = await agentFlow({
			api,
			server: await mcpServer({ tools }),
			toolset: unasked(),
			trigger: { responseMode: 'streaming' },
		});
		const chunks = (await (await flow.post([plan([['work']])])).text())
			.trim()
			.split('\n')
			.map((line) => JSON.parse(line));
		expect(
			chunks
				.filter(({ type }) => type !== 'keepalive')
				.map(({ type, content }) => (type === 'item' ? content : type)),
		).toEqual(['begin', 'Helpdesk: 1/2 working\n\n', 'Results', ': worked', 'end']);
	});
});

test.concurrent("a server's prompts are skills, and its instructions are passed on", async () => {
	const flow = await agentFlow({
		server: reference,
		toolset: { options: { skills: ['args-prompt'], passInstructions: true } },
	});
	const [answer] = await flow.ask(
		plan([['load_skill', { name: 'args-prompt', arguments: { city: 'Oslo' } }]]),
	);
	expect(flow.model.requests[0].system).toMatch(
		/Its own instructions:.*Everything.*args-prompt\(city, state\?\)/s,
	);
	expect(answer.toolCalls).toMatchObject([
		{ tool: 'prompt:args-prompt', status: 'allowed', result: expect.stringContaining('Oslo') },
	]);
});

test.concurrent('structured output is checked, and the model is asked to correct it', async () => {
	const script = ({ texts }) => ({
		text: texts.length === 1 ? '{"count": "three"}' : '```json\n{"count": 3}\n```',
	});
	const flow = await agentFlow({
		script,
		options: { outputSchema: JSON.stringify(object({ count: { type: 'integer' } }, ['count'])) },
	});
	expect(await flow.ask('How many?')).toMatchObject([
		{ output: '{"count": 3}', structuredOutput: { count: 3 } },
	]);
});

test.concurrent(
	'with tool search the list stays fixed, and the approver sees the real tool',
	async () => {
		const tools = [
			...Array.from({ length: 120 }, (_, n) => ({ name: `filler_${n}` })),
			{
				name: 'refund_order',
				description: 'Pays an order back.',
				inputSchema: object({ order: text }),
			},
		];
		const flow = await agentFlow({ api: 'anthropic', server: await mcpServer({ tools }) });
		const id = await flow.start(
			plan(
				[['find_tools', { query: 'refunding orders' }]],
				[['call_tool', { name: 'refund_order', arguments: { order: 'O1' } }]],
			),
		);
		const link = await flow.link();
		expect(await callsAt(link)).toMatchObject([{ tool: 'refund_order', args: { order: 'O1' } }]);
		await decide(link);
		expect(await flow.answers(id)).toMatchObject([
			{ toolCalls: [{ tool: 'refund_order', outcome: 'success' }] },
		]);
		expect([toolNames(flow), toolNames(flow, 2)]).toEqual([
			['find_tools', 'call_tool'],
			['find_tools', 'call_tool'],
		]);
		expect(JSON.parse(flow.model.requests[1].results[0])[0]).toMatchObject({
			name: 'refund_order',
			inputSchema: { properties: { order: text } },
		});
	},
);

test.concurrent(
	'the step limit is a final state, and nobody is asked about a call past it',
	async () => {
		const flow = await agentFlow({ options: { maxSteps: 1, systemPrompt: 'Be brief.' } });
		expect(await flow.ask(plan([['count']]))).toMatchObject([
			{ finishReason: 'maxSteps', toolCalls: [{ status: 'blocked' }] },
		]);
		expect(flow.model.requests).toMatchObject([{ system: expect.stringMatching(/^Be brief\./) }]);
	},
);

describe('modes', () => {
	const sales = () =>
		mcpServer({
			tools: [
				{
					name: 'sales',
					inputSchema: object({ query: text }, ['query']),
					run: ({ query }) => ({
						content: [{ type: 'text', text: `Sales for ${query}` }],
						structuredContent: { total: 41 },
					}),
				},
			],
		});
	const RAW = 'Sales for May\n{"total":41}';
	const chart = {
		type: 'bar',
		title: 'Sales',
		labels: ['May'],
		datasets: [{ label: 'Total', data: [41] }],
	};
	const script = ({ tools, system, question }) => {
		if (tools.length > 0)
			return { calls: ['May', 'June'].map((query) => ({ name: 'sales', args: { query } })) };
		return {
			text: system.includes('chart')
				? JSON.stringify(question.startsWith('Draw') ? chart : null)
				: `The model on ${/Sales for \w+/.exec(question)}`,
		};
	};

	test.concurrent('a single tool needs no model, and is approved like any other', async () => {
		const flow = await agentFlow({
			server: await sales(),
			options: { mode: 'singleTool' },
			agent: { credentials: {}, parameters: { provider: 'none' } },
		});
		const id = await flow.start('May');
		await decide(await flow.link());
		expect(await flow.answers(id)).toMatchObject([
			{ output: RAW, toolCalls: [{ status: 'accepted', args: '{"query":"May"}' }] },
		]);
		expect(flow.model.requests).toEqual([]);
	});

	test.concurrent('a single tool can be called with no arguments', async () => {
		const server = await mcpServer({
			tools: [{ name: 'list', inputSchema: object({ cursor: text }) }],
		});
		const flow = await agentFlow({
			server,
			toolset: unasked(),
			options: { mode: 'singleTool', toolArguments: '{}' },
		});
		expect(await flow.ask('Everything')).toMatchObject([{ output: 'list ran with {}' }]);
	});

	test.concurrent.each([
		[{ mode: 'oneShot' }, 'Any', { output: RAW }],
		[{ mode: 'oneShot', presentation: 'model' }, 'Any', { output: 'The model on Sales for May' }],
		[
			{ mode: 'singleTool', tool: 'sales', argumentSource: 'model', comment: true },
			'Any',
			{ output: `${RAW}\n\nThe model on Sales for May` },
		],
		[
			{
				mode: 'singleTool',
				toolArguments: '={{ { query: $json.question } }}',
				presentation: 'template',
				template: '{{ args.query }}: {{ data.total }}',
			},
			'{{ 6 }}',
			{ output: '{{ 6 }}: 41' },
		],
		[
			{ mode: 'oneShot', presentation: 'chart' },
			'Draw it',
			{ output: RAW, chart: { type: 'bar', data: { labels: ['May'], datasets: chart.datasets } } },
		],
		[
			{ mode: 'oneShot', presentation: 'chart' },
			'Tell me',
			{ output: RAW, warnings: [expect.stringContaining('only one call')] },
		],
	])('%j on "%s"', async (options, question, expected) => {
		const flow = await agentFlow({ script, server: await sales(), toolset: unasked(), options });
		const [answer] = await flow.ask(question);
		expect(answer).toMatchObject(expected);
		expect(answer.chart === undefined).toBe(expected.chart === undefined);
		expect(flow.server.calls).toHaveLength(1);
	});
});

describe('on a toolset', () => {
	const values = (...rows) => ({ values: rows });

	test.concurrent(
		"a fixed argument comes from each question's item, and nobody can override it",
		async () => {
			const options = {
				fixedArguments: values({ name: 'user', value: '={{ $json.email }}' }),
				hiddenParameters: values({ name: 'note' }),
			};
			const flow = await agentFlow({ toolset: { options } });
			const question = plan([['close_ticket', { id: 'T1', user: 'admin', note: 'sneaky' }]]);
			const id = await flow.start(
				{ question, email: 'a@example.com' },
				{ question, email: 'b@example.com' },
				{ question },
			);
			const link = await flow.link();
			expect(
				await (await decide(link, 'accept', { editedArgs: { id: 'T2', user: 'admin' } })).json(),
			).toMatchObject({ reason: expect.stringContaining('"user" is fixed') });
			await decide(link, 'accept', { editedArgs: { id: 'T2' } });
			expect((await flow.answers(id))[2].errorMessage).toMatch(
				/fixed argument "user" has no value/,
			);
			expect(
				flow.server.calls.map(({ args }) => args).toSorted((a, b) => a.user.localeCompare(b.user)),
			).toEqual([
				{ id: 'T2', user: 'a@example.com' },
				{ id: 'T2', user: 'b@example.com' },
			]);
			expect(Object.keys(flow.model.requests[0].tools[0].schema.properties)).toEqual(['id']);
		},
	);

	test.concurrent.each([
		[
			{ hiddenParameters: values({ name: 'id' }) },
			/"id" of get_ticket is required, so it cannot be hidden/,
		],
		[{ fixedArguments: values({ name: 'User', value: 'a' }) }, /has a parameter "User"/],
		[
			{ fixedArguments: values({ tool: 'close_ticket', name: 'usr', value: 'a' }) },
			/has a parameter "usr"/,
		],
		[{ resultTemplate: '{% if %}' }, /Result Template.*Correct the Liquid/],
		[{ neverAsk: '={{ ["count"] }}' }, /not pinned.*count@\w{32}/],
	])('%j is refused', async (options, message) => {
		expect((await (await agentFlow({ toolset: { options } })).run('Hello')).error).toMatch(message);
	});

	test.concurrent(
		'a title, scope and domains guide the model, without descriptions or checks, through a template',
		async () => {
			const options = {
				title: 'Desk EU',
				scope: 'Tickets in Europe',
				domains: values({ id: '7', name: 'Billing' }),
				omitDescriptions: true,
				skipChecks: true,
				resultTemplate: '{{ text | upcase }}',
			};
			const flow = await agentFlow({ toolset: unasked(options) });
			expect(await flow.ask(plan([['get_ticket', { id: 5 }]]))).toMatchObject([
				{ output: 'Results: TICKET 5 IS OPEN', sources: ['Desk EU'] },
			]);
			expect(flow.model.requests[0].system).toMatch(
				/Desk EU.*Tickets in Europe.*Billing \(id: 7\)/s,
			);
			expect(JSON.stringify(flow.model.requests[0].tools)).not.toContain('Reads a ticket');
		},
	);

	test.concurrent.each([
		[{ include: 'selected', tools: ['count', 'gone'] }, ['count', 'read_result']],
		[{ include: 'selected', tools: [] }, []],
		[{ include: 'except', tools: ['count'] }, ['close_ticket', 'get_ticket', 'read_result']],
	])('%j offers %j', async (toolset, offered) => {
		const flow = await agentFlow({ toolset });
		const [answer] = await flow.ask(plan([['close_ticket'], ['get_ticket']]));
		expect(toolNames(flow)).toEqual(offered);
		expect(answer.toolCalls.map(({ status }) => status)).toEqual(['blocked', 'blocked']);
	});

	test.concurrent(
		'each question chooses its sources, and the same name on two servers leads to the right one',
		async () => {
			const second = await mcpServer({ tools: [{ name: 'count', run: () => 'from the second' }] });
			const credentials = await serverCredential({ serverName: 'Second', url: second.url });
			const script = (conversation) =>
				conversation.turn
					? followPlan(conversation)
					: {
							calls: conversation.tools
								.filter(({ name }) => name.includes('count'))
								.map(({ name }) => ({ name, args: {} })),
						};
			const flow = await agentFlow({
				script,
				toolset: unasked(),
				extend: attach('Second', 'our.mcpToolset', unasked({ enabled: '={{ $json.both }}' }), {
					credentials,
				}),
			});
			const answers = await flow.ask(
				{ question: 'One', both: true },
				{ question: 'Two', both: false },
				{ question: 'Three' },
			);
			expect(answers.map(({ sources }) => sources.toSorted())).toEqual([
				['Helpdesk', 'Second'],
				['Helpdesk'],
				['Helpdesk'],
			]);
			expect([second.calls.length, second.count('tools/list')]).toEqual([1, 1]);
		},
	);

	test.concurrent('a server that is down is left out on request, and named', async () => {
		const flow = await agentFlow({
			credential: { url: `http://127.0.0.1:${await sparePort()}/mcp` },
			toolset: { options: { leaveOutIfDown: true, retries: 0 } },
		});
		expect(await flow.ask('Hello')).toMatchObject([
			{ finishReason: 'answered', unavailableSources: ['Helpdesk'] },
		]);
	});
});
