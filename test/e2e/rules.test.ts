import { decide } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, ifNode, useN8n } from '../support/n8n';
import { close, ran } from '../support/tickets';

useN8n();

/** A Set node named Rule, on an Approval branch that passes the given nodes in order. */
function branch(path, fields) {
	const jsonOutput = typeof fields === 'string' ? fields : JSON.stringify(fields);
	return (canvas) => {
		canvas
			.add('Rule', 'base.set@3.4', {
				parameters: { mode: 'raw', jsonOutput, includeOtherFields: true },
			})
			.connect('Agent', path[0], 1);
		path.forEach((node, place) => canvas.connect(node, path[place + 1] ?? 'Agent'));
	};
}

const PERSON = 'ops@example.com';

test.concurrent.each([
	['reject', { decision: 'accept' }, { status: 'rejected', approver: PERSON, outcome: null }],
	['accept', { editedArgs: { id: 'UNSEEN' } }, { status: 'blocked', outcome: null }],
	['accept', { decision: 'reject' }, { status: 'rejected', approver: 'Rule', outcome: null }],
	[
		'accept',
		{ approver: 'lead@example.com' },
		{ status: 'accepted', approver: PERSON, outcome: 'success' },
	],
])("after a person's %s, a Set of %j gives %j", async (decision, fields, row) => {
	const flow = await agentFlow({ wire: branch(['Wait', 'Rule'], fields) });
	const id = await flow.start(plan([close('T1')]));
	await decide(await flow.link(), decision);
	expect(await flow.answers(id)).toMatchObject([{ toolCalls: [row] }]);
	expect(ran(flow)).toEqual(row.outcome ? ['T1'] : []);
});

test.concurrent.each([[['Rule']], [['Rule', 'Wait']]])(
	'a rule cannot name another approver, on the branch %j',
	async (path) => {
		const flow = await agentFlow({ wire: branch(path, { decision: 'accept', approver: PERSON }) });
		expect(await flow.ask(plan([close('T1')]))).toMatchObject([
			{ toolCalls: [{ status: 'accepted', approver: 'Rule', outcome: 'success' }] },
		]);
	},
);

test.concurrent.each(['""', '" "', 'null'])(
	'a rule that accepts with the editedArgs %s blocks that call alone',
	async (blank) => {
		const edit = `$json.args.id === "T1" ? ${blank} : { id: "EDITED" }`;
		const fields = `={{ JSON.stringify({ decision: "accept", editedArgs: ${edit} }) }}`;
		const flow = await agentFlow({ wire: branch(['Rule'], fields) });
		expect(await flow.ask(plan([close('T1'), close('T2')]))).toMatchObject([
			{
				toolCalls: [
					{ status: 'blocked', outcome: null },
					{ status: 'accepted', outcome: 'success' },
				],
			},
		]);
		expect(ran(flow)).toEqual(['EDITED']);
	},
);

test.concurrent('a rule may accept a call that expired, under its own name', async () => {
	const flow = await agentFlow({
		wait: { timeout: 1 },
		wire: branch(['Wait', 'Rule'], { decision: 'accept', approver: PERSON }),
	});
	expect(await flow.ask(plan([close('T1')]))).toMatchObject([
		{ toolCalls: [{ status: 'accepted', approver: 'Rule', outcome: 'success' }] },
	]);
	expect(ran(flow)).toEqual(['T1']);
});

const DROPPED = { status: 'blocked', reason: expect.stringContaining('dropped it') };
const notT2 = () => ifNode('$json.args.id !== "T2"');

test.concurrent.each([
	['before', ['If', 'Wait'], 1],
	['after', ['Wait', 'If'], 2],
])(
	'a call that is dropped %s the wait node, as the last item, costs no answer',
	async (_place, path, waits) => {
		const flow = await agentFlow({
			wire: (canvas) =>
				canvas
					.add('If', 'base.if@2.2', notT2())
					.connect('Agent', path[0], 1)
					.connect(path[0], path[1])
					.connect(path[1], 'Agent'),
		});
		const id = await flow.start(plan([close('T1')], [close('T2')]), 'Hello');
		for (let wait = 0; wait < waits; wait++) await decide(await flow.link());
		expect(await flow.answers(id)).toMatchObject([
			{ finishReason: 'answered', toolCalls: [{ outcome: 'success' }, DROPPED] },
			{ finishReason: 'answered' },
		]);
		expect(ran(flow)).toEqual(['T1']);
	},
);

test.concurrent(
	'a call that a Merge node holds until the end is not taken for dropped',
	async () => {
		const flow = await agentFlow({
			wire: (canvas) =>
				canvas
					.add('If', 'base.if@2.2', notT2())
					.add('Merge', 'base.merge@3.2')
					.connect('Agent', 'If', 1)
					.connect('If', 'Merge')
					.connect('If', 'Merge', 1, 'main', 1)
					.connect('Merge', 'Wait')
					.connect('Wait', 'Agent'),
		});
		const id = await flow.start(plan([close('T1')]));
		await decide(await flow.link());
		expect(await flow.answers(id)).toMatchObject([{ toolCalls: [{ outcome: 'success' }] }]);
	},
);
