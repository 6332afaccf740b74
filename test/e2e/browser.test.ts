import { setUpDemo } from '../../scripts/demo/setUp';
import { CHROMIUM, launchBrowser, openChat, PHONE, sayInChat } from '../../scripts/n8n/browser';
import { publishChat, template } from '../../scripts/n8n/templates';
import { decide, openLink } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, n8n, useN8n } from '../support/n8n';
import { mcpServer } from '../support/servers';
import { install } from '../support/tasks';

const HOSTILE =
	'<img src=x onerror="window.hit=1"> [link](http://127.0.0.1:9) ![](x) ``` {{ 6*7 }}';
const close = (id, rest) => ['close_ticket', { id, ...rest }];
const button = (page, name) => page.getByRole('button', { name, exact: true });
const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();
const overflows = (page) => page.evaluate('document.documentElement.scrollWidth > 375');

(CHROMIUM ? describe : describe.skip)('in a browser (skipped without Chromium)', () => {
	let browser;
	useN8n();
	beforeAll(async () => (browser = await kept(launchBrowser())));

	async function review(question, { page: options, wait = { timeout: 600 }, ...rest } = {}) {
		const flow = await agentFlow({ wait, ...rest });
		const id = await flow.start(question);
		const link = await flow.link();
		await openLink(link);
		const page = await browser.newPage({ ...PHONE, ...options });
		await page.goto(link);
		return { flow, id, link, page, answers: () => flow.answers(id) };
	}

	describe('the review page', () => {
		test('fits a phone, keeps outside text as text, counts down and accepts', async () => {
			const { page, answers } = await review(
				plan([close('T1', { note: `${HOSTILE} ${'x'.repeat(300)}\u202e` })]),
				{ wait: {} },
			);
			expect(await page.locator('dd').last().textContent()).toBe(
				`${HOSTILE} ${'x'.repeat(300)}U+202E`,
			);
			expect([await page.locator('img, a').count(), await overflows(page)]).toEqual([0, false]);
			const first = await page.getByRole('timer').textContent();
			await until('a tick', async () => (await page.getByRole('timer').textContent()) !== first);
			await button(page, 'Accept').tap();
			await heading(page, 'Accepted');
			expect(await answers()).toMatchObject([{ output: 'Results: closed T1' }]);
		});

		test('works by keyboard without JavaScript, in the dark theme', async () => {
			const { page, answers } = await review(plan([close('T1')]), {
				page: { javaScriptEnabled: false, colorScheme: 'dark' },
			});
			for (const key of ['Tab', 'Tab']) await page.keyboard.press(key);
			await page.keyboard.type('Not yet');
			for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
			await heading(page, 'Rejected');
			expect(await answers()).toMatchObject([
				{ output: expect.stringContaining('Not yet'), toolCalls: [{ status: 'rejected' }] },
			]);
		});

		test.each([true, false])(
			'refuses a bad edit without losing it, with JavaScript %s',
			async (javaScriptEnabled) => {
				const { page, flow, answers } = await review(plan([close('T1')]), {
					page: { javaScriptEnabled },
				});
				await page.getByText('Edit the arguments').click();
				const box = page.getByLabel('Arguments as JSON');
				await box.fill('{"id": 7}');
				await button(page, 'Accept').click();
				await page.getByRole('alert').getByText('string').waitFor();
				expect(await box.inputValue()).toBe('{"id": 7}');
				await box.fill('{"id": "T7"}');
				await button(page, 'Accept').click();
				await answers();
				expect(flow.server.calls).toMatchObject([{ args: { id: 'T7' } }]);
			},
		);

		test('groups 100 calls by tool, and Accept all spares a call that is marked Reject', async () => {
			const calls = Array.from({ length: 100 }, (_, n) => [
				n % 2 ? 'close_ticket' : 'get_ticket',
				{ id: `T${n}` },
			]);
			const { page, flow, answers } = await review(plan(calls));
			expect([await page.locator('h2').allTextContents(), await overflows(page)]).toEqual([
				['get_ticket', 'close_ticket'],
				false,
			]);
			await page
				.getByRole('group', { name: 'Decision on call 4', exact: true })
				.getByText('Reject')
				.click();
			await button(page, 'Accept all').click();
			await heading(page, '99 calls accepted, 1 call rejected');
			await answers();
			expect(flow.server.calls.map(({ args }) => args.id)).not.toContain('T3');
		});

		test("tells the truth when it meets n8n's 409, because another approver was first", async () => {
			const { promise: result, resolve } = Promise.withResolvers();
			const server = await mcpServer({ tools: [{ name: 'slow', run: () => result }] });
			const { page, link, answers } = await review(plan([['slow']]), { server });
			await decide(link);
			await until('the call', () => server.calls.length > 0);
			await Promise.all([
				page.waitForResponse((response) => response.status() === 409),
				button(page, 'Reject').click(),
			]);
			resolve('done');
			await page.getByText('Your decision was not recorded').waitFor();
			expect(await answers()).toMatchObject([{ toolCalls: [{ status: 'accepted' }] }]);
		});

		test('of two simultaneous submissions, only the one that counted says so', async () => {
			const { page, link, answers } = await review(plan([close('T1')]));
			const other = await browser.newPage();
			await other.goto(link);
			await Promise.all([button(page, 'Accept').click(), button(other, 'Reject').click()]);
			const said = await Promise.all(
				[page, other].map((each) => each.getByRole('status').textContent()),
			);
			const [{ toolCalls }] = await answers();
			const [winner, loser] = toolCalls[0].status === 'accepted' ? said : said.reverse();
			expect([winner, loser]).toEqual([
				expect.stringContaining('is recorded'),
				expect.stringContaining('was not recorded'),
			]);
		});

		test('sends again after a 500, and the decision counts once', async () => {
			const { page, flow, answers } = await review(plan([close('T1')]));
			await page.route(
				'**/webhook-waiting/**',
				(route) => route.fulfill({ status: 500, json: { message: 'Error' } }),
				{ times: 1 },
			);
			await button(page, 'Accept').click();
			await heading(page, 'Accepted');
			await answers();
			expect(flow.server.calls).toHaveLength(1);
		});
	});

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
});
