import { request } from 'node:http';
import { CHROMIUM, launchBrowser, openEditor } from '../../scripts/n8n/browser';
import { callOf } from '../../scripts/n8n/workflow';
import { kept } from '../support/cleanUp';
import { connectorFlow, n8n, useN8n } from '../support/n8n';
import { httpServer, mcpServer } from '../support/servers';

/** The editor takes what is typed into a row only after a pause. */
const DEBOUNCE_MS = 500;

useN8n();

test('a token in the URL is masked, and the names beside it are not', async () => {
	const names = 'customer-support-tools-v2 analytics_warehouse_2024_prod';
	const token = 'q7Zk2VxN9bTfR4wLc8JpYd3H';
	const server = await mcpServer({ tools: [{ name: 'echo', run: () => `${names} ${token}` }] });
	const anyPath = await httpServer((incoming, response) => {
		const { method, headers } = incoming;
		const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
		incoming.pipe(
			request(server.url, { method, headers }, relay).on('error', () => response.end()),
		);
	});
	const url = `${anyPath.url}/mcp/customer-support-tools-v2/${token}?view=analytics_warehouse_2024_prod`;
	const flow = await connectorFlow({ url, transport: 'streamableHttp' }, callOf('echo', '{}'));
	expect(JSON.stringify((await flow.run()).json('Connector'))).toContain(`${names} [secret]`);
});

(CHROMIUM ? describe : describe.skip)('a saved credential (skipped without Chromium)', () => {
	let browser, page, server;
	beforeAll(async () => ([browser, server] = [await kept(launchBrowser()), await mcpServer()]));
	afterEach(() => page.close());

	const part = (id, within = page) => within.locator(`[data-test-id="${id}"]`);
	const list = (name) => part(`fixed-collection-${name}`);
	const choose = (name) => page.getByRole('option', { name, exact: true }).click();

	/** Stores a credential, and returns ways to edit it and to see what it sends. */
	async function stored(data) {
		const flow = await connectorFlow(data, {});
		const { id } = flow.credentials.mcpInsightServerApi;
		page = await openEditor(browser, n8n, '/home/credentials');
		return {
			async edit(change) {
				const tested = () => page.waitForResponse('**/credentials/test');
				await Promise.all([tested(), page.goto(`${n8n.url}/home/credentials/${id}`)]);
				await change();
				await page.waitForTimeout(DEBOUNCE_MS);
				await Promise.all([tested(), part('credential-save-button').click()]);
				const readBack = await n8n.rest('GET', `/credentials/${id}?includeData=true`);
				expect(JSON.stringify(readBack)).not.toContain('secret-');
			},
			async sentHeaders() {
				server.requests.length = 0;
				expect((await flow.run()).json('Connector')).toMatchObject([{ status: 'connected' }]);
				const headers = Object.entries(server.requests[0].headers);
				return Object.fromEntries(headers.filter(([name]) => /^(x-|authorization)/.test(name)));
			},
		};
	}

	async function addRow(listName, label, name, value) {
		await list(listName).getByPlaceholder(/^Add /).click();
		await choose(label);
		await part('parameter-input-name', list(listName)).locator('input').last().fill(name);
		await page.waitForTimeout(DEBOUNCE_MS);
		await part('parameter-input-value', list(listName)).locator('input').last().fill(value);
		await page.waitForTimeout(DEBOUNCE_MS);
	}

	async function deleteFirstRow(listName) {
		await part('parameter-input-name', list(listName)).first().hover();
		await part('fixed-collection-delete', list(listName)).first().click();
	}

	async function pasteAtEnd(box, text) {
		await box.click();
		await page.keyboard.press('Control+End');
		await page.keyboard.insertText(text);
	}

	test('deleting a row leaves each other secret with its own name', async () => {
		const credential = await stored({ url: server.url });
		await credential.edit(async () => {
			await addRow('headerRows', 'Header 1', 'X-First', 'secret-1');
			await addRow('headerRows', 'Header 2', 'X-Second', 'secret-2 ${KEPT}');
			await addRow('variableRows', 'Variable 1', 'DROPPED', 'secret-3');
			await addRow('variableRows', 'Variable 2', 'KEPT', 'secret-4');
		});
		await credential.edit(async () => {
			await deleteFirstRow('headerRows');
			await deleteFirstRow('variableRows');
		});
		expect(await credential.sentHeaders()).toEqual({ 'x-second': 'secret-2 secret-4' });
	});

	test('rows that 0.1.0 stored survive a save, and can be replaced and removed', async () => {
		const credential = await stored({
			url: server.url,
			headers: {
				values: [
					{ name: 'X-First', value: 'secret-1' },
					{ name: 'X-Second', value: '${KEY}' },
					{ name: 'X-Third', value: '={{ 1 + 2 }}' },
				],
			},
			variables: { values: [{ name: 'KEY', value: 'secret-2' }] },
		});
		await credential.edit(async () => {
			await list('variableRows').waitFor();
			expect(await part('fixed-collection-delete').count()).toBe(0);
			await addRow('headerRows', 'Header 1', 'x-first', 'secret-3');
		});
		expect(await credential.sentHeaders()).toEqual({
			'x-first': 'secret-3',
			'x-second': 'secret-2',
			'x-third': '3',
		});
		await credential.edit(async () => {
			await part('headers').locator('input').click();
			await choose('Remove All');
		});
		expect(await credential.sentHeaders()).toEqual({ 'x-first': 'secret-3' });
	});

	test('JSON that is pasted into the masked box replaces the saved JSON', async () => {
		const json = (key) => `{\n// ours\n"url": "${server.url}", "headers": {"X-Key": "${key}"}}`;
		const credential = await stored({ useJson: true, json: json('secret-1') });
		await credential.edit(() =>
			pasteAtEnd(part('editCredential-modal').locator('textarea'), json('secret-2')),
		);
		expect(await credential.sentHeaders()).toEqual({ 'x-key': 'secret-2' });
	});

	test('a token that is pasted into its masked field replaces the saved token', async () => {
		const credential = await stored({
			url: server.url,
			authentication: 'bearer',
			token: 'secret-1',
		});
		await credential.edit(() => pasteAtEnd(part('token').locator('input'), 'secret-2'));
		expect(await credential.sentHeaders()).toEqual({ authorization: 'Bearer secret-2' });
	});
});
