import { setTimeout as sleep } from 'node:timers/promises';
import { setUpDemo } from '../../scripts/demo/setUp';
import { CHROMIUM, launchBrowser, openChat, PHONE, sayInChat } from '../../scripts/n8n/browser';
import { publishChat, template } from '../../scripts/n8n/templates';
import { decide, openLink } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, n8n, useN8n } from '../support/n8n';
import { mcpServer, tickets } from '../support/servers';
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

	describe('the review page in a team', () => {
		const [OPS, LEAD] = ['ops@example.com', 'lead@example.com'];

		async function pageOf({ inbox }, approver) {
			const { link } = await until('the mail', () => inbox.mails.find(({ to }) => to === approver));
			await openLink(link);
			const page = await browser.newPage(PHONE);
			await page.goto(link);
			return page;
		}

		test("shows who has accepted, and the context and the model's words as text", async () => {
			const context = `Ticket OPS-1\n${HOSTILE} ${'x'.repeat(100)}`;
			const flow = await agentFlow({
				wait: {
					toEmail: `${OPS}, ${LEAD}`,
					timeout: 600,
					options: { approvalsRequired: 2, context },
				},
				script: (conversation) => ({ text: `Solved. ${HOSTILE}`, ...followPlan(conversation) }),
			});
			const id = await flow.start(plan([close('T1')]));
			const first = await pageOf(flow, OPS);
			await first.getByText('Needs 2 approvals. Nobody has accepted yet.').waitFor();
			await button(first, 'Accept').tap();
			await first.getByText('waits for the other approvals').waitFor();

			const page = await pageOf(flow, LEAD);
			expect(await page.locator('article').textContent()).toContain(
				`Context${context}The model's own words, not verifiedSolved. ${HOSTILE}`,
			);
			await page.getByText(`Accepted so far by ${OPS}.`).waitFor();
			expect([await page.locator('img, a').count(), await overflows(page)]).toEqual([0, false]);
			await button(page, 'Accept').tap();
			expect(await flow.answers(id)).toMatchObject([
				{ toolCalls: [{ approver: `${OPS}, ${LEAD}` }] },
			]);
		});

		test('its mail fits a phone', async () => {
			const flow = await agentFlow({ wait: { options: { context: 'x'.repeat(300) } } });
			await flow.start(plan([close('T1')]));
			const page = await browser.newPage(PHONE);
			await page.setContent((await flow.inbox.next()).html);
			expect(await overflows(page)).toBe(false);
		});

		test('tells an editor that the call may not run yet', async () => {
			const { page } = await review(plan([close('T1')]));
			await page.getByText('Edit the arguments').tap();
			await page.getByLabel('Arguments as JSON').fill('{"id": "T7"}');
			await button(page, 'Accept').tap();
			expect(await page.getByRole('status').textContent()).toContain('may need new approvals');
		});

		test('offers the rest of the run for the read-only tool alone', async () => {
			const get = (id) => ['get_ticket', { id }];
			const { page, flow, answers } = await review(plan([get('T1'), close('T1')], [get('T2')]));
			expect(await page.getByRole('checkbox').count()).toBe(1);
			await page.getByLabel('for the rest of this run').check();
			await button(page, 'Accept all').tap();
			const [{ toolCalls }] = await answers();
			expect(toolCalls[2]).toMatchObject({ approver: OPS, outcome: 'success' });
			expect(flow.inbox.mails).toHaveLength(1);
		});

		test('has no editor when Allow Edits is off', async () => {
			const wait = { timeout: 600, options: { allowEdits: false } };
			const { page, answers } = await review(plan([close('T1'), close('T2')]), { wait });
			expect(await page.locator('summary').allTextContents()).toEqual(
				Array(2).fill('Give a reason'),
			);
			expect(await page.getByLabel('Arguments as JSON').count()).toBe(0);
			await button(page, 'Accept all').tap();
			expect(await answers()).toMatchObject([{ output: 'Results: closed T1 | closed T2' }]);
		});

		test.each(['during', 'after'])(
			"waits out somebody else's call that outlasts its timeout, for a click %s it",
			async (when) => {
				const { promise: result, resolve } = Promise.withResolvers();
				const server = await mcpServer({
					tools: [...tickets(), { name: 'slow', run: () => result }],
				});
				const toEmail = `={{ $json.tool === "slow" ? "${OPS}" : "${LEAD}" }}`;
				const flow = await agentFlow({ server, wait: { toEmail, timeout: 15 } });
				const id = await flow.start(plan([['slow']]), plan([close('T1')]));
				const page = await pageOf(flow, LEAD);
				await decide(flow.inbox.mails.find(({ to }) => to === OPS).link);
				await until('the call', () => server.calls.length > 0);
				if (when === 'during') await button(page, 'Accept').tap();
				await sleep(16_000);
				await page.getByRole('timer').getByText('Waiting for other calls').waitFor();
				resolve('done');
				if (when === 'after') {
					await page.getByText(/^[1-9]\d* s left/).waitFor();
					await button(page, 'Accept').tap();
				}
				await heading(page, 'Accepted');
				expect((await flow.answers(id))[1]).toMatchObject({ output: 'Results: closed T1' });
			},
		);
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
