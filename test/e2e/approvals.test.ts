import { json } from 'node:stream/consumers';
import { locate } from '../../scripts/n8n/workflow';
import { callsAt, decide, openLink, submit } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, editCredential, forwarder, ifNode, n8n, setNode, useN8n } from '../support/n8n';
import { httpServer } from '../support/servers';

useN8n();

const close = (id) => ['close_ticket', { id }];
const ran = (flow) => flow.server.calls.map(({ args }) => args.id);

async function collector(status = 200) {
	const received = [];
	const { url } = await httpServer(async (request, response) => {
		received.push(await json(request));
		sendJson(response, status, {});
	});
	return { received, workflow: locate(await forwarder(url)) };
}

test.concurrent(
	'later mails join the thread of the first, and say how the earlier calls ended',
	async () => {
		const flow = await agentFlow();
		const id = await flow.start(plan([close('T1')], [['count']], [close('T3')]));
		for (const decision of ['accept', 'reject', 'accept'])
			await decide(await flow.link(), decision);
		await flow.answers(id);
		const [first, second, third] = flow.inbox.mails;
		expect(first).toMatchObject({ inReplyTo: undefined, references: [] });
		expect(first.headerNames).toContain('x-mailgun-track-clicks');
		expect(second).toMatchObject({
			subject: 'Approve count on Helpdesk?',
			inReplyTo: first.messageId,
			text: expect.stringMatching(/close_ticket on Helpdesk: Accepted by .* It ran and succeeded/),
		});
		expect(third).toMatchObject({
			inReplyTo: second.messageId,
			references: [first.messageId, second.messageId],
			html: expect.stringContaining('Rejected by ops@example.com. It did not run.'),
		});
	},
);

test.concurrent('a sub-workflow gets the round, with a link for each approver', async () => {
	const { received, workflow } = await collector();
	const flow = await agentFlow({
		wait: { channel: 'workflow', workflowId: workflow, approvers: 'Teams billing, Telegram ops' },
	});
	const id = await flow.start(plan([close('T1')]));
	await until('both deliveries', () => received.length === 2);
	const delivery = received.find(({ approver }) => approver === 'Telegram ops');
	expect(delivery).toMatchObject({
		calls: [{ tool: 'close_ticket' }],
		expiresAt: expect.any(String),
		text: expect.stringContaining(delivery.link),
	});
	await decide(delivery.link);
	expect(await flow.answers(id)).toMatchObject([
		{ toolCalls: [{ approver: 'Telegram ops', outcome: 'success' }] },
	]);
});

test.concurrent(
	'a wait node that is set to continue has its undelivered calls blocked',
	async () => {
		const flow = await agentFlow({
			wait: { toEmail: 'unknown@example.com' },
			waitNode: { onError: 'continueRegularOutput' },
		});
		expect(await flow.ask(plan([close('T1')]))).toMatchObject([
			{ toolCalls: [{ status: 'blocked', reason: expect.stringContaining('No such mailbox') }] },
		]);
	},
);

test.concurrent.each([
	['a second wait node', 'accepted', 'Backup'],
	['the agent', 'blocked', 'Agent'],
	['nothing', 'blocked', undefined],
])("a wait node's error output that leads to %s has its call %s", async (_name, status, target) => {
	const extend = (canvas) => {
		const { parameters, credentials } = canvas.workflow.nodes.find(({ name }) => name === 'Wait');
		canvas
			.add('Backup', 'our.waitForApproval', {
				parameters: { ...parameters, toEmail: 'backup@example.com' },
				credentials,
			})
			.connect('Backup', 'Agent');
		if (target) canvas.connect('Wait', target, 1);
	};
	const flow = await agentFlow({
		wait: { toEmail: 'unknown@example.com' },
		waitNode: { onError: 'continueErrorOutput' },
		extend,
	});
	const id = await flow.start('No tools', plan([close('T1')]), plan([close('T2')]));
	if (target === 'Backup') await decide(await flow.link());
	expect(await flow.answers(id)).toMatchObject([
		{ toolCalls: [] },
		{ toolCalls: [{ status, args: '{"id":"T1"}' }] },
		{ toolCalls: [{ status, args: '{"id":"T2"}' }] },
	]);
});

