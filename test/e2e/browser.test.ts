import { helpdeskTools } from '../../scripts/demo/helpdesk';
import { demoScript } from '../../scripts/demo/script';
import { setUpDemo } from '../../scripts/demo/setUp';
import { CHROMIUM, launchBrowser, openChat, PHONE, sayInChat } from '../../scripts/n8n/browser';
import { publishChat, template } from '../../scripts/n8n/templates';
import { sendJson, until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { n8n, serverCredential, useN8n } from '../support/n8n';
import { failingServer, scriptedModel } from '../support/servers';
import { bookingQuestion, taskServer } from '../support/stepServers';
import { install } from '../support/tasks';

const HOSTILE =
	'<img src=x onerror="window.hit=1"> [link](http://127.0.0.1:9) ![](x) ``` {{ 6*7 }}';
const button = (page, name) => page.getByRole('button', { name, exact: true });

(CHROMIUM ? describe : describe.skip)('in a browser (skipped without Chromium)', () => {
	let browser, demo;
	useN8n();
	beforeAll(async () => {
		[browser, demo] = await Promise.all([kept(launchBrowser()), kept(setUpDemo(n8n))]);
	});

	async function chatWith(credentials, adapt) {
		const parts = { ...demo.parts, credentials: { ...demo.parts.credentials, ...credentials } };
		const workflow = template('chat-approval', parts);
		adapt?.((name) => workflow.nodes.find((node) => node.name === name).parameters);
		const { id: workflowId, url } = await publishChat(n8n, workflow);
		const page = await openChat(browser, url, await install('installChatWidget'), PHONE);
		const path = `/executions?filter=${JSON.stringify({ workflowId })}`;
		return {
			page,
			fromBot: page.locator('.chat-message-from-bot'),
			ended: async () => n8n.finished((await n8n.rest('GET', path)).results[0].id),
		};
	}

	test('the chat template shows card after card, with what became of each call, and remembers', async () => {
		const { page, fromBot, ended } = await chatWith();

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

		await sayInChat(page, 'Is it closed?');
		await button(page, 'Accept').last().click();
		await until('the answer', async () =>
			/^\s*get_ticket.*T-102.*is open/s.test(await fromBot.last().textContent()),
		);
		expect(JSON.stringify((await ended()).data.resultData.runData.Memory)).toContain('calls_made');
	});

	test('it says that the model failed, and that the accepted write had run', async () => {
		const model = await scriptedModel((conversation, response) =>
			conversation.turn === 0
				? demoScript(conversation)
				: sendJson(response, 403, { error: { message: 'This account is suspended' } }),
		);
		const { type, data } = model.through('openaiChat');
		const { page, fromBot, ended } = await chatWith({ model: await n8n.credential(type, data) });
		await sayInChat(page, 'Close T-101');
		await button(page, 'Accept').click();
		await fromBot
			.filter({ hasText: /close_ticket.*success.*could not finish.*suspended/s })
			.waitFor();
		await page.locator('.chat-message-typing').waitFor({ state: 'detached' });
		expect((await ended()).error).toContain('suspended');
		await sayInChat(page, 'Show T-101');
		await button(page, 'Accept').waitFor();
	});

	test('it says that the server failed, during a call or before one', async () => {
		const server = await failingServer({ tools: helpdeskTools() });
		const { page, fromBot } = await chatWith({
			server: await serverCredential({ url: server.url }),
		});
		await sayInChat(page, 'Close T-101, then show T-101');
		await button(page, 'Accept').click();
		await fromBot.getByText('get_ticket').waitFor();
		server.isDown = true;
		await button(page, 'Accept').last().click();
		await fromBot.filter({ hasText: /close_ticket.*success.*401/s }).waitFor();
		await page.locator('.chat-message-typing').waitFor({ state: 'detached' });
		await sayInChat(page, 'Show T-101');
		await fromBot.filter({ hasText: /^\s*I could not finish.*401/s }).waitFor();
	});

	test('its execution ends when the chat was closed on a card', async () => {
		const { page, ended } = await chatWith({}, (parametersOf) => {
			parametersOf('Wait for Approval').timeout = 8;
			parametersOf('Send answer').options.limitWaitTime.values.resumeAmount /= 600;
		});
		await sayInChat(page, 'Close T-101');
		await button(page, 'Accept').waitFor();
		await page.close();
		expect((await ended()).json('AI Insight Agent')).toMatchObject([
			{ toolCalls: [{ status: 'expired' }] },
		]);
	});

	test("the chat says that a task runs, leads to its server's form, and gives the answer", async () => {
		const server = await taskServer({ modern: true, pollMs: 1_000 });
		const { type, data } = (await scriptedModel()).through('openaiChat');
		const credentials = {
			model: await n8n.credential(type, data),
			server: await serverCredential({ url: server.url }),
		};
		const { page, fromBot } = await chatWith(credentials);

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
