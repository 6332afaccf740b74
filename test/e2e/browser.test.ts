import { setUpDemo } from '../../scripts/demo/setUp';
import { CHROMIUM, launchBrowser, openChat, PHONE, sayInChat } from '../../scripts/n8n/browser';
import { publishChat, template } from '../../scripts/n8n/templates';
import { until } from '../../scripts/standIns/http';
import { MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { n8n, serverCredential, useN8n } from '../support/n8n';
import { scriptedModel } from '../support/servers';
import { bookingQuestion, taskServer } from '../support/stepServers';
import { install } from '../support/tasks';

const HOSTILE =
	'<img src=x onerror="window.hit=1"> [link](http://127.0.0.1:9) ![](x) ``` {{ 6*7 }}';
const button = (page, name) => page.getByRole('button', { name, exact: true });

(CHROMIUM ? describe : describe.skip)('in a browser (skipped without Chromium)', () => {
	let browser;
	useN8n();
	beforeAll(async () => (browser = await kept(launchBrowser())));

	test('the chat template shows card after card, with what became of each call, and remembers', async () => {
		const demo = await kept(setUpDemo(n8n));
		const { id: workflowId, url } = await publishChat(n8n, template('chat-approval', demo.parts));
		const page = await openChat(browser, url, await install('installChatWidget'), PHONE);
		const fromBot = page.locator('.chat-message-from-bot');

		await sayInChat(page, `Show T-101 and T-102, then close T-102: ${HOSTILE.replace('://', '/')}`);
		await button(page, 'Accept all').click();
		await button(page, 'Reject').waitFor();
		expect(await fromBot.last().textContent()).toMatch(
			/get_ticket on Helpdesk: accepted, success, \d+ ms.*close_ticket.*Destructive.*<img src=x.*\{\{ 6\*7 }}/s,
		);
		expect([
			await fromBot.locator('img').count(),
			await fromBot.last().locator('a').allTextContents(),
		]).toEqual([0, ['Open the review page']]);
		await button(page, 'Reject').click();
		await fromBot.getByText('rejected, not run').waitFor();

		await sayInChat(page, 'Show T-102');
		await button(page, 'Accept').last().click();
		await until('the answer', async () =>
			/^\s*get_ticket.*T-102.*is open/s.test(await fromBot.last().textContent()),
		);
		const { results } = await n8n.rest(
			'GET',
			`/executions?filter=${JSON.stringify({ workflowId })}`,
		);
		expect(
			JSON.stringify((await n8n.finished(results[0].id)).data.resultData.runData.Memory),
		).toContain('calls_made');
	});

	test("the chat says that a task runs, leads to its server's form, and gives the answer", async () => {
		const server = await taskServer({ modern: true, pollMs: 1_000 });
		const { provider, type, data } = (await scriptedModel()).through('openaiChat');
		const credentials = {
			model: await n8n.credential(type, data),
			server: await serverCredential({ url: server.url }),
		};
		const parts = { provider, model: MODEL_NAME, credentials };
		const { url } = await publishChat(n8n, template('chat-approval', parts));
		const page = await openChat(browser, url, await install('installChatWidget'), PHONE);
		const fromBot = page.locator('.chat-message-from-bot');

		await sayInChat(page, plan([['build_report', {}]]));
		await button(page, 'Accept').click();
		await fromBot.getByText('It is running on the server').first().waitFor();
		const asked = server.tasks[0].ask(bookingQuestion('Friday'));
		await button(page, 'Decline').waitFor();
		const form = await browser.newPage(PHONE);
		await form.goto(await fromBot.last().locator('a').getAttribute('href'));
		await form.getByLabel('name').fill('Guest');
		await button(form, 'Answer').click();
		expect(await asked).toMatchObject({ content: { name: 'Guest' } });
		await server.tasks[0].finish('42 pages');
		await fromBot.getByText('42 pages').waitFor();
	});
});