describe('edits', () => {
	test.concurrent('are checked, told to the model, and kept beside the original', async () => {
		const flow = await agentFlow();
		const id = await flow.start(plan([close('T1')]));
		const link = await flow.link();
		const refused = await decide(link, 'accept', { editedArgs: { id: 5 } });
		expect([refused.status, await refused.json()]).toEqual([
			400,
			{ decided: false, reason: expect.stringMatching(/"id" must be text/) },
		]);
		await decide(link, 'accept', { editedArgs: { id: 'T9' } });
		const [answer] = await flow.answers(id);
		expect(answer.toolCalls).toMatchObject([{ args: '{"id":"T9"}', requestedArgs: '{"id":"T1"}' }]);
		expect(answer.output).toMatch(/edited the arguments.*T9.*closed T9/s);
	});

	test.concurrent(
		"a round of 400 calls is decided by the page's form, past n8n's 1,000 fields",
		async () => {
			const flow = await agentFlow();
			const id = await flow.start(plan(Array.from({ length: 400 }, (_, n) => close(`T${n}`))));
			const link = await flow.link();
			const fields = (await callsAt(link)).flatMap(({ args }, n) => [
				[`args${n}`, JSON.stringify(args)],
				[`reason${n}`, ''],
				[`choice${n}`, n >= 398 ? 'accept' : 'reject'],
			]);
			await openLink(link, {
				method: 'POST',
				body: new URLSearchParams([...fields, ['submit', 'choices']]),
			});
			await flow.answers(id);
			expect(ran(flow)).toEqual(['T398', 'T399']);
		},
	);
});

describe('the branch', () => {
	test.concurrent('routes calls to different approvers, and decides some by rule', async () => {
		const wire = (canvas) => {
			const wait = canvas.workflow.nodes.find(({ name }) => name === 'Wait');
			canvas
				.add('Reads?', 'base.if@2.2', ifNode('$json.tool === "get_ticket"'))
				.add('Allow reads', 'base.set@3.4', setNode({ decision: 'Accept' }))
				.add('VIP?', 'base.if@2.2', ifNode('$json.args.id === "VIP"'))
				.add('Lead', 'our.waitForApproval', {
					credentials: wait.credentials,
					parameters: { ...wait.parameters, toEmail: 'lead@example.com' },
				})
				.connect('Agent', 'Reads?', 1)
				.connect('Reads?', 'Allow reads')
				.connect('Reads?', 'VIP?', 1)
				.connect('VIP?', 'Lead')
				.connect('VIP?', 'Wait', 1);
			for (const node of ['Allow reads', 'Lead', 'Wait']) canvas.connect(node, 'Agent');
		};
		const flow = await agentFlow({ wire });
		const id = await flow.start(plan([['get_ticket', { id: 'T0' }], close('VIP'), close('T2')]));
		await decide(await flow.link());
		await decide(await flow.link());
		const answers = await flow.answers(id);
		expect(answers).toMatchObject([
			{
				toolCalls: [
					{ approver: 'Allow reads' },
					{ approver: 'lead@example.com' },
					{ approver: 'ops@example.com' },
				],
			},
		]);
		expect(ran(flow)).toEqual(['T0', 'VIP', 'T2']);
	});

	test.concurrent('names the rule, when its calls pass through the wait node', async () => {
		const wire = (canvas) =>
			canvas
				.add(
					'Rule',
					'base.set@3.4',
					setNode({ decision: '={{ $json.args.id === "T1" ? "accept" : "" }}' }),
				)
				.connect('Agent', 'Rule', 1)
				.connect('Rule', 'Wait')
				.connect('Wait', 'Agent');
		const flow = await agentFlow({ wire });
		const id = await flow.start(plan([close('T1'), close('T2')]));
		await decide(await flow.link());
		expect(await flow.answers(id)).toMatchObject([
			{ toolCalls: [{ approver: 'Rule' }, { approver: 'ops@example.com' }] },
		]);
	});

	test.concurrent.each([
		['drops the run id', setNode({ decision: 'accept' }, false), /Keep "insightRunId"/],
		['gives an unknown decision', setNode({ decision: 'yes' }), /decision.*accept or reject/],
	])('a rule that %s is an error', async (_name, rule, message) => {
		const flow = await agentFlow({
			wire: (canvas) =>
				canvas
					.add('Rule', 'base.set@3.4', rule)
					.connect('Agent', 'Rule', 1)
					.connect('Rule', 'Agent'),
		});
		expect((await flow.run(plan([close('T1')]))).error).toMatch(message);
		expect(ran(flow)).toEqual([]);
	});

	test.concurrent("takes the approver from the question's item, in later rounds too", async () => {
		const flow = await agentFlow({ wait: { toEmail: "={{ $('Items').item.json.boss }}" } });
		const question = plan([close('T1')], [close('T2')]);
		await flow.start(
			{ question: 'No tools', boss: 'a@example.com' },
			{ question, boss: 'b@example.com' },
			{ question, boss: 'B@example.com ' },
		);
		await decide(await flow.link());
		expect((await flow.inbox.next()).to).toBe('b@example.com');
	});
});

