import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { N8n } from '../../scripts/n8n/instance';
import { decide, openLink } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, ifNode, installation, n8n, setNode, useN8n } from '../support/n8n';
import { sharingOneRestart } from '../support/restart';
import { everything } from '../support/servers';
import { install } from '../support/tasks';
import { close, get, ran, statuses } from '../support/tickets';

/** The last commit that stored its runs in state version 1. */
const EARLIER = 'ce79e54252cfe48519552714d5cef691bdb0ed24';

useN8n(async () => {
	const packageFolder = join(mkdtempSync(join(tmpdir(), 'mcp-insight-')), 'package');
	await install('installCommit', EARLIER, packageFolder);
	return N8n.start({ ...installation, packageFolder });
}, 900_000);
const testAcrossUpgrade = sharingOneRestart(() => n8n.install(installation.packageFolder));

const ALLOWED = { status: 'allowed', outcome: 'success' };
const acceptedBy = (approver) => ({ status: 'accepted', approver, outcome: 'success' });
const ACCEPTED = acceptedBy('ops@example.com');

/** Parks a run. Anthropic is the default, since its signatures bind the prompt and the tools too. */
async function parked(options, ...questions) {
	const flow = await agentFlow({
		api: 'anthropic',
		toolset: { approval: 'unlessReadOnly' },
		...options,
		wait: { timeout: 600, ...options.wait },
	});
	const id = await flow.start(...questions);
	const link = await flow.link();
	await openLink(link);
	return { flow, id, link };
}

for (const api of ['openaiChat', 'openaiResponses', 'anthropic', 'gemini']) {
	testAcrossUpgrade(
		`a batch on ${api} goes on from its mailed link, through a new round`,
		async (upgrade) => {
			const { flow, id, link } = await parked(
				{ api, options: { systemPrompt: 'Answer briefly.' } },
				plan([get('T1')], [close('T2')], [close('T3')]),
				plan([get('T4')]),
			);
			await upgrade();
			expect(await (await openLink(link)).text()).toMatch(/close_ticket.*T2/s);
			expect(await (await decide(link)).json()).toEqual({
				decided: true,
				next: expect.any(String),
			});
			const next = await flow.link();
			await openLink(next);
			expect((await openLink(link)).status).toBe(410);
			await decide(next);
			expect(await flow.answers(id)).toMatchObject([
				{
					output: expect.stringMatching(/ticket T1 is open \|.*closed T2 \|.*closed T3$/s),
					toolCalls: [ALLOWED, ACCEPTED, ACCEPTED],
				},
				{ output: 'Results: ticket T4 is open', toolCalls: [ALLOWED] },
			]);
			expect([ran(flow).toSorted(), flow.inbox.mails.length]).toEqual([
				['T1', 'T2', 'T3', 'T4'],
				2,
			]);
		},
	);
}

testAcrossUpgrade('a run with tool search takes an edit', async (upgrade) => {
	const { flow, id, link } = await parked(
		{ options: { toolSearch: 'on' } },
		plan(
			[['find_tools', { query: 'close ticket' }]],
			[['call_tool', { name: 'close_ticket', arguments: { id: 'T1' } }]],
		),
	);
	await upgrade();
	await decide(link, 'accept', { editedArgs: { id: 'T9' } });
	expect(await flow.answers(id)).toMatchObject([
		{
			finishReason: 'answered',
			toolCalls: [{ ...ACCEPTED, tool: 'close_ticket', requestedArgs: '{"id":"T1"}' }],
		},
	]);
	expect(ran(flow)).toEqual(['T9']);
});

testAcrossUpgrade("a run with skills and the server's instructions finishes", async (upgrade) => {
	const { flow, id, link } = await parked(
		{
			server: { url: `${(await everything()).url}/mcp` },
			toolset: {
				options: { skills: ['args-prompt'], passInstructions: true, scope: 'Anything at all' },
			},
		},
		plan(
			[['load_skill', { name: 'args-prompt', arguments: { city: 'Oslo' } }]],
			[['echo', { message: 'Hello' }]],
		),
	);
	await upgrade();
	await decide(link);
	expect(await flow.answers(id)).toMatchObject([
		{ output: expect.stringMatching(/Oslo.*Hello/s), toolCalls: [ALLOWED, ACCEPTED] },
	]);
});

testAcrossUpgrade(
	"either recipient's link decides, under that recipient's name",
	async (upgrade) => {
		const { flow, id, link } = await parked(
			{ wait: { toEmail: 'ops@example.com, lead@example.com' } },
			plan([get('T1')], [close('T2')]),
		);
		const second = await flow.inbox.next();
		await upgrade();
		expect((await openLink(link)).status).toBe(200);
		await decide(second.link, 'reject', { reason: 'Not yet' });
		expect(await flow.answers(id)).toMatchObject([
			{
				finishReason: 'answered',
				toolCalls: [ALLOWED, { status: 'rejected', approver: second.to, reason: 'Not yet' }],
			},
		]);
		expect(ran(flow)).toEqual(['T1']);
	},
);

testAcrossUpgrade('a round that nobody decides expires', async (upgrade) => {
	const { flow, id } = await parked({ wait: { timeout: 45 } }, plan([get('T1')], [close('T2')]));
	let turnsBefore;
	await upgrade(() => (turnsBefore = flow.model.requests.length));
	const answers = await flow.answers(id);
	expect([answers[0].finishReason, ...statuses(answers)]).toEqual([
		'answered',
		'allowed',
		'expired',
	]);
	expect([turnsBefore, ran(flow), flow.inbox.mails.length]).toEqual([2, ['T1'], 1]);
});

const routed = (ruleHeight) => (canvas) =>
	canvas
		.add('Routine?', 'base.if@2.2', ifNode('$json.args.id === "T3"'))
		.add('Rule', 'base.set@3.4', { ...setNode({ decision: 'accept' }), position: [0, ruleHeight] })
		.connect('Agent', 'Routine?', 1)
		.connect('Routine?', 'Rule')
		.connect('Routine?', 'Wait', 1)
		.connect('Rule', 'Agent')
		.connect('Wait', 'Agent');

// Of two branches, n8n runs the higher one first.
const RULE_BRANCHES = {
	'is parked in the wait node': (canvas) =>
		canvas
			.add(
				'Rule',
				'base.set@3.4',
				setNode({ decision: '={{ $json.args.id === "T3" ? "accept" : "" }}' }),
			)
			.connect('Agent', 'Rule', 1)
			.connect('Rule', 'Wait')
			.connect('Wait', 'Agent'),
	'is back at the agent': routed(-200),
	'has yet to reach its rule': routed(200),
};

for (const [place, wire] of Object.entries(RULE_BRANCHES)) {
	testAcrossUpgrade(
		`a call that a rule accepts runs beside a waiting one, if it ${place}`,
		async (upgrade) => {
			const { flow, id, link } = await parked(
				{ wire },
				plan([get('T1')], [close('T2'), close('T3')]),
			);
			await upgrade();
			await decide(link);
			expect(await flow.answers(id)).toMatchObject([
				{ finishReason: 'answered', toolCalls: [ALLOWED, ACCEPTED, acceptedBy('Rule')] },
			]);
			expect([ran(flow), flow.inbox.mails.length]).toEqual([['T1', 'T2', 'T3'], 1]);
		},
	);
}
