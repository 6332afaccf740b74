import { canRunQueue, startQueue } from '../../scripts/n8n/queue';
import { decide, openLink } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, installation, n8n, useN8n } from '../support/n8n';
import { mcpServer } from '../support/servers';
import { askingServer } from '../support/stepServers';

const QUICK_TO_NOTICE_A_DEAD_WORKER = {
	QUEUE_WORKER_LOCK_DURATION: '8000',
	QUEUE_WORKER_LOCK_RENEW_TIME: '1000',
	QUEUE_WORKER_STALLED_INTERVAL: '2000',
};

const passesOn = (worker, id) => worker.log().split(`started execution ${id} `).length - 1;

async function replace(worker) {
	await worker.kill();
	n8n.workers.splice(n8n.workers.indexOf(worker), 1);
	await n8n.startWorker();
}

(canRunQueue ? describe : describe.skip)('queue mode (skipped without Postgres and Redis)', () => {
	useN8n(async () => (await kept(startQueue(installation, QUICK_TO_NOTICE_A_DEAD_WORKER))).n8n);

	test('a run whose passes land on different workers keeps one session, and ends it', async () => {
		const flow = await agentFlow();
		const id = await flow.start(plan(...Array(6).fill([['count']])));
		for (let round = 0; round < 6; round++) await decide(await flow.link());
		expect(await flow.answers(id)).toMatchObject([
			{
				output: 'Results: count 1 | count 2 | count 3 | count 4 | count 5 | count 6',
				warnings: [],
			},
		]);
		expect(n8n.workers.map((worker) => passesOn(worker, id))).not.toContain(0);
		expect(flow.server.count('initialize')).toBe(1);
		await until('the session to end', () => flow.server.sessions.size === 0);
	});

	test("a server's questions are answered on whichever worker resumes the run", async () => {
		const server = await askingServer({ modern: true });
		const flow = await agentFlow({ server, toolset: { approval: 'never' } });
		const days = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday'];
		const id = await flow.start(plan(...days.map((day) => [['book_table', { day }]])));
		for (const name of days)
			await decide(await flow.link(), 'accept', { input: { name, seats: 2 } });
		const [{ toolCalls }] = await flow.answers(id);
		expect(toolCalls.map(({ outcome }) => outcome)).toEqual(days.map(() => 'success'));
		expect(n8n.workers.map((worker) => passesOn(worker, id))).not.toContain(0);
	});

	test('30 executions at once each get their own answers, with every call run once', async () => {
		const flow = await agentFlow({ wait: { timeout: 600 } });
		const tickets = Array.from({ length: 30 }, (_, n) => `T${n}`);
		const ids = await Promise.all(
			tickets.map((id) => flow.start(plan([['close_ticket', { id }]], [['get_ticket', { id }]]))),
		);
		for (let round = 0; round < 60; round++) await decide(await flow.link());
		for (const [n, id] of ids.entries())
			expect(await flow.answers(id)).toMatchObject([
				{ output: `Results: closed T${n} | ticket T${n} is open` },
			]);
		expect(flow.server.calls).toHaveLength(60);
	});

	test('a parked run survives kill -9 of the main process and both workers, with its session', async () => {
		const flow = await agentFlow({ wait: { timeout: 600 } });
		const id = await flow.start(plan([['count']], [['count']]));
		await decide(await flow.link());
		const link = await flow.link();
		await openLink(link);
		await Promise.all([n8n.main, ...n8n.workers.splice(0)].map((program) => program.kill()));
		await n8n.startMain();
		await Promise.all([n8n.startWorker(), n8n.startWorker()]);
		await decide(link);
		expect(await flow.answers(id)).toMatchObject([{ output: 'Results: count 1 | count 2' }]);
	});

	test('after kill -9 of a worker during a call, neither the queue nor "retry execution" runs it again', async () => {
		const server = await mcpServer({ tools: [{ name: 'pay', run: () => new Promise(() => {}) }] });
		const flow = await agentFlow({ server, wait: { timeout: 600 } });
		const id = await flow.start(plan([['pay']]));
		const link = await flow.link();
		await openLink(link);
		const before = n8n.workers.map((worker) => passesOn(worker, id));
		await decide(link);
		await until('the call', () => server.calls.length > 0);
		await replace(n8n.workers.find((worker, n) => passesOn(worker, id) > before[n]));
		expect((await n8n.finished(id)).status).toMatch(/error|crashed/);

		const retry = await n8n.rest('POST', `/executions/${id}/retry`, {});
		const retried = await n8n.finished(retry.id);
		// If the queue notices the death before the new worker has started, n8n discards the execution's data.
		const wasDiscarded = /processed too many times/.test(retried.error);
		expect(retried.json('Agent').flatMap(({ toolCalls }) => toolCalls)).toMatchObject(
			wasDiscarded ? [] : [{ tool: 'pay', outcome: 'unknown' }],
		);
		expect([server.calls.length, flow.inbox.mails.length]).toEqual([1, 1]);
	});
});