describe('the audit', () => {
	test.concurrent(
		'has the same rows in the Answer, the log view and the Audit Workflow, before any wait',
		async () => {
			const { received, workflow } = await collector();
			const flow = await agentFlow({
				toolset: { approval: 'unlessReadOnly' },
				options: { auditWorkflow: workflow },
			});
			const id = await flow.start(
				plan([['get_ticket', { id: 'T0' }], ['no_such_tool'], close('T1'), close('T2')]),
			);
			const link = await flow.link();
			expect(received.map(({ status }) => status)).toEqual(['blocked', 'allowed']);
			await submit(link, [{ callId: (await callsAt(link))[0].callId, decision: 'accept' }]);

			const execution = await n8n.finished(id);
			const { toolCalls } = execution.json('Agent')[0];
			const byId = (rows) => rows.toSorted((a, b) => a.callId.localeCompare(b.callId));
			expect(toolCalls.map(({ status }) => status)).toEqual([
				'allowed',
				'blocked',
				'accepted',
				'rejected',
			]);
			expect(byId(received)).toEqual(toolCalls);
			expect(byId(execution.json('Toolset').filter(({ callId }) => callId))).toEqual(toolCalls);
		},
	);

	test.concurrent('if the Audit Workflow fails, no further call runs', async () => {
		const { workflow } = await collector(500);
		const flow = await agentFlow({
			toolset: { approval: 'never' },
			options: { auditWorkflow: workflow },
		});
		expect((await flow.run(plan([close('T1'), close('T2')]))).error).toMatch(
			/Audit Workflow failed/,
		);
		expect(ran(flow)).toEqual(['T1']);
	});
});

describe('a session across a wait', () => {
	async function countsAfter(between) {
		const flow = await agentFlow();
		const id = await flow.start(plan([['count']], [['count', { again: true }]]));
		await decide(await flow.link());
		const link = await flow.link();
		await between(flow);
		await decide(link);
		return (await flow.answers(id))[0];
	}

	test.concurrent('keeps its state', async () => {
		expect(await countsAfter(() => {})).toMatchObject({
			output: 'Results: count 1 | count 2',
			warnings: [],
		});
	});

	test.concurrent('is opened again if it expired, and the loss is reported', async () => {
		expect(await countsAfter((flow) => flow.server.sessions.clear())).toMatchObject({
			output: expect.stringMatching(/count 1 \| .*is lost.*count 1$/s),
			warnings: [expect.stringContaining('is lost')],
		});
	});

	test.concurrent('is replaced if the credential was edited', async () => {
		const edit = (flow) =>
			editCredential(flow.credentials, {
				url: flow.server.url,
				authentication: 'bearer',
				token: 'new-token',
			});
		expect((await countsAfter(edit)).output).toMatch(/count 1 \| .*count 1$/s);
	});
});
