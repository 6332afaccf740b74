import { readFileSync } from 'node:fs';
import { helpdeskTools } from '../../scripts/demo/helpdesk';
import { setUpDemo } from '../../scripts/demo/setUp';
import { executeManually, fillIn, template, TEMPLATES } from '../../scripts/n8n/templates';
import { Canvas } from '../../scripts/n8n/workflow';
import { callsAt, decide, submit } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { startInbox } from '../../scripts/standIns/inbox';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { fakeInternet } from '../support/internet';
import { n8n, serverCredential, useN8n, withEnv } from '../support/n8n';
import {
	failingServer,
	httpServer,
	mcpServer,
	object,
	scriptedModel,
	text,
} from '../support/servers';
import { SLACK_TOKEN, startSlack } from '../support/slack';
import { bookingQuestion, taskServer } from '../support/stepServers';

let demo, slack;
useN8n(async () => {
	slack = await startSlack();
	const reading = (name) => ({
		name,
		annotations: { readOnlyHint: true },
		inputSchema: object({ query: text }),
	});
	const pubMed = await mcpServer({
		tools: [reading('pubmed_search_articles'), reading('pubmed_fetch_articles'), { name: 'other' }],
	});
	return withEnv(
		(await fakeInternet({ 'slack.com': slack.port, 'pubmed.caseyjhand.com': pubMed.port })).env,
	);
});
beforeAll(async () => (demo = await kept(setUpDemo(n8n))));

const filledIn = (name, credentials) =>
	template(name, { ...demo.parts, credentials: { ...demo.parts.credentials, ...credentials } });
const nodeOf = (workflow, type) => workflow.nodes.find((node) => node.type.endsWith(type));
const mailTo = (inbox, address) =>
	until(`a mail to ${address}`, () => inbox.mails.find(({ to }) => to === address));

async function ownInbox() {
	const inbox = await kept(startInbox());
	return { inbox, smtp: await n8n.credential('smtp', inbox.credential) };
}

const CLOSED = [{ output: expect.stringMatching(/T-102.*closed/) }];

