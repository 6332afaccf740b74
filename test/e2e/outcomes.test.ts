import { decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, sql, useN8n } from '../support/n8n';
import { mcpServer, tickets } from '../support/servers';
import { close, get, ran } from '../support/tickets';

useN8n();

const naming = (warnings, tool) => warnings.filter((warning) => warning.includes(tool));

test.concurrent.each([
	['is over the limit', { resultCharacters: 100, largeResults: 'fail' }, {}],
	[
		'fails its Result Template',
		{},
		{ resultTemplate: '{% for n in (1..1000000000) %}{{ n }}{% endfor %}' },
	],
])(
	'a write whose result %s is a success, and is not repeated',
	async (_name, options, toolsetOptions) => {
		const flow = await agentFlow({
			server: await mcpServer({
				tools: [{ name: 'pay', run: () => 'Paid in full. '.repeat(20) }],
			}),
			toolset: { approval: 'never', options: toolsetOptions },
			options,
		});
		const [{ toolCalls, warnings }] = await flow.ask(plan([['pay']], [['pay']]));
		expect(toolCalls).toMatchObject([
			{ outcome: 'success', result: expect.not.stringContaining('Paid') },
			{ status: 'blocked', outcome: null },
		]);
		expect(warnings).toContainEqual(expect.stringMatching(/limit|template/i));
		expect(flow.server.calls).toHaveLength(1);
	},
);

test.concurrent(
	'each blocked, failed and unknown call has one warning, with its name',
	async () => {
		const server = await mcpServer({
			tools: [
				...tickets(),
				{
					name: 'refund_order',
					run: () => ({ isError: true, content: [{ type: 'text', text: 'No' }] }),
				},
				{ name: 'send_invoice' },
			],
			intercept({ body }, response) {
				if (body?.params?.name !== 'send_invoice') return false;
				response.destroy();
				return true;
			},
		});
		const flow = await agentFlow({ server, toolset: { approval: 'never' } });
		const [{ toolCalls, warnings }] = await flow.ask(
			plan([
				get('T1'),
				['close_ticket', { id: { number: 5 } }],
				['refund_order'],
				['send_invoice'],
			]),
		);
		expect(
			toolCalls.map(({ tool, status, outcome }) => [
				outcome ?? status,
				naming(warnings, tool).length,
			]),
		).toEqual([
			['success', 0],
			['blocked', 1],
			['failed', 1],
			['unknown', 1],
		]);
	},
);

test.concurrent('each expired call has one warning, with its name', async () => {
	const flow = await agentFlow({ wait: { timeout: 1 } });
	const [{ warnings }] = await flow.ask(plan([get('T1'), close('T1'), close('T2')]));
	const expired = expect.stringMatching(/expired/i);
	expect(naming(warnings, 'get_ticket')).toEqual([expired]);
	expect(naming(warnings, 'close_ticket')).toEqual([expired, expired]);
});

test.concurrent.each([
	['alone', [], 'error'],
	['in a batch', [{ session: 'other', question: 'Hello' }], 'success'],
])(
	'a question that fails %s after a write is in the memory, with its calls',
	async (_name, others, status) => {
		const flow = await agentFlow({
			script: (conversation, response) =>
				conversation.results.includes('closed T7')
					? sendJson(response, 400, { error: { message: 'The model is unwell' } })
					: followPlan(conversation),
			toolset: { approval: 'never' },
			extend: (canvas) =>
				canvas
					.add('Memory', 'ai.memoryBufferWindow@1.3', {
						parameters: { sessionIdType: 'customKey', sessionKey: '={{ $json.session }}' },
					})
					.connect('Memory', 'Agent', 0, 'ai_memory'),
		});
		const question = plan([close('T7')]);
		expect((await flow.run({ session: 'asker', question }, ...others)).status).toBe(status);
		await flow.ask({ session: 'asker', question: 'What did you do?' });
		expect(flow.model.requests.at(-1).texts).toEqual([
			question,
			expect.stringMatching(/close_ticket.*closed T7/s),
			'What did you do?',
		]);
	},
);

test.concurrent('a mail that is refused once with 451 is sent again', async () => {
	const flow = await agentFlow();
	flow.inbox.refuse(451, 1);
	const id = await flow.start('Hello', plan([close('T1')]));
	expect((await n8n.reaches(id, ['waiting', 'success', 'error'])).error).toBe('');
	await decide(await flow.link());
	expect(await flow.answers(id)).toMatchObject([
		{ output: 'Results: ' },
		{ output: 'Results: closed T1' },
	]);
	expect(flow.inbox.mails).toHaveLength(1);
});

test.concurrent.each([451, 550])(
	'if every mail is refused with %i, only the questions that needed one fail',
	async (code) => {
		const flow = await agentFlow({ toolset: { approval: 'unlessReadOnly' } });
		flow.inbox.refuse(code);
		const failed = {
			finishReason: 'error',
			errorMessage: expect.stringContaining('Mailbox unavailable'),
		};
		const blocked = { status: 'blocked', outcome: null };
		expect(
			await flow.ask(plan([get('T1')]), plan([close('T2')]), plan([get('T3')], [close('T3')])),
		).toMatchObject([
			{ finishReason: 'answered', output: 'Results: ticket T1 is open' },
			{ ...failed, toolCalls: [blocked] },
			{ ...failed, toolCalls: [{ outcome: 'success' }, blocked] },
		]);
		expect(ran(flow).toSorted()).toEqual(['T1', 'T3']);
	},
);

test.concurrent(
	'if nobody can be told about any question, the agent fails with the cause',
	async () => {
		const flow = await agentFlow({ wait: { toEmail: 'unknown@example.com' } });
		const { error, data } = await flow.run(plan([close('T1')]), plan([close('T2')]));
		expect([data.resultData.lastNodeExecuted, error]).toEqual([
			'Agent',
			expect.stringContaining('No such mailbox'),
		]);
		expect(ran(flow)).toEqual([]);
	},
);

test.concurrent(
	'the journal of writes lasts through a wait, and is gone after a success',
	async () => {
		const flow = await agentFlow();
		const rows = () =>
			sql('SELECT context FROM processed_data WHERE workflowId = ?', flow.workflowId);
		const id = await flow.start(plan([close('T1')], [close('T2')]));
		await decide(await flow.link());
		const link = await flow.link();
		await n8n.reaches(id, ['waiting']);
		expect(rows()).not.toEqual([]);
		await decide(link);
		await flow.answers(id);
		await until('the journal to be cleared', () => rows().length === 0);
	},
);
