import { setUpDemo } from '../../scripts/demo/setUp';
import { CHROMIUM, launchBrowser, openEditor } from '../../scripts/n8n/browser';
import { decide } from '../../scripts/standIns/approver';
import { kept } from '../support/cleanUp';
import { n8n, useN8n } from '../support/n8n';
import { mcpServer } from '../support/servers';

/** The editor takes what is typed only after a pause. */
const DEBOUNCE_MS = 2_000;

(CHROMIUM ? describe : describe.skip)('in the editor (skipped without Chromium)', () => {
	let browser, page, demo;
	useN8n();
	beforeAll(
		async () => ([browser, demo] = [await kept(launchBrowser()), await kept(setUpDemo(n8n))]),
	);
	afterEach(() => page.close());

	const part = (id) => page.locator(`[data-test-id="${id}"]`);
	const field = (name) => part(`parameter-input-${name}`);
	const handle = (node, kind) =>
		page.locator(`.vue-flow__handle[data-node-name="${node}"][data-handleid="${kind}"]`);
	const listed = (name) => part('node-creator-item-name').getByText(name, { exact: true });
	const closePanel = () => part('ndv-close-button').click();

	async function startWorkflow() {
		page = await openEditor(browser, n8n, '/workflow/new');
		await part('canvas-plus-button').click();
		await page.getByText('Trigger manually').click();
	}

	async function pick(name) {
		await part('node-creator-search-bar').fill(name);
		await listed(name).click();
		await page.getByRole('button', { name: 'Add to workflow' }).click();
	}

	async function chooseCredential(name) {
		await part('node-credentials-select').click();
		await page.getByRole('option', { name }).click();
	}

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
		page = await openEditor(browser, n8n, '/home/credentials/create');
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