// The chat template is run in the browser suite.
test('the demo imports every template, and each has a note', async () => {
	expect(Object.keys(demo.workflowIds)).toEqual(TEMPLATES);
	for (const name of TEMPLATES)
		expect(nodeOf(filledIn(name), 'stickyNote').parameters.content).toMatch(/^## /);
});

test('e-mail approval', async () => {
	const id = await executeManually(n8n, demo.workflowIds['email-approval'], 'Start');
	await decide((await demo.inbox.next()).link);
	expect((await n8n.finished(id)).json('Answer')).toMatchObject(CLOSED);
});

test("the README's workflow", async () => {
	const pasted = JSON.parse(/```json\n([^]*?)```/.exec(readFileSync('README.md', 'utf8'))[1]);
	const workflow = fillIn(
		{ ...pasted, name: 'Pasted', settings: { executionOrder: 'v1' } },
		demo.parts,
	);
	const id = await executeManually(n8n, (await n8n.save(workflow)).id, 'Start');
	expect((await n8n.reaches(id, ['waiting', 'error'])).error).toBe('');
	await decide((await demo.inbox.next()).link);
	expect((await n8n.finished(id)).json('AI Insight Agent')).toMatchObject([
		{ finishReason: 'answered', toolCalls: [{ outcome: 'success' }] },
	]);
});

test('Slack approval', async () => {
	const workflow = filledIn('slack-approval', {
		slack: await n8n.credential('slackApi', { accessToken: SLACK_TOKEN }),
	});
	const id = await executeManually(n8n, (await n8n.save(workflow)).id, 'Start');
	await decide((await slack.postsFor(id))[0].link);
	expect((await n8n.finished(id)).json('Answer')).toMatchObject(CLOSED);
});

test('literature search on PubMed, through the preset', async () => {
	const model = await scriptedModel();
	const { type, data } = model.through('openaiChat');
	const workflow = filledIn('pubmed-search', {
		model: await n8n.credential(type, data),
		server: await n8n.credential('mcpInsightServerApi', { preset: 'pubMed' }),
	});
	const trigger = nodeOf(workflow, 'chatTrigger');
	trigger.parameters.public = true;
	await n8n.publish(workflow);
	const reply = await n8n.post(`${trigger.webhookId}/chat`, {
		action: 'sendMessage',
		sessionId: 's',
		chatInput: plan([['pubmed_search_articles', { query: 'sleep' }]]),
	});
	expect(await reply.json()).toMatchObject({
		output: expect.stringContaining('sleep'),
		sources: ['PubMed'],
	});
	expect(model.requests[0].tools.map(({ name }) => name)).not.toContain('other');
});

describe('the scheduled batch', () => {
	let tables;
	const rowsPath = (name) => {
		const { id, projectId } = tables.find((table) => table.name === name);
		return `/projects/${projectId}/data-tables/${id}`;
	};
	const rowsOf = async (name, id) =>
		(await n8n.rest('GET', `${rowsPath(name)}/rows?take=100`)).data.filter(
			({ executionId }) => executionId === id,
		);

	beforeAll(async () => {
		const id = await executeManually(n8n, demo.workflowIds['scheduled-batch'], 'Every morning');
		expect((await n8n.finished(id)).error).toBe('');
		tables = (await n8n.rest('GET', '/data-tables-global')).data;
	});

	async function morning(questions, { wait, credentials } = {}) {
		const path = rowsPath('insight_questions');
		const filter = { type: 'and', filters: [{ columnName: 'id', condition: 'gt', value: 0 }] };
		await n8n.rest('DELETE', `${path}/rows?filter=${JSON.stringify(filter)}`);
		const data = questions.map((question) => ({ question }));
		await n8n.rest('POST', `${path}/insert`, { data, returnType: 'count' });
		const { inbox, smtp } = await ownInbox();
		const workflow = filledIn('scheduled-batch', { smtp, ...credentials });
		Object.assign(nodeOf(workflow, 'waitForApproval').parameters, wait);
		const id = await executeManually(n8n, (await n8n.save(workflow)).id, 'Every morning');
		return { id, inbox, alert: () => mailTo(inbox, 'owner@example.com') };
	}

	test('stores its answers and audit rows, then reports the question that failed', async () => {
		const { id, inbox, alert } = await morning(['Show T-101', ' ', 'Show T-103']);
		const mail = await inbox.next();
		await decide(mail.link);
		expect(mail.text).toContain('Expires in 1 hour');
		expect((await n8n.finished(id)).error).toMatch(/1 of 3 questions.*The question is empty/s);
		expect((await alert()).text).toContain('The question is empty');
		expect(await rowsOf('insight_answers', id)).toMatchObject([
			{ question: 'Show T-101', output: expect.stringContaining('VPN') },
			{ finishReason: 'error' },
			{ question: 'Show T-103', output: expect.stringContaining('laptop') },
		]);
		expect(await rowsOf('insight_audit', id)).toMatchObject(
			Array(2).fill({ tool: 'get_ticket', status: 'accepted', approver: 'approver@example.com' }),
		);
	});

	test.each([
		['every request expired', { timeout: 1 }, /Show T-101\n.*expired/],
		['nobody could be asked', { toEmail: 'unknown@example.com' }, /No such mailbox/],
	])('alerts the owner when %s', async (_case, wait, cause) => {
		const { id, alert } = await morning(['Show T-101', 'Show T-103'], { wait });
		expect((await n8n.finished(id)).error).toMatch(cause);
		expect(await alert()).toMatchObject({
			subject: expect.stringContaining('2 of 2 questions had a problem'),
			text: expect.stringMatching(cause),
		});
		expect(await rowsOf('insight_answers', id)).toHaveLength(2);
	});

	test('alerts the owner when the server failed during the wait', async () => {
		const server = await failingServer({ tools: helpdeskTools() });
		const credentials = { server: await serverCredential({ url: server.url }) };
		const { id, inbox, alert } = await morning(['Show T-101'], { credentials });
		const { link } = await inbox.next();
		server.isDown = true;
		await decide(link);
		expect((await n8n.finished(id)).status).toBe('error');
		expect((await alert()).text).toMatch(/Show T-101\n.*Helpdesk/);
	});

	test('alerts nobody of a rejection, or of a call that worked at the second try', async () => {
		const questions = ['Close T-101', 'Show T-999, then show T-101'];
		const { id, inbox } = await morning(questions);
		const { link } = await inbox.next();
		const decisions = (await callsAt(link)).map(({ callId, tool }) => ({
			callId,
			decision: tool === 'close_ticket' ? 'reject' : 'accept',
		}));
		await submit(link, decisions);
		await decide((await inbox.next()).link);
		expect((await n8n.finished(id)).status).toBe('success');
		expect((await rowsOf('insight_audit', id)).map(({ outcome }) => outcome)).toEqual([
			null,
			'failed',
			'success',
		]);
		expect(inbox.mails).toHaveLength(2);
	});
});

describe('the server monitor', () => {
	/** `check()` runs one check, by a webhook in place of the schedule, and gives its mails. */
	async function monitor(adapt) {
		const server = await failingServer();
		const { inbox, smtp } = await ownInbox();
		const workflow = filledIn('server-monitor', {
			server: await serverCredential({ url: server.url }),
			smtp,
		});
		const { path, workflow: other } = new Canvas().withTrigger();
		const trigger = nodeOf(workflow, 'scheduleTrigger');
		Object.assign(trigger, other.nodes[0], { name: trigger.name });
		await adapt?.(workflow);
		await n8n.publish(workflow);
		async function check() {
			await n8n.finished(await (await n8n.post(path, {})).text());
			return inbox.mails.splice(0).map(({ subject, text }) => `${subject}: ${text.trim()}`);
		}
		return { server, inbox, check };
	}

	test('mails an outage once, and then the recovery with what changed meanwhile', async () => {
		const { server, check } = await monitor();
		expect(await check()).toEqual([
			expect.stringMatching(/^Helpdesk is now being watched: .*new: close_ticket/s),
		]);
		expect(await check()).toEqual([]);
		server.isDown = true;
		expect(await check()).toEqual([expect.stringMatching(/^Helpdesk is down: .*401/s)]);
		expect(await check()).toEqual([]);
		server.isDown = false;
		server.options.tools.pop();
		expect(await check()).toEqual([expect.stringMatching(/^Helpdesk is back: .*removed: count$/s)]);
		expect(await check()).toEqual([]);
		await server.close();
		expect(await check()).toEqual([expect.stringMatching(/^Helpdesk is down: .*refused/s)]);
	});

	test('mails a change at the next check if its mail failed', async () => {
		const { server, inbox, check } = await monitor();
		await check();
		server.options.tools[1].description = 'Closes every ticket.';
		inbox.refuse(550, 1);
		expect(await check()).toEqual([]);
		expect(await check()).toEqual(['Helpdesk changed its tools: changed: close_ticket']);
		expect(await check()).toEqual([]);
	});

	test('mails a failure to list the tools', async () => {
		const { check } = await monitor(async ({ nodes }) => {
			const { url } = await httpServer((_request, response) => response.writeHead(401).end());
			nodes.find(({ name }) => name === 'List tools').credentials = await serverCredential({ url });
		});
		expect(await check()).toEqual([expect.stringMatching(/^Helpdesk is down: .*401/s)]);
	});
});

describe('the operations queue', () => {
	const DBA = 'dba@example.com';
	const MANAGER = 'billing-manager@example.com';
	const statement = (sql) => ['execute_sql', { sql }];

	/** Runs the template on one request for each call, with a server that only records. */
	async function queue(calls, { requester = 'billing-clerk@example.com', adapt, server } = {}) {
		server ??= await mcpServer({ tools: [{ name: 'execute_sql' }, { name: 'other' }] });
		const { inbox, smtp } = await ownInbox();
		const { type, data } = (await scriptedModel()).through('openaiChat');
		const workflow = filledIn('operations-queue', {
			model: await n8n.credential(type, data),
			server: await serverCredential({ url: server.url }),
			smtp,
		});
		const request = { ticket: 'OPS-9', team: 'Billing', requester, manager: MANAGER };
		nodeOf(workflow, '.set').parameters.jsonOutput = JSON.stringify({
			requests: calls.map((call) => ({ ...request, question: plan([call]) })),
		});
		adapt?.(nodeOf(workflow, 'waitForApproval').parameters);
		return {
			server,
			inbox,
			id: await executeManually(n8n, (await n8n.save(workflow)).id, 'Start'),
		};
	}

	test('runs the read, asks a manager for the refund, and two people for the deletion', async () => {
		const id = await executeManually(n8n, demo.workflowIds['operations-queue'], 'Start');
		const approvers = [MANAGER, 'support-manager@example.com', DBA];
		const mails = await Promise.all(approvers.map(() => demo.inbox.next()));
		const [billing, support, dba] = approvers.map((each) => mails.find(({ to }) => to === each));
		expect(billing).toMatchObject({
			subject: 'OPS-2: approve a statement for Billing?',
			text: expect.stringMatching(/4 hours.*asked for by billing-clerk@example.com.*INSERT/s),
		});
		expect(dba.text).toMatch(/OPS-3.*Needs 2 approvals.*DELETE/s);
		for (const { link } of [billing, support, dba]) await decide(link);
		expect((await n8n.finished(id)).json('Answer')).toMatchObject([
			{
				output: expect.stringContaining('"orders":2'),
				toolCalls: [{ approver: 'Let reads pass' }],
			},
			{ output: 'Rows changed: 1', toolCalls: [{ approver: MANAGER }] },
			{ output: 'Rows changed: 1', toolCalls: [{ approver: `${support.to}, ${DBA}` }] },
		]);
	});

	test('its rule passes only plain reads, and wants two approvals unless it sees a plain INSERT', async () => {
		const reads = [
			'SELECT * FROM orders',
			'  select id,total\n\tfrom shop.orders where total>=-1.5 order by total desc limit 10 ;\n',
			"SELECT updated_at FROM orders WHERE note = 'drop table orders' OR id IN (1, 2)",
			'SELECT status, COUNT(*) AS n, count(DISTINCT id) FROM orders GROUP BY status',
			"SELECT * FROM orders JOIN refunds USING (id) WHERE a IS NOT NULL AND lower(b) LIKE '%@example.com'",
		].map(statement);
		const inserts = ["INSERT INTO refunds (id, note) VALUES (1, 'late'), (2, NULL);"].map(
			statement,
		);
		const others = [
			...[
				'DELETE FROM orders',
				'UPDATE orders SET total = 0',
				'DROP TABLE orders',
				'WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone',
				'WITH ids AS (SELECT id FROM orders) DELETE FROM orders',
				'SELECT * INTO copy FROM orders',
				"SELECT * FROM orders INTO OUTFILE 'orders.csv'",
				'SELECT * FROM orders FOR UPDATE',
				'SELECT * FROM orders; DELETE FROM orders',
				'SELECT * FROM orders\nDELETE FROM orders',
				'SELECT * FROM orders SHUTDOWN',
				'SELECT * FROM orders WHERE id = 1DELETE FROM orders',
				"SELECT * FROM orders -- '\n; DELETE FROM orders -- '",
				"SELECT * FROM orders # '\n; DELETE FROM orders # '",
				"SELECT * FROM orders /*!50000 INTO OUTFILE 'orders.csv' */",
				'/* SELECT * FROM orders */ DELETE FROM orders',
				"SELECT * FROM orders WHERE a = '\\' AND b = '; DELETE FROM orders; SELECT 1 #'",
				"SELECT * FROM orders WHERE a = 'x; DELETE FROM orders'",
				"SELECT * FROM orders WHERE a = $$'$$; DELETE FROM orders; SELECT $$'$$",
				"SELECT * FROM orders WHERE a = 'x\u02bc DELETE FROM orders'",
				"SELECT * FROM orders WHERE a = 'unclosed",
				'SELECT purge_orders() FROM orders',
				'SELECT purge_orders (id) FROM orders',
				'SELECT "purge_orders"(id) FROM orders',
				'SELECT count(purge_orders(id)) FROM orders',
				'SELECT shop.count(id) FROM orders',
				'SELECT * FROM purge_orders()',
				"SELECT * FROM orders WHERE id = nextval('ids')",
				'SELECT orders.archive FROM orders',
				'SELECT ids.nextval FROM dual',
				'SELECT NEXT VALUE FOR ids FROM orders',
				'SELECT @total := 1 FROM orders',
				'EXPLAIN ANALYZE DELETE FROM orders',
				'INSERT INTO orders (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET total = 0',
				'INSERT OR REPLACE INTO orders (id) VALUES (1)',
				'INSERT INTO orders (id) VALUES (purge_orders())',
				'INSERT INTO orders (id) VALUES (1); DROP TABLE orders',
				`SELECT ${'null, '.repeat(600)}1 FROM orders SHUTDOWN`,
				'',
				['SELECT * FROM orders'],
			].map(statement),
			['execute_sql', { sql: 'SELECT * FROM orders', then: 'DELETE FROM orders' }],
			['other', { sql: 'SELECT * FROM orders' }],
		];
		const { server, inbox } = await queue([...reads, ...inserts, ...others]);
		const asked = await callsAt((await mailTo(inbox, MANAGER)).link);
		const needing = (count) =>
			asked
				.filter((call) => call.approvalsRequired === count)
				.map(({ tool, args }) => [tool, args]);
		expect(server.calls.map(({ args }) => args.sql).sort()).toEqual(
			reads.map(([, { sql }]) => sql).sort(),
		);
		expect([needing(1), needing(2)]).toEqual([inserts, others]);
	});

	test('an INSERT that is edited into a DELETE needs the second approval', async () => {
		const { server, inbox } = await queue([statement('INSERT INTO refunds VALUES (1, 2)')]);
		const editedArgs = { sql: 'DELETE FROM refunds' };
		await decide((await mailTo(inbox, MANAGER)).link, 'accept', { editedArgs });
		expect(await callsAt((await mailTo(inbox, DBA)).link)).toMatchObject([
			{ args: editedArgs, approvalsRequired: 2, acceptedBy: [MANAGER] },
		]);
		expect(server.calls).toEqual([]);
	});

	test("a read's task parks the execution, and its question goes to the manager", async () => {
		const server = await taskServer({ modern: true });
		server.options.tools[0].name = 'execute_sql';
		const { id, inbox } = await queue([statement('SELECT * FROM orders')], { server });
		const parked = await n8n.reaches(id, ['waiting']);
		expect(parked.json('Let reads pass').at(-1)).toMatchObject({ kind: 'task' });
		const answer = server.tasks[0].ask(bookingQuestion('Friday'));
		await decide((await mailTo(inbox, MANAGER)).link, 'accept', { input: { name: 'Sales' } });
		expect(await answer).toMatchObject({ action: 'accept', content: { name: 'Sales' } });
		await server.tasks[0].finish('3 orders');
		expect((await n8n.finished(id)).json('Answer')[0].output).toContain('3 orders');
		expect(inbox.mails).toHaveLength(1);
	});

	test('a manager cannot approve their own request', async () => {
		const { id, inbox } = await queue([statement('DELETE FROM orders')], { requester: MANAGER });
		expect((await n8n.finished(id)).json('Answer')).toMatchObject([
			{ toolCalls: [{ status: 'blocked', reason: expect.stringContaining('only 1 approver') }] },
		]);
		expect(inbox.mails).toEqual([]);
	});

	test('reminds, and then escalates to enough people for two approvals', async () => {
		const adapt = (wait) => {
			wait.timeout /= 3_600;
			wait.options.remindAfter /= 3_600;
		};
		const { inbox } = await queue([statement('DELETE FROM orders')], { adapt });
		await until('the escalation', () => inbox.mails.length >= 6);
		expect(inbox.mails.slice(0, 6).map(({ subject }) => subject.split(':')[0])).toEqual(
			['OPS-9', 'Reminder', 'Escalated'].flatMap((start) => [start, start]),
		);
	});
});
