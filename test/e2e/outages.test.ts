import { setTimeout } from 'node:timers/promises';
import { callsAt, decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, useN8n } from '../support/n8n';
import { mcpServer } from '../support/servers';

useN8n();

const closings = (count) =>
	Array.from({ length: count }, (_, n) => plan([['close_ticket', { id: `T${n}` }]]));
const outcomesOf = (answers) => answers.map(({ toolCalls }) => toolCalls[0].outcome);
const failuresOf = (answers) => answers.filter(({ finishReason }) => finishReason === 'error');
const refuse = (response, status, headers) =>
	sendJson(response, status, { error: { message: 'Not now' } }, headers);

/** Says for each request whether it falls into an outage that starts with the nth. */
function outageFrom(nth, milliseconds) {
	let requests = 0;
	let endsAt = 0;
	return () => {
		if (++requests === nth) endsAt = Date.now() + milliseconds;
		return Date.now() < endsAt;
	};
}

test.concurrent('a 429 with Retry-After: 61 is waited for', async () => {
	const isDown = outageFrom(1, 60_000);
	const flow = await agentFlow({
		script: (conversation, response) =>
			isDown() ? refuse(response, 429, { 'retry-after': '61' }) : followPlan(conversation),
	});
	expect(await flow.ask('Hello')).toMatchObject([{ output: 'Results: ' }]);
	expect(flow.model.requests).toHaveLength(2);
});

test.concurrent('a model that gives 500s for 20 s fails none of 200 questions', async () => {
	const isDown = outageFrom(50, 20_000);
	const flow = await agentFlow({
		script: (conversation, response) =>
			isDown() ? refuse(response, 500) : followPlan(conversation),
	});
	const answers = await flow.ask(...Array(200).fill('Hello'));
	expect([answers.length, failuresOf(answers).length]).toEqual([200, 0]);
});

test.concurrent(
	'a server that is down for 5 s after the click gets all 100 calls once',
	async () => {
		const flow = await agentFlow();
		const id = await flow.start(...closings(100));
		const link = await flow.link();
		await callsAt(link);
		await flow.server.close();
		await decide(link);
		await setTimeout(5_000);
		const restarted = await mcpServer({ port: flow.server.port });
		expect(outcomesOf(await flow.answers(id))).toEqual(Array(100).fill('success'));
		expect(restarted.calls).toHaveLength(100);
	},
);

test.concurrent('503s amid the calls cost only those under way, and none is repeated', async () => {
	const isDown = outageFrom(30, 5_000);
	const server = await mcpServer({
		intercept: (_seen, response) => isDown() && (refuse(response, 503), true),
	});
	const flow = await agentFlow({ server, toolset: { approval: 'never' } });
	const outcomes = outcomesOf(await flow.ask(...closings(100)));
	const lost = outcomes.filter((outcome) => outcome !== 'success');
	expect(new Set(lost)).toEqual(new Set(['unknown']));
	expect(lost.length).toBeLessThanOrEqual(16);
	expect(server.count('tools/call')).toBe(100);
});

test.concurrent('Model Retries is a hard cap', async () => {
	const flow = await agentFlow({
		script: (_conversation, response) => refuse(response, 500),
		options: { modelRetries: 1 },
		agent: { onError: 'continueRegularOutput' },
	});
	await flow.run('Hello');
	expect(flow.model.requests).toHaveLength(2);
});

test.concurrent("the toolset's Retries is a hard cap, and a failed list is not kept", async () => {
	const server = await mcpServer({
		intercept: ({ method }, response) =>
			method === 'tools/list' && server.count(method) === 2 && (refuse(response, 503), true),
	});
	const flow = await agentFlow({
		server,
		toolset: { options: { retries: 0 } },
		options: { concurrency: 1 },
	});
	const id = await flow.start(...closings(2));
	await decide(await flow.link());
	expect(await flow.answers(id)).toMatchObject([
		{ toolCalls: [{ status: 'blocked' }] },
		{ toolCalls: [{ outcome: 'success' }] },
	]);
});

test.concurrent(
	'a server that is down at the start fails the run after its few retries',
	async () => {
		const server = await mcpServer({
			intercept: (_seen, response) => (refuse(response, 503), true),
		});
		const flow = await agentFlow({ server });
		expect((await flow.run(...closings(50))).error).toMatch(/503/);
		expect(server.requests).toHaveLength(3);
	},
);

test.concurrent('stopping the execution ends the pause', async () => {
	const flow = await agentFlow({ script: (_conversation, response) => refuse(response, 500) });
	const id = await flow.start('Hello');
	await until('a retry', () => flow.model.requests.length > 1);
	await n8n.rest('POST', `/executions/${id}/stop`);
	await setTimeout(1_000);
	const sent = flow.model.requests.length;
	await setTimeout(6_000);
	expect(flow.model.requests).toHaveLength(sent);
});
