import { decide } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, useN8n } from '../support/n8n';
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
