import { Canvas } from '../../scripts/n8n/workflow';
import { callsAt, decide, openLink } from '../../scripts/standIns/approver';
import { sparePort, until } from '../../scripts/standIns/http';
import { withBadHabits } from '../../scripts/standIns/models/habits';
import { followPlan, MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, editorCall, n8n, setNode, useN8n } from '../support/n8n';
import { everything, httpServer, scriptedModel } from '../support/servers';

useN8n();
let reference;
beforeAll(async () => (reference = { url: `${(await everything()).url}/mcp` }));

const close = (id) => ['close_ticket', { id }];

describe.each(['openaiChat', 'openaiResponses', 'anthropic', 'gemini'])('through %s', (api) => {
	test.concurrent(
		'two calls in turn send two mails, and the answer uses both results',
		async () => {
			const flow = await agentFlow({ api, server: reference });
			const question = plan([['get-sum', { a: 2, b: 3 }]], [['echo', { message: 'five' }]]);
			const id = await flow.start(question);

			const first = await flow.inbox.next();
			expect(first).toMatchObject({
				to: 'ops@example.com',
				subject: 'Approve get-sum on Helpdesk?',
			});
			expect(await callsAt(first.link)).toMatchObject([
				{
					question,
					server: 'Helpdesk',
					tool: 'get-sum',
					args: { a: 2, b: 3 },
					description: expect.stringContaining('sum'),
				},
			]);
			expect(await (await decide(first.link)).json()).toEqual({
				decided: true,
				next: expect.any(String),
			});
			await decide(await flow.link());

			const [answer] = await flow.answers(id);
			expect(answer).toMatchObject({
				output: 'Results: The sum of 2 and 3 is 5. | Echo: five',
				finishReason: 'answered',
				sources: ['Helpdesk'],
				usage: { inputTokens: 300, cachedInputTokens: 120, outputTokens: 30 },
			});
			expect(answer.toolCalls).toMatchObject([
				{
					tool: 'get-sum',
					args: '{"a":2,"b":3}',
					status: 'accepted',
					outcome: 'success',
					approver: 'ops@example.com',
					executionId: id,
				},
				{ tool: 'echo', result: 'Echo: five' },
			]);
			expect(flow.inbox.mails).toHaveLength(2);
		},
	);

	test.concurrent('a rejected call and an expired call never reach the server', async () => {
		const flow = await agentFlow({ api, wait: { timeout: 8 } });
		const id = await flow.start(plan([close('T1')], [close('T2')]));
		await decide(await flow.link(), 'reject', { reason: 'Still in use' });

		const [answer] = await flow.answers(id);
		expect(answer.toolCalls).toMatchObject([
			{ status: 'rejected', reason: 'Still in use', outcome: null },
			{ status: 'expired', approver: null, outcome: null },
		]);
		expect(answer.output).toMatch(/rejected it.*Still in use \| .*expired/);
		expect(flow.server.calls).toEqual([]);
		expect(flow.inbox.mails).toHaveLength(2);
	});

	test.concurrent('three questions get their own answers, paired with their items', async () => {
		const extend = (canvas) =>
			canvas
				.add('After', 'base.set@3.4', setNode({ asker: "={{ $('Items').item.json.asker }}" }))
				.connect('Agent', 'After');
		const flow = await agentFlow({ api, extend });
		const id = await flow.start(
			{ asker: 'a', question: plan([close('A1'), close('A2')]) },
			{ asker: 'b', question: plan() },
			{ asker: 'c', question: plan([close('C1')], [close('C2')]) },
		);
		await decide(await flow.link());
		await decide(await flow.link());

		expect((await n8n.finished(id)).json('After')).toMatchObject([
			{ asker: 'a', output: 'Results: closed A1 | closed A2' },
			{ asker: 'b', output: 'Results: ' },
			{ asker: 'c', output: 'Results: closed C1 | closed C2' },
		]);
		await until('the session to end', () => flow.server.sessions.size === 0);
		expect(flow.server.count('initialize')).toBe(1);
	});

	test.concurrent("the model picker lists the account's models", async () => {
		const { provider, type, data } = (await scriptedModel()).through(api);
		const found = await editorCall(
			'resource-locator-results',
			'aiInsightAgent',
			await n8n.credential(type, data),
			{ provider },
			'searchModels',
			{ filter: 'SCRIPT' },
		);
		expect(found.results).toEqual([{ name: MODEL_NAME, value: MODEL_NAME }]);
	});

	test.concurrent('a wrong key is named as the cause, and not repeated', async () => {
		const flow = await agentFlow({ api, modelCredential: { apiKey: 'wrong-key-000' } });
		const { error } = await flow.run('Hello');
		expect(error).toMatch(/HTTP 401.*Check the key/);
		expect(error).not.toContain('wrong-key-000');
	});
});

