import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { STATE_VERSION } from '../../core/run/state';
import { decide, openLink } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { fakeInternet } from '../support/internet';
import { agentFlow, n8n, useN8n, withEnv } from '../support/n8n';
import { mcpServer } from '../support/servers';

const VERSIONS = Array.from({ length: STATE_VERSION }, (_, index) => index + 1);
const QUESTIONS = [
	plan([['get_ticket', { id: 'T1' }]], [['close_ticket', { id: 'T1' }]]),
	'Hello',
	plan([['close_ticket', { id: 'T2' }]]),
];

// Each fixture is execution 1 of an n8n of its own, as the database held it. None is ever recorded again.
describe.each(VERSIONS)('a run parked in state version %i', (version) => {
	const fixture = `test/fixtures/parked/version-${version}.json`;
	let server;
	useN8n(async () => {
		server = await mcpServer();
		return withEnv((await fakeInternet({ 'helpdesk.example.com': server.port })).env);
	});

	test('resumes from its link, with its turns and their signatures intact', async () => {
		const flow = await agentFlow({
			api: 'anthropic',
			server,
			credential: { url: 'https://helpdesk.example.com/mcp' },
			toolset: { approval: 'unlessReadOnly' },
			wait: { timeout: 600 },
			waitNode: { id: 'wait' },
		});
		const id = await flow.start(...QUESTIONS);
		const ownLink = await flow.link();
		await openLink(ownLink);
		const database = new DatabaseSync(join(n8n.home, '.n8n/database.sqlite'), { timeout: 10_000 });
		if (process.env.MCP_INSIGHT_RECORD && !existsSync(fixture)) {
			const { data } = database.prepare('SELECT data FROM execution_data').get();
			const [{ expiresAt }] = (await n8n.execution(id)).json('Wait');
			writeFileSync(
				fixture,
				JSON.stringify({ link: ownLink.replace(n8n.url, ''), expiresAt, data: JSON.parse(data) }),
			);
		}

		const { link, expiresAt, data } = JSON.parse(readFileSync(fixture, 'utf8'));
		// Version 1 stores the deadline as text, and later versions as a number.
		const deadline = new Date(Date.now() + 600_000);
		const stillOpen = JSON.stringify(data)
			.replaceAll(expiresAt, deadline.toISOString())
			.replaceAll(Date.parse(expiresAt), deadline.getTime());
		database.prepare('UPDATE execution_data SET data = ?').run(stillOpen);
		database.close();
		await decide(n8n.url + link);
		expect(await flow.answers(id)).toMatchObject([
			{
				output: expect.stringMatching(/ticket T1 is open \|.*closed T1$/s),
				toolCalls: [{ status: 'allowed' }, { status: 'accepted', approver: 'ops@example.com' }],
			},
			{ output: 'Results: ' },
			{ output: expect.stringMatching(/closed T2$/) },
		]);
		expect(server.calls.filter(({ name }) => name === 'close_ticket')).toHaveLength(2);
	});
});
