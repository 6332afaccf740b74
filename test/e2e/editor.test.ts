import { setUpDemo } from '../../scripts/demo/setUp';
import { decide } from '../../scripts/standIns/approver';
import { kept } from '../support/cleanUp';
import {
	chooseCredential,
	closePanel,
	DEBOUNCE_MS,
	describeInBrowser,
	field,
	handle,
	listed,
	page,
	part,
	pick,
	startWorkflow,
	useBrowser,
	visit,
} from '../support/editor';
import { n8n, useN8n } from '../support/n8n';
import { mcpServer } from '../support/servers';

describeInBrowser('in the editor (skipped without Chromium)', () => {
	let demo;
	useN8n();
	useBrowser();
	beforeAll(async () => (demo = await kept(setUpDemo(n8n))));

	test('searching the node panel finds the nodes', async () => {
		await startWorkflow();
		await part('node-creator-plus-button').click();
		const nodes = ['AI Insight Agent', 'Wait for Approval'];
		for (const [word, names] of [
			['MCP', [...nodes, 'MCP Connector', 'MCP Toolset']],
			['agent', nodes],
			['approval', nodes],
		]) {
			await part('node-creator-search-bar').fill(word);
			await page.waitForTimeout(DEBOUNCE_MS);
			const found = (await part('node-creator-item-name').allTextContents()).map((name) =>
				name.trim(),
			);
			expect(found).toEqual(expect.arrayContaining(names));
		}
	});

	test('the e-mail workflow is built from an empty canvas, and runs', async () => {
		await startWorkflow();
		await part('canvas-handle-plus').click();
		await pick('AI Insight Agent');
		await part('resource-locator-model').locator('[data-test-id="rlc-input"]').click();
		await part('rlc-item').getByText('scripted-model').click();
		await field('question').locator('.cm-content').fill('Close T-101: solved');
		await page.waitForTimeout(DEBOUNCE_MS);
		await closePanel();

		await handle('AI Insight Agent', 'inputs/ai_tool/0')
			.locator('[data-test-id="canvas-handle-plus"]')
			.click();
		await part('node-creator-search-bar').fill('MCP');
		await listed('MCP Toolset').click();
		await chooseCredential('Demo helpdesk');
		await closePanel();

		await handle('AI Insight Agent', 'outputs/main/1')
			.locator('[data-test-id="canvas-handle-plus"]')
			.click();
		await pick('Wait for Approval');
		await field('fromEmail').locator('input').fill('n8n@example.com');
		await field('toEmail').locator('input').fill('ops@example.com');
		await page.waitForTimeout(DEBOUNCE_MS);
		await closePanel();
		await part('zoom-to-fit').click();
		await handle('Wait for Approval', 'outputs/main/0').dragTo(
			handle('AI Insight Agent', 'inputs/main/0'),
		);

		await part('execute-workflow-button').click();
		const { link } = await demo.inbox.next();
		await decide(link);
		const execution = await n8n.finished(/webhook-waiting\/(\d+)/.exec(link)[1]);
		expect(execution.json('AI Insight Agent')).toMatchObject([
			{ output: expect.stringMatching(/T-101.*closed/) },
		]);
	});

	test('JSON with comments is pasted into the credential, which then connects', async () => {
		const { url } = await mcpServer();
		await visit('/home/credentials/create');
		await part('new-credential-type-select').locator('input').fill('MCP Insight Server');
		await part('new-credential-type-select-option').getByText('MCP Insight Server API').click();
		await part('new-credential-type-button').click();
		await part('editCredential-modal').locator('.el-switch').first().click();
		await part('editCredential-modal').locator('textarea').click();
		await page.keyboard.insertText(
			`{\n  // ours\n  "mcpServers": { "desk": { "url": "${url}" }, }\n}`,
		);
		const [tested] = await Promise.all([
			page.waitForResponse('**/credentials/test'),
			part('credential-save-button').click(),
		]);
		expect((await tested.json()).data).toMatchObject({
			status: 'OK',
			message: expect.stringContaining('3 tools'),
		});
	});
});
