import { cpSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { N8n, PACKAGE } from '../../scripts/n8n/instance';
import { decide } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, installation, useN8n } from '../support/n8n';
import { install, run } from '../support/tasks';

const { n8nFolder, tarball } = installation;

async function fromGit(nodes) {
	const repository = join(nodes, '../../repository');
	for (const file of (await run('git', ['ls-files', '-co', '--exclude-standard'])).split('\n'))
		cpSync(file, join(repository, file));
	const git = (...args) =>
		run('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
			cwd: repository,
		});
	await git('init');
	await git('add', '.');
	await git('commit', '-m', 'The working tree');
	writeFileSync(join(nodes, 'package.json'), '{}');
	await run('npm', ['install', `git+file://${repository}`], { cwd: nodes });
}

describe.each([
	[
		"the tarball, as n8n's installer does it",
		(nodes) => install('installTarball', tarball, join(nodes, 'node_modules', PACKAGE)),
	],
	['a git URL', fromGit],
])('installed from %s', (_source, installIn) => {
	useN8n(async () => {
		const home = mkdtempSync(join(tmpdir(), 'mcp-insight-'));
		mkdirSync(join(home, '.n8n/nodes'), { recursive: true });
		await installIn(join(home, '.n8n/nodes'));
		return N8n.start({ n8nFolder }, { home });
	}, 900_000);

	test.each(['openaiResponses', 'anthropic', 'gemini'])(
		'the main job runs through %s',
		async (api) => {
			const flow = await agentFlow({
				api,
				options: { toolSearch: 'on' },
				toolset: { options: { resultTemplate: '{{ text | upcase }}' } },
			});
			const id = await flow.start(
				plan(
					[['find_tools', { query: 'close' }]],
					[['call_tool', { name: 'close_ticket', arguments: { id: 'T1' } }]],
				),
			);
			await decide(await flow.link());
			expect(await flow.answers(id)).toMatchObject([
				{ output: expect.stringMatching(/CLOSED T1$/) },
			]);
		},
	);
});

test('the tarball holds only what runs', async () => {
	const files = (await run('tar', ['-tzf', tarball])).split('\n');
	const runs = /^package\/dist\/(core|credentials|icons|nodes)\/.*\.(js|css|svg|ttf|txt)$/;
	expect(files.filter((file) => !runs.test(file)).toSorted()).toEqual([
		'package/LICENSE',
		'package/README.md',
		'package/package.json',
	]);
});