describe.each([
	['whole', undefined],
	['streamed', { responseMode: 'streaming' }],
])('a badly behaved model, %s', (_name, trigger) => {
	test.concurrent('has its calls approved and run, and gives a clean answer', async () => {
		const flow = await agentFlow({
			script: withBadHabits(followPlan, { writesCallsInTurn: 2 }),
			options: { maxOutputTokens: 500 },
			trigger,
		});
		const question = plan(
			[['close_ticket', '{"id": "T']],
			[close('T1'), close('T2')],
			[close('T3')],
		);
		await (await flow.post([question])).text();
		const link = await flow.link();
		expect(await callsAt(link)).toMatchObject([{ args: { id: 'T1' } }, { args: { id: 'T2' } }]);
		await decide(link);
		await decide(await flow.link());

		const [answer] = await flow.answers(/waiting\/(\d+)/.exec(link)[1]);
		expect(answer.output).toMatch(
			/^Results: [^|]*JSON[^|]* \| closed T1 \| closed T2 \| closed T3$/,
		);
		expect(answer.warnings).toEqual([expect.stringContaining('not a valid JSON')]);
		expect(flow.server.calls).toHaveLength(3);
		const { body } = flow.model.requests[0];
		expect([body.max_tokens, Boolean(body.stream)]).toEqual([500, Boolean(trigger)]);
	});
});

describe('bad input gets an error with the cause and the remedy, and no call runs', () => {
	const chatTrigger = (canvas: Canvas) =>
		canvas.add('Chat', 'ai.chatTrigger@1.3', { webhookId: canvas.path + '-chat' });
	test.concurrent.each([
		[
			'a URL that is not one',
			async () => ({ credential: { url: 'example.com/mcp' } }),
			/URL is not valid.*https:\/\//,
		],
		[
			'a server that is down',
			async () => ({ credential: { url: `http://127.0.0.1:${await sparePort()}/mcp` } }),
			/Helpdesk cannot be used.*refused the connection/,
		],
		[
			'a website',
			async () => ({
				credential: {
					url: (
						await httpServer((_, response) =>
							response.setHeader('content-type', 'text/html').end('<html>'),
						)
					).url,
				},
			}),
			/HTML page, not MCP.*endpoint/,
		],
		[
			'invalid JSON',
			async () => ({ credential: { useJson: true, json: '{"url": }' } }),
			/JSON configuration is invalid.*line 1, column 9/,
		],
		[
			'an empty question',
			async () => ({ agent: { parameters: { question: '={{ $json.missing }}' } } }),
			/question is empty.*Question field/,
		],
		[
			'an unwired Approval output',
			async () => ({ wire() {} }),
			/needs approval.*does not lead back.*Wait for Approval/,
		],
		[
			'a branch that does not lead back',
			async () => ({ wire: (canvas) => canvas.connect('Agent', 'Wait', 1) }),
			/does not lead back/,
		],
		[
			'execution order v0',
			async () => ({ extend: (canvas) => (canvas.workflow.settings = { executionOrder: 'v0' }) }),
			/execution order v0/,
		],
		[
			'Always Output Data',
			async () => ({ agent: { alwaysOutputData: true } }),
			/Always Output Data is on for "Agent"/,
		],
		[
			'Execute Once',
			async () => ({ waitNode: { executeOnce: true } }),
			/Execute Once is on for "Wait"/,
		],
		[
			'a chat that cannot show cards',
			async () => ({ wait: { channel: 'chat' }, extend: chatTrigger }),
			/Using Response Nodes/,
		],
	])('%s, before any model request', async (_name, setUp, message) => {
		const flow = await agentFlow(await setUp());
		expect((await flow.run(plan([close('T1')]))).error).toMatch(message);
		expect(flow.model.requests).toEqual([]);
		expect(flow.server.calls).toEqual([]);
	});

	test.concurrent.each([
		[
			'a mail server that is down',
			async () => ({
				waitNode: {
					credentials: await n8n.credential('smtp', {
						host: '127.0.0.1',
						port: await sparePort(),
						secure: false,
					}),
				},
			}),
			/mail could not be sent.*SMTP credential/,
		],
		[
			'an unknown mailbox',
			async () => ({ wait: { toEmail: 'unknown@example.com' } }),
			/Nobody could be asked.*No such mailbox.*From and To/,
		],
		[
			'an address that is not one',
			async () => ({ wait: { toEmail: 'ops' } }),
			/To Email: "ops" is not an e-mail address/,
		],
		[
			'a branch that never waits',
			async () => ({ waitNode: { disabled: true } }),
			/no decision, and nothing waited/,
		],
	])('%s', async (_name, setUp, message) => {
		const flow = await agentFlow(await setUp());
		expect((await flow.run(plan([close('T1')]))).error).toMatch(message);
		expect(flow.server.calls).toEqual([]);
	});

	test.concurrent('invalid arguments are blocked before anybody is asked', async () => {
		const flow = await agentFlow();
		const [answer] = await flow.ask(
			plan([
				['close_ticket', { id: { number: 7 } }],
				['close_ticket', '{"id": "T'],
			]),
		);
		expect(answer.toolCalls).toMatchObject([
			{ status: 'blocked', reason: expect.stringMatching(/id: .*string/) },
			{ status: 'blocked', reason: expect.stringContaining('not a valid JSON') },
		]);
		expect(flow.inbox.mails).toEqual([]);
	});
});

test.concurrent(
	'a browser gets the review page, which cannot be framed, cached or leaked',
	async () => {
		const flow = await agentFlow();
		await flow.start(plan([close('T1')]));
		const response = await openLink(await flow.link(), { headers: { accept: 'text/html' } });
		expect(Object.fromEntries(response.headers)).toMatchObject({
			'content-security-policy': expect.stringMatching(
				/default-src 'none'.*frame-ancestors 'none'/,
			),
			'cache-control': 'no-store',
			'referrer-policy': 'no-referrer',
		});
		expect(await response.text()).toMatch(
			/close_ticket.*Helpdesk.*Destructive.*Closes a ticket.*T1.*Reject.*Accept/s,
		);
	},
);
