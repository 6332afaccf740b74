import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { decide, openLink } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, useN8n, withEnv } from '../support/n8n';

useN8n(() => withEnv({ NODE_OPTIONS: `--require "${resolve('test/support/probe.cjs')}"` }));

const closing = (id) => plan([['close_ticket', { id }]]);

async function alive() {
	const file = join(n8n.home, 'alive.json');
	rmSync(file, { force: true });
	process.kill(n8n.main.pid, 'SIGUSR2');
	await until('the probe', () => existsSync(file), 120_000);
	return JSON.parse(readFileSync(file, 'utf8'));
}

test('after 500 executions no socket, session, timer or memory is left over', async () => {
	const flow = await agentFlow({ toolset: { approval: 'unlessReadOnly' } });
	async function runExecutions(count) {
		for (let done = 0; done < count; done += 10) {
			const questions = [
				closing('T1'),
				closing('T2'),
				...Array(8).fill(plan([['get_ticket', { id: 'T3' }]])),
			];
			const ids = await Promise.all(questions.map((question) => flow.start(question)));
			await decide(await flow.link());
			await decide(await flow.link(), 'reject');
			for (const id of ids) await flow.answers(id);
		}
		await until(
			'every session and socket to close',
			() => flow.server.sessions.size + flow.server.sockets.size + flow.model.sockets.size === 0,
		);
		return alive();
	}
	const warm = await runExecutions(50);
	const after = await runExecutions(500);
	expect(after).toMatchObject({ sessions: 0, slots: 0 });
	// n8n holds on to the data of its last few executions.
	expect(after.toolboxes).toBeLessThan(10);
	// n8n itself keeps a timer for each of the 100 waits until its deadline.
	expect(after.timers - warm.timers).toBeLessThan(130);
	expect(after.heapMb - warm.heapMb).toBeLessThan(20);
}, 1_500_000);

test('200 executions wait at once and are decided in random order, each with its own result', async () => {
	const flow = await agentFlow({ wait: { timeout: 600 } });
	const ids = [];
	for (let n = 0; n < 200; n++) ids.push(await flow.start(closing(`T${n}`)));
	await until('200 mails', () => flow.inbox.mails.length === 200, 300_000);
	const [order] = await fc.sample(fc.shuffledSubarray([...ids.keys()], { minLength: 200 }), {
		seed: 7,
		numRuns: 1,
	});
	for (const n of order) {
		const { link } = flow.inbox.mails.find((mail) =>
			mail.link.includes(`/webhook-waiting/${ids[n]}/`),
		);
		await decide(link, n % 4 ? 'accept' : 'reject');
	}
	for (const [n, id] of ids.entries())
		expect(await flow.answers(id)).toMatchObject([
			{ output: n % 4 ? `Results: closed T${n}` : expect.stringContaining('rejected') },
		]);
	expect(flow.server.calls).toHaveLength(150);
});

test('after kill -9 of n8n a link still works, and a round whose time ran out has expired', async () => {
	const [patient, brief] = [
		await agentFlow({ wait: { timeout: 600 } }),
		await agentFlow({ wait: { timeout: 3 } }),
	];
	const [patientId, briefId] = [
		await patient.start(closing('T1')),
		await brief.start(closing('T2')),
	];
	const link = await patient.link();
	await openLink(link);
	await openLink(await brief.link());
	await n8n.main.kill();
	await n8n.startMain();
	await decide(link);
	expect(await patient.answers(patientId)).toMatchObject([
		{ output: 'Results: closed T1', warnings: [] },
	]);
	expect(await brief.answers(briefId)).toMatchObject([{ toolCalls: [{ status: 'expired' }] }]);
	expect([
		patient.server.calls.length,
		brief.server.calls.length,
		brief.inbox.mails.length,
	]).toEqual([1, 0, 1]);
});
