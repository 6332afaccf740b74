import { setTimeout as sleep } from 'node:timers/promises';
import { CHROMIUM, launchBrowser, openEditor } from '../../scripts/n8n/browser';
import { callsAt, decide, submit } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { chatModelFlow } from '../support/chatModels';
import { kept } from '../support/cleanUp';
import { agentFlow, n8n, useN8n } from '../support/n8n';
import { mcpServer, tickets } from '../support/servers';

useN8n();

const close = (id) => ['close_ticket', { id }];
const entriesOf = (execution) => execution.data.resultData.runData.Toolset;
const tokensOf = (execution, node) =>
	execution.json(node).reduce((sum, { tokenUsage }) => sum + (tokenUsage?.totalTokens ?? 0), 0);
const spentIn = (execution) =>
	execution
		.json('Agent')
		.reduce((sum, { usage }) => sum + usage.inputTokens + usage.outputTokens, 0);

/** A slow call, one that fails, one that is accepted and one that is rejected. */
async function mixedRun() {
	const annotations = { readOnlyHint: true };
	const broken = { isError: true, content: [{ type: 'text', text: 'No <b>disk</b>' }] };
	const server = await mcpServer({
		tools: [
			...tickets(),
			{ name: 'slow', annotations, run: () => sleep(1_200, 'done') },
			{ name: 'broken', annotations, run: () => broken },
		],
	});
	const flow = await agentFlow({ server, toolset: { approval: 'unlessReadOnly' } });
	const id = await flow.start(plan([['slow']], [['broken']], [close('T1'), close('T2')]));
	const link = await flow.link();
	await submit(link, [{ callId: (await callsAt(link))[0].callId, decision: 'accept' }]);
	return { flow, id, execution: await n8n.finished(id) };
}

test('a batch has an entry for each call, and few for its turns, with all their tokens', async () => {
	const flow = await agentFlow({ toolset: { approval: 'never' } });
	const questions = Array.from({ length: 60 }, (_, id) => plan([['get_ticket', { id: `${id}` }]]));
	const execution = await flow.run(...questions);
	expect(entriesOf(execution)).toHaveLength(60 + 50 + 1);
	expect(execution.json('Toolset').at(-1)).toMatchObject({ turns: 70, failed: 0 });
	expect(tokensOf(execution, 'Toolset')).toBe(spentIn(execution));
});

(CHROMIUM ? describe : describe.skip)('in the editor (skipped without Chromium)', () => {
	let browser;
	beforeAll(async () => (browser = await kept(launchBrowser())));

	const openExecution = ({ workflowId }, id) =>
		openEditor(browser, n8n, `/workflow/${workflowId}/executions/${id}`);

	test('the overview shows how each call ended, how long it took, and the tokens of each turn', async () => {
		const { flow, id, execution } = await mixedRun();
		expect(execution.status).toBe('success');
		expect(tokensOf(execution, 'Toolset')).toBe(spentIn(execution));
		const row = execution.json('Toolset').find(({ status }) => status === 'accepted');
		expect(Object.entries(row).slice(0, 3)).toEqual([
			['tool', 'close_ticket'],
			['status', 'accepted'],
			['approver', 'ops@example.com'],
		]);

		const page = await openExecution(flow, id);
		await page.locator('[data-test-id="logs-overview-header"]').click();
		// The failed call opens by itself, and the overview has its columns only while no row is open.
		await page.getByRole('treeitem', { selected: true }).click();
		const rows = page.getByRole('treeitem').filter({ hasText: 'Toolset' });
		await rows.first().getByText('Tokens').waitFor();
		const turn = expect.stringMatching(/Success in.*110 Tokens/s);
		expect((await rows.allTextContents()).slice(0, 5)).toEqual([
			turn,
			expect.stringMatching(/Success in \d+\.\d+s/),
			turn,
			expect.stringMatching(/Error in/),
			turn,
		]);
		expect(
			entriesOf(execution).filter((entry) => entry.executionStatus === 'canceled'),
		).toHaveLength(1);
		await page.close();
	}, 240_000);

	test.each([
		['its own model', agentFlow, 220],
		['a Chat Model node, which logs its turns itself', () => chatModelFlow('openaiChat'), 0],
	])(
		'an approved run with %s is not said to have used no tool',
		async (_name, makeFlow, tokens) => {
			const flow = await makeFlow();
			const id = await flow.start(plan([close('T1')]));
			await decide(await flow.link());
			expect(tokensOf(await n8n.finished(id), 'Toolset')).toBe(tokens);

			const page = await openExecution(flow, id);
			await page.locator('[data-test-id="canvas-node"][data-node-name="Agent"]').dblclick();
			const output = page.locator('[data-test-id="output-panel"]');
			await output.getByText('Results: closed T1').first().waitFor();
			expect(await output.textContent()).not.toContain('None of your tools were used');
			await page.close();
		},
		240_000,
	);
});
