import { callOf, Canvas, locate } from '../../scripts/n8n/workflow';
import { callsAt, decide, openLink } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, connectorFlow, n8n, published, sql, useN8n } from '../support/n8n';
import { sharingOneRestart } from '../support/restart';
import { mcpServer, tickets } from '../support/servers';
import { close, get, ran, statuses } from '../support/tickets';

useN8n();
const testAcrossCrash = sharingOneRestart();

const PATIENT = { requestTimeout: 600 };
const EXEMPT = { approval: 'never', options: PATIENT };
const numbered = (count) => Array.from({ length: count }, (_, n) => `T${n + 1}`);
const outcomes = ({ toolCalls }) => toolCalls.map(({ outcome }) => outcome);

/** A server that answers so many writes, and leaves the later ones hanging until n8n is killed. */
async function serverThatAnswers(count) {
	let hangs = true;
	const run = ({ id }) =>
		hangs && server.calls.length > count ? new Promise(() => {}) : `closed ${id}`;
	const server = await mcpServer({ tools: tickets().map((tool) => ({ ...tool, run })) });
	async function crashAfter(sent, restart) {
		await until(`write ${sent}`, () => server.calls.length >= sent);
		await restart();
		hangs = false;
	}
	return { server, crashAfter };
}

async function retry(id) {
	expect((await n8n.finished(id)).status).toMatch(/crashed|error/);
	return n8n.retry(id);
}

testAcrossCrash(
	'retries of a batch send only the exempt writes that never started',
	async (restart) => {
		const { server, crashAfter } = await serverThatAnswers(30);
		const flow = await agentFlow({ server, toolset: EXEMPT, options: { concurrency: 4 } });
		const all = numbered(40);
		const id = await flow.start(...all.map((ticket) => plan([close(ticket)])));
		await crashAfter(34, restart);
		const sent = ran(flow);

		const answers = await flow.answers(await retry(id));
		expect(ran(flow).toSorted()).toEqual(all.toSorted());
		expect(answers).toMatchObject(
			all.map((ticket) =>
				sent.includes(ticket)
					? {
							toolCalls: [{ outcome: 'unknown' }],
							warnings: [expect.stringContaining('close_ticket')],
						}
					: { toolCalls: [{ outcome: 'success' }], warnings: [] },
			),
		);

		expect((await flow.answers(await retry(id))).flatMap(outcomes)).toEqual(
			all.map(() => 'unknown'),
		);
		expect(server.calls).toHaveLength(all.length);
	},
);

testAcrossCrash(
	'a retry repeats no write that the model words differently this time',
	async (restart) => {
		let note = 'Solved';
		function script(conversation) {
			const step = followPlan(conversation);
			for (const { args } of step.calls ?? []) args.note = note;
			return step;
		}
		const { server, crashAfter } = await serverThatAnswers(1);
		const flow = await agentFlow({ server, script, toolset: EXEMPT });
		const id = await flow.start(plan([close('T1')], [close('T2')], [close('T3')]));
		await crashAfter(2, restart);

		note = 'This is solved now';
		const [answer] = await flow.answers(await retry(id));
		// Nothing tells which of the reworded writes are the two that were sent.
		expect(ran(flow)).toEqual(['T1', 'T2']);
		expect(outcomes(answer)).toEqual(['unknown', 'unknown', 'unknown']);
	},
);

testAcrossCrash(
	'a retry asks afresh for the accepted call that never started, and runs it once',
	async (restart) => {
		const { server, crashAfter } = await serverThatAnswers(1);
		const flow = await agentFlow({ server, toolset: { options: PATIENT } });
		const id = await flow.start(plan(numbered(3).map(close)));
		await decide(await flow.link());
		await crashAfter(2, restart);

		const retried = await retry(id);
		expect((await n8n.reaches(retried, ['waiting', 'success', 'error'])).status).toBe('waiting');
		const link = await flow.link();
		expect(await callsAt(link)).toMatchObject([{ args: { id: 'T3' } }]);
		expect(ran(flow)).toEqual(['T1', 'T2']);
		await decide(link);
		const [answer] = await flow.answers(retried);
		expect(outcomes(answer)).toEqual(['unknown', 'unknown', 'success']);
		expect(answer.warnings.filter((warning) => warning.includes('close_ticket'))).toHaveLength(2);

		const [again] = await flow.answers(await retry(id));
		expect(outcomes(again)).toEqual(['unknown', 'unknown', 'unknown']);
		expect([ran(flow), flow.inbox.mails.length]).toEqual([numbered(3), 2]);
	},
);

async function crashedConnector(restart, node) {
	const { server, crashAfter } = await serverThatAnswers(2);
	const parameters = callOf('close_ticket', '={{ $json }}', PATIENT);
	const flow = await connectorFlow({ url: server.url }, parameters, node);
	const id = await flow.start(...numbered(5).map((ticket) => ({ id: ticket })));
	await crashAfter(3, restart);
	return { server, retry: async () => n8n.finished(await retry(id)) };
}

testAcrossCrash(
	'retries of the connector send the rest, and fail over what may have been sent',
	async (restart) => {
		const flow = await crashedConnector(restart);
		for (let attempt = 0; attempt < 2; attempt++) {
			const { error } = await flow.retry();
			expect(ran(flow)).toEqual(numbered(5));
			expect(error).toContain('may have');
		}
	},
);

