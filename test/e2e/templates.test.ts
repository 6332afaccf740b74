import { readFileSync } from 'node:fs';
import { setUpDemo } from '../../scripts/demo/setUp';
import { executeManually, fillIn, template, TEMPLATES } from '../../scripts/n8n/templates';
import { decide } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { startInbox } from '../../scripts/standIns/inbox';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { fakeInternet } from '../support/internet';
import { n8n, serverCredential, useN8n, withEnv } from '../support/n8n';
import { mcpServer, object, scriptedModel, text } from '../support/servers';
import { SLACK_TOKEN, startSlack } from '../support/slack';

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
const CLOSED = [{ output: expect.stringMatching(/T-102.*closed/) }];

// The chat template is run in the browser suite.
test('the demo imports every template, and each has a note', async () => {
	expect(Object.keys(demo.workflowIds)).toHaveLength(6);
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

test('a scheduled batch stores its answers and audit rows, then reports the question that failed', async () => {
	const start = () => executeManually(n8n, demo.workflowIds['scheduled-batch'], 'Every morning');
	expect((await n8n.finished(await start())).error).toBe('');
	const { data: tables } = await n8n.rest('GET', '/data-tables-global');
	const rowsPath = (name) => {
		const { id, projectId } = tables.find((table) => table.name === name);
		return `/projects/${projectId}/data-tables/${id}`;
	};
	const rowsOf = async (name) => (await n8n.rest('GET', `${rowsPath(name)}/rows`)).data;
	const questions = ['Show T-101', ' ', 'Show T-103'];
	await n8n.rest('POST', `${rowsPath('insight_questions')}/insert`, {
		data: questions.map((question) => ({ question })),
		returnType: 'count',
	});

	const id = await start();
	const mail = await demo.inbox.next();
	await decide(mail.link);
	expect(mail.text).toContain('Expires in 1 hour');
	expect((await n8n.finished(id)).error).toMatch(/1 question.*The question is empty/);
	expect(await rowsOf('insight_answers')).toMatchObject([
		{ question: 'Show T-101', output: expect.stringContaining('VPN') },
		{ finishReason: 'error' },
		{ question: 'Show T-103', output: expect.stringContaining('laptop') },
	]);
	expect(await rowsOf('insight_audit')).toMatchObject(
		Array(2).fill({
			tool: 'get_ticket',
			status: 'accepted',
			approver: 'approver@example.com',
			executionId: id,
		}),
	);

	const unreachable = filledIn('scheduled-batch');
	nodeOf(unreachable, 'waitForApproval').parameters.toEmail = 'unknown@example.com';
	const failed = await executeManually(n8n, await n8n.publish(unreachable), 'Every morning');
	expect((await n8n.finished(failed)).error).toMatch(/3 question.*No such mailbox/);
	expect(await rowsOf('insight_answers')).toHaveLength(6);
});

test('the monitor reports changed tools, and an outage', async () => {
	const [server, inbox] = [await mcpServer(), await kept(startInbox())];
	const workflow = filledIn('server-monitor', {
		server: await serverCredential({ url: server.url }),
		smtp: await n8n.credential('smtp', inbox.credential),
	});
	nodeOf(workflow, 'scheduleTrigger').parameters.rule.interval = [
		{ field: 'seconds', secondsInterval: 3 },
	];
	const id = await n8n.publish(workflow);
	expect((await inbox.next()).text).toContain('new: close_ticket');
	server.options.tools[1].description = 'Closes every ticket.';
	await until('the change', () =>
		inbox.mails.some((mail) => mail.text.trim() === 'changed: close_ticket'),
	);
	await server.close();
	const outage = await until('the outage', () =>
		inbox.mails.find(({ subject }) => subject.includes('down')),
	);
	expect(outage.text).toMatch(/refused the connection|broke/);
	await n8n.rest('POST', `/workflows/${id}/deactivate`, {});
});