testAcrossCrash(
	'under Continue, what the connector may have sent becomes error items',
	async (restart) => {
		const flow = await crashedConnector(restart, { onError: 'continueRegularOutput' });
		const unsure = { error: expect.stringContaining('may have') };
		const first = await flow.retry();
		expect(ran(flow)).toEqual(numbered(5));
		expect(first.json('Connector')).toMatchObject([
			unsure,
			unsure,
			unsure,
			{ text: 'closed T4' },
			{ text: 'closed T5' },
		]);
		expect((await flow.retry()).json('Connector')).toMatchObject(Array(5).fill(unsure));
		expect(ran(flow)).toEqual(numbered(5));
	},
);

/** An agent in a sub-workflow, which a parent runs once for each item. */
async function agentUnderParent(server) {
	const start = { parameters: { inputSource: 'passthrough' } };
	const extend = (canvas) => canvas.add('Start', 'base.executeWorkflowTrigger@1.1', start);
	const flow = await agentFlow({ server, toolset: EXEMPT, from: 'Start', extend });
	const parameters = { workflowId: locate(flow.workflowId), mode: 'each' };
	const parent = await published(
		new Canvas()
			.withTrigger()
			.add('Sub', 'base.executeWorkflow@1.2', { parameters })
			.connect('Items', 'Sub'),
	);
	return { flow, parent };
}

testAcrossCrash(
	'retries of a parent repeat no write of its sub-workflows, and send the rest',
	async (restart) => {
		const { server, crashAfter } = await serverThatAnswers(2);
		const { flow, parent } = await agentUnderParent(server);
		const all = ['T1', 'T1', 'T2', 'T1', 'T3'];
		const id = await parent.start(...all.map((ticket) => plan([close(ticket)])));
		await crashAfter(3, restart);

		const retried = async () => (await n8n.finished(await retry(id))).json('Sub').flatMap(outcomes);
		expect(await retried()).toEqual(['unknown', 'unknown', 'unknown', 'success', 'success']);
		expect(await retried()).toEqual(all.map(() => 'unknown'));
		expect(ran(flow)).toEqual(all);
	},
);

testAcrossCrash(
	"a sub-workflow's journal is gone once its parent has succeeded",
	async (restart) => {
		const { flow, parent } = await agentUnderParent();
		await restart();
		await parent.run(plan([close('T1')]), plan([close('T1')]));
		expect(ran(flow)).toEqual(['T1', 'T1']);
		const rows = () => sql('SELECT 1 FROM processed_data WHERE workflowId = ?', flow.workflowId);
		await until('the journal to be cleared', () => rows().length === 0, 60_000);
	},
);

/** Long enough for every story to reach the crash first. */
const SHORT_FIRST_ROUND = '={{ $json.args.id === "T1" ? 45 : 600 }}';

/** Brings n8n's own timer forward to the deadline, which spares the test the time between them. */
function wakeAt(id, deadline) {
	const time = new Date(deadline).toISOString().replace('T', ' ').replace('Z', '');
	sql("UPDATE execution_entity SET waitTill = ? WHERE id = ? AND status = 'waiting'", time, id);
}

testAcrossCrash(
	"n8n's own timer is set well past the deadline, and ends a wait after a restart",
	async (restart) => {
		const flow = await agentFlow({ wait: { timeout: SHORT_FIRST_ROUND } });
		const id = await flow.start(plan([close('T1')]));
		const { link, receivedAt } = await flow.inbox.next();
		await openLink(link);
		const { waitTill } = await n8n.rest('GET', `/executions/${id}`);
		// n8n arms a timer for any wait that is due within 70 s, and a click does not clear it.
		expect(Date.parse(waitTill) - receivedAt - 45_000).toBeGreaterThan(70_000);
		const deadline = Date.now() + 45_000;
		await restart(() => wakeAt(id, deadline));
		expect(statuses(await flow.answers(id))).toEqual(['expired']);
		expect(ran(flow)).toEqual([]);
	},
);

for (const ending of ['accepted', 'rejected', 'left to expire']) {
	testAcrossCrash(
		`a call that ran is unknown if its old round is written back and ${ending}`,
		async (restart) => {
			const expires = ending === 'left to expire';
			const flow = await agentFlow({
				toolset: { approval: 'unlessReadOnly' },
				wait: { timeout: expires ? SHORT_FIRST_ROUND : 600 },
			});
			// The read puts the toolset in the old state. n8n's crash recovery would add it, and break the link.
			const id = await flow.start(plan([get('T0')], [close('T1')], [close('T2')]));
			const link = await flow.link();
			await openLink(link);
			const deadline = Date.now() + 45_000;
			const [{ data }] = sql('SELECT data FROM execution_data WHERE executionId = ?', id);
			await decide(link);
			await openLink(await flow.link());
			await restart(() => {
				sql('UPDATE execution_data SET data = ? WHERE executionId = ?', data, id);
				if (expires) wakeAt(id, deadline);
			});

			if (!expires) await decide(link, ending === 'accepted' ? 'accept' : 'reject');
			await decide(await flow.link());
			const [answer] = await flow.answers(id);
			expect(ran(flow)).toEqual(['T0', 'T1', 'T2']);
			expect(outcomes(answer)).toEqual(['success', 'unknown', 'success']);
		},
	);
}
