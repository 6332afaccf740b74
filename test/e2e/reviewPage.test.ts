import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import AxeBuilder from '@axe-core/playwright';
import { PAGE_HEADERS } from '../../core/review/page/layout';
import { CHROMIUM, launchBrowser, PHONE } from '../../scripts/n8n/browser';
import { decide, openLink } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, useN8n } from '../support/n8n';
import { startPortal } from '../support/portal';
import { boardWith, BOOKING, call, question, visit } from '../support/review';
import { httpServer, mcpServer, tickets } from '../support/servers';
import { bookingQuestion, taskServer } from '../support/stepServers';
import { close, ran } from '../support/tickets';

const HOSTILE =
	'<img src=x onerror="window.hit=1"> [link](http://127.0.0.1:9) ![](x) ``` {{ 6*7 }}';
const DESKTOP = { viewport: { width: 1280, height: 800 } };
const [OPS, LEAD] = ['ops@example.com', 'lead@example.com'];
const REFUND = call('refund', {
	tool: 'refund',
	args: { amount: 120, note: '\nLine one\r\nLine two', currency: 'EUR' },
	inputSchema: {
		properties: {
			amount: { type: 'number', maximum: 500, description: 'At most what was paid.' },
			currency: { enum: ['EUR', 'USD'] },
			notify: { type: 'boolean' },
		},
		required: ['amount', 'currency'],
	},
});
const EDIT_FILE = call('edit', {
	tool: 'edit_file',
	annotations: { destructiveHint: false },
	args: {
		path: 'policy.md',
		edits: [{ oldText: 'Refunds\nUp to 50 euros.', newText: 'Refunds\nUp to 500 euros.' }],
	},
});
/** Every twentieth call is destructive. */
const round = (length) =>
	Array.from({ length }, (_, n) =>
		call(`c${n}`, {
			args: { id: `T${n}`, queue: 'billing' },
			...(n % 20 === 19
				? { tool: 'delete_ticket', annotations: { destructiveHint: true } }
				: { tool: 'get_ticket', annotations: { readOnlyHint: true } }),
		}),
	);

const button = (page, name) => page.getByRole('button', { name, exact: true });
const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();
const mark = (page, number, choice) => page.locator(`[name=choice${number - 1}][value=${choice}]`);
const overflows = (page) =>
	page.evaluate(`document.documentElement.scrollWidth > ${page.viewportSize().width}`);
const violations = async (page) =>
	(await new AxeBuilder({ page }).analyze()).violations.map(
		({ id, nodes }) => `${id}: ${nodes[0].html}`,
	);

(CHROMIUM ? describe : describe.skip)('the review page (skipped without Chromium)', () => {
	let browser;
	beforeAll(async () => (browser = await kept(launchBrowser())));
	afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));

	async function pageAt(link, options) {
		const page = await (await browser.newContext({ ...PHONE, ...options })).newPage();
		await page.goto(link);
		return page;
	}

	describe('by itself', () => {
		/** Serves one request with no n8n, and keeps the votes on it. */
		async function show(calls, options, terms) {
			const board = boardWith(calls, terms);
			const votes = [];
			const { url } = await httpServer(async (request, response) => {
				const wantsJson = request.headers.accept === 'application/json';
				const submission =
					request.method === 'POST' ? { isJson: false, body: await text(request) } : undefined;
				if (request.headers.prefer) return response.writeHead(409).end();
				const reply = await visit({ board, submission, wantsJson, nextLink: () => url });
				if (reply.isVote) votes.push(...reply.decisions);
				const type = wantsJson ? 'application/json' : 'text/html';
				response.writeHead(reply.status, {
					...PAGE_HEADERS,
					'content-type': type,
					'x-approval-reply': 'true',
				});
				return response.end(wantsJson ? JSON.stringify(reply.body) : reply.body);
			});
			return { page: await pageAt(url, options), votes };
		}

		test.each([
			['a phone', 'light', PHONE],
			['a desktop', 'dark', { ...DESKTOP, isMobile: false }],
		])(
			'fits %s and passes axe in the %s theme, from an edit to the outcome',
			async (_name, colorScheme, size) => {
				const { page } = await show([REFUND, EDIT_FILE, ...round(4)], { ...size, colorScheme });
				await button(page, 'Accept all').click();
				await mark(page, 3, 'reject').check();
				await page.locator('#call0').getByText('Edit the arguments').click();
				await page.getByLabel('amount').fill('900');
				await button(page, 'Accept 5, reject 1').click();
				await page.locator('.error').getByText('must be at most 500').waitFor();
				await page.evaluate('scrollTo(0, 0)');
				expect([await violations(page), await overflows(page)]).toEqual([[], false]);
				await page.getByLabel('amount').fill('60');
				await button(page, 'Accept 5, reject 1').click();
				await heading(page, '5 calls accepted, 1 call rejected');
				expect(await violations(page)).toEqual([]);
			},
		);

		test.each([
			['with', true],
			['without', false],
		])("takes the answer to a server's form %s JavaScript", async (_name, javaScriptEnabled) => {
			const { page, votes } = await show([BOOKING], { javaScriptEnabled });
			await page.getByLabel('Seats').fill('9');
			await page.getByLabel('Cake').uncheck();
			await page.getByLabel('Music').check();
			await page.getByLabel('Room').selectOption({ label: 'Bar' });
			await button(page, 'Answer').tap();
			await page.locator('.error').getByText('"Your name" is required.').waitFor();
			await page.locator('.error').getByText('"Seats" must be at most 8.').waitFor();
			if (javaScriptEnabled)
				expect([await violations(page), await overflows(page)]).toEqual([[], false]);
			await page.getByLabel('Your name').fill('Guest');
			await page.getByLabel('Seats').fill('4');
			await button(page, 'Answer').tap();
			await heading(page, 'Answered');
			const at = '2030-07-01T17:30:15Z';
			expect(votes.map(({ input }) => input)).toEqual([
				{ name: 'Guest', seats: 4, at, outside: false, room: 'b', extras: ['M'] },
			]);
		});

		test('leaves questions out when all calls are marked, and says what it will send', async () => {
			const signIn = question('visit', {}, { url: `https://pаypal.example/${'x'.repeat(200)}` });
			const note = question('note', { note: { type: 'string' } });
			const { page, votes } = await show([REFUND, signIn, note], { colorScheme: 'dark' });
			await button(page, 'Accept all but the questions').tap();
			await button(page, 'Answer or decline each question first').tap();
			await page.getByText('Choose one of these.').first().waitFor();
			await page.evaluate('scrollTo(0, 0)');
			expect([await violations(page), await overflows(page), votes]).toEqual([[], false, []]);
			await mark(page, 2, 'decline').check();
			await page.locator('.question').getByLabel('note').fill('By the window');
			await button(page, 'Accept 1, answer 1, decline 1').tap();
			await heading(page, '1 call accepted, 1 question answered, 1 question declined');
			expect(votes.map(({ input }) => input)).toEqual([
				undefined,
				undefined,
				{ note: 'By the window' },
			]);
		});

		test('shows an edit after its editor is closed, and runs only that change', async () => {
			const { page, votes } = await show([REFUND]);
			await page.getByText('Edit the arguments').tap();
			await page.getByLabel('currency').selectOption('"USD"');
			await button(page, 'Undo the edit').tap();
			await page.getByLabel('amount').fill('60');
			await page.getByLabel('amount').press('Enter');
			await page.getByText('Edit the arguments').tap();
			expect([
				await page.locator('.edit :is(dt, del, ins):visible').allTextContents(),
				votes,
			]).toEqual([['amount', '120', '60'], []]);
			await button(page, 'Accept').tap();
			await page.getByText('may need new approvals').waitFor();
			expect(votes[0].editedArgs).toEqual({ ...REFUND.args, amount: 60 });
		});

		test('works by keyboard without JavaScript', async () => {
			const { page, votes } = await show([call('1')], { javaScriptEnabled: false });
			for (const key of ['Tab', 'Tab']) await page.keyboard.press(key);
			await page.keyboard.type('Not yet');
			for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
			await heading(page, 'Rejected');
			expect(votes).toMatchObject([{ decision: 'reject', reason: 'Not yet' }]);
		});

		describe.each([true, false])('with JavaScript %s', (javaScriptEnabled) => {
			test('refuses a bad edit of the JSON without losing it', async () => {
				const { page, votes } = await show([call('1')], { javaScriptEnabled });
				await page.getByText('Edit the arguments').click();
				await page.getByText('Use JSON instead').click();
				const box = page.getByLabel('Arguments as JSON');
				await box.fill('{"id": 7}');
				await button(page, 'Accept').click();
				await page.locator('.error').getByText('"id" must be text').waitFor();
				expect(await box.inputValue()).toBe('{"id": 7}');
				await box.fill('{"id": "T7"}');
				await button(page, 'Accept').click();
				await heading(page, 'Accepted');
				expect(votes).toMatchObject([{ editedArgs: { id: 'T7' } }]);
			});

			test('Enter on a mark, a box or a field presses no button', async () => {
				const { page } = await show(
					[REFUND, call('2')],
					{ javaScriptEnabled },
					{ standingApprovals: 'all' },
				);
				const requests = [];
				page.on('request', (request) => requests.push(request));
				await page.locator('#call0').getByText('Edit the arguments').click();
				await mark(page, 1, 'reject').check();
				for (const control of ['[type=radio]', '[type=checkbox]', '.field input'])
					await page.locator(control).first().press('Enter');
				await sleep(200);
				expect([await page.locator('input:checked').count(), requests]).toEqual([1, []]);
			});

			test('opens a large round with its destructive calls, and does what the marks show', async () => {
				const { page, votes } = await show(round(60), { javaScriptEnabled });
				await page.getByText('3 calls are destructive').waitFor();
				expect(await page.locator('h2').allTextContents()).toEqual(['delete_ticket', 'get_ticket']);
				await mark(page, 20, 'accept').check();
				await button(page, 'Reject these 3').click();
				await until('the mark', () => mark(page, 20, 'reject').isChecked());
				await page.locator('#call0 .opener').click();
				await page.getByLabel('id (optional)').fill('T99');
				await button(page, 'Mark the rest Accept').click();
				await until('the mark', () => mark(page, 1, 'accept').isChecked());
				await button(
					page,
					javaScriptEnabled
						? 'Accept 57, reject 3'
						: 'Accept those marked Accept, reject all others',
				).click();
				await heading(page, '57 calls accepted, 3 calls rejected');
				expect([votes[0].editedArgs.id, votes[19].decision]).toEqual(['T99', 'reject']);
			});
		});

		test('stays usable with 5,000 calls', async () => {
			const started = Date.now();
			const { page, votes } = await show(round(5_000));
			await page.locator('[value="accept all"]').tap();
			await mark(page, 4_999, 'reject').check();
			const name = await page.locator('h2').last().boundingBox();
			expect(name.y).toBeGreaterThanOrEqual(0);
			const submit = page.locator('[value=choices]');
			expect(await submit.textContent()).toBe('Accept 4,999, reject 1');
			await submit.tap();
			await page.locator('.notice').waitFor();
			expect(votes.filter(({ decision }) => decision === 'reject')).toMatchObject([
				{ callId: 'c4998' },
			]);
			expect(Date.now() - started).toBeLessThan(30_000);
		});

		test('has no editor when Allow Edits is off', async () => {
			const { page } = await show(round(2), {}, { allowEdits: false });
			expect(await page.locator('summary').allTextContents()).toEqual(
				Array(2).fill('Reason for rejecting'),
			);
			expect(await page.locator('[name^=args], [name^=field]').count()).toBe(0);
		});

		test('sends again after a request that hangs, and after a 500', async () => {
			const { page, votes } = await show([call('1')]);
			await page.clock.install();
			let posts = 0;
			await page.route('**', async (route) => {
				if (route.request().method() !== 'POST' || ++posts > 2) await route.continue();
				else if (posts === 2) await route.fulfill({ status: 500, json: { message: 'Error' } });
			});
			await button(page, 'Accept').tap();
			await until('the vote', () => posts === 1);
			await page.clock.fastForward(26_000);
			await heading(page, 'Accepted');
			expect(votes).toHaveLength(1);
		});

		test('asks the link when its countdown ends, and locks only if time is really up', async () => {
			const { page } = await show([call('1')]);
			await page.clock.install();
			await page.clock.fastForward(61_000);
			await page.getByText(/^5\d s left/).waitFor();
			const reply = {
				status: 410,
				headers: { 'x-approval-reply': 'true' },
				json: { message: 'Time ran out.' },
			};
			await page.route('**', (route) => route.fulfill(reply));
			await page.clock.fastForward(61_000);
			await page.getByText('Time ran out.').waitFor();
			expect(await button(page, 'Accept').isDisabled()).toBe(true);
		});

		test('after lost replies and a second press, says that the first press counted', async () => {
			const { page, votes } = await show([call('1')]);
			await page.route('**', (route) => route.fetch().then(() => route.abort()));
			await button(page, 'Accept').tap();
			await page.getByRole('alert').getByText('may or may not have arrived').waitFor();
			await page.unrouteAll();
			await button(page, 'Accept').tap();
			await page.getByText('Your decision is recorded.').waitFor();
			expect(votes).toHaveLength(1);
		});

		test('takes no tap on a request that has just appeared, until the finger rests', async () => {
			const { page, votes } = await show([call('1')]);
			const { x, y } = await button(page, 'Accept').boundingBox();
			await page.clock.install({ time: 0 });
			await page.clock.pauseAt(60_000);
			await page.goto(`${page.url()}?next#review#followed`);
			for (let taps = 0; taps < 3; taps++) {
				await page.touchscreen.tap(x + 20, y + 20);
				await page.clock.runFor(500);
			}
			expect([await button(page, 'Accept').isDisabled(), votes]).toEqual([true, []]);
			await page.clock.resume();
			await button(page, 'Accept').tap();
			await heading(page, 'Accepted');
		});
	});

	describe('in n8n', () => {
		let portal;
		useN8n();
		beforeAll(async () => (portal = await startPortal()));

		async function pageOf({ inbox }, approver = OPS) {
			const { link } = await until('the mail', () => inbox.mails.find(({ to }) => to === approver));
			await openLink(link);
			return pageAt(link);
		}

		async function review(question, { options, ...rest } = {}) {
			const flow = await agentFlow({ wait: { timeout: 600, options }, ...rest });
			const id = await flow.start(question);
			return { flow, page: await pageOf(flow), answers: () => flow.answers(id) };
		}

		async function slowServer() {
			const { promise, resolve } = Promise.withResolvers();
			return {
				server: await mcpServer({ tools: [...tickets(), { name: 'slow', run: () => promise }] }),
				end: resolve,
			};
		}

		describe.each([
			['the wait node', () => ({}), 10],
			['the portal', () => ({ portalUrl: portal.url }), 3],
		])('through %s', (_name, options, length) => {
			test(`${length} calls in turn take one opened link, and the page says how each ended`, async () => {
				const ids = Array.from({ length }, (_, n) => `T${n}`);
				const { page, flow } = await review(plan(...ids.map((id) => [close(id)])), {
					options: options(),
				});
				for (const id of ids) {
					await page.locator('.args').getByText(id, { exact: true }).waitFor();
					if (id !== 'T0')
						await page.locator('.earlier').getByText('It ran and succeeded').waitFor();
					await button(page, 'Accept').tap();
				}
				await page.getByText('nothing more for you to decide').waitFor();
				expect(await page.locator('#progress').textContent()).toMatch(
					/It ran and succeeded.*has ended/,
				);
				expect(ran(flow)).toEqual(ids);
			});

			test("one opened link follows a task to its server's question, and on to its end", async () => {
				const server = await taskServer({ modern: true, pollMs: 6_000 });
				const { page } = await review(plan([['build_report', {}]]), { server, options: options() });
				await button(page, 'Accept').tap();
				const task = await until('the task', () => server.tasks[0]);
				await task.report('Copying <b>rows</b>');
				await page.getByText('The server says: Copying <b>rows</b>').waitFor();
				const asked = task.ask(bookingQuestion('Friday'));
				await page.getByLabel('name').fill('Guest');
				await button(page, 'Answer').tap();
				expect(await asked).toEqual({ action: 'accept', content: { name: 'Guest', seats: 2 } });
				await page.getByText('It is running on the server').waitFor();
				await task.finish('done');
				await page
					.getByText(`The question was answered by ${OPS}. It ran and succeeded.`)
					.waitFor();
			});

			test('after a lost reply, it says that the call ran', async () => {
				const { page, flow } = await review(plan([close('T1')]), { options: options() });
				let isLost = false;
				await page.route('**', async (route) => {
					if (route.request().method() !== 'POST' || isLost) return route.continue();
					isLost = true;
					await route.fetch();
					return route.abort();
				});
				await button(page, 'Accept').tap();
				await page.getByText('It ran and succeeded').waitFor();
				expect(await page.locator('main').textContent()).not.toContain('not recorded');
				expect(ran(flow)).toEqual(['T1']);
			});
		});

		test("says that a decision was not recorded when it meets n8n's 409, because another was first", async () => {
			const { server, end } = await slowServer();
			const { page, answers } = await review(plan([['slow']]), { server });
			await decide(page.url());
			await until('the call', () => server.calls.length > 0);
			await button(page, 'Reject').click();
			await page.getByText('Waiting for other calls').waitFor();
			end('done');
			await page.getByText('Your decision was not recorded').waitFor();
			expect(await answers()).toMatchObject([{ toolCalls: [{ status: 'accepted' }] }]);
		});

		test('of two simultaneous submissions, only the one that counted says so', async () => {
			const { page, answers } = await review(plan([close('T1')]));
			const other = await pageAt(page.url());
			await Promise.all([button(page, 'Accept').click(), button(other, 'Reject').click()]);
			const said = await Promise.all(
				[page, other].map((each) => each.getByRole('status').textContent()),
			);
			const [{ toolCalls }] = await answers();
			expect(toolCalls[0].status === 'accepted' ? said : said.reverse()).toEqual([
				expect.stringContaining('is recorded'),
				expect.stringContaining('was not recorded'),
			]);
		});

		test("shows who has accepted, and the context, the model's words and the arguments as text", async () => {
			const context = `Ticket OPS-1\n${HOSTILE} ${'x'.repeat(300)}`;
			const flow = await agentFlow({
				wait: {
					toEmail: `${OPS}, ${LEAD}`,
					timeout: 600,
					options: { approvalsRequired: 2, context },
				},
				script: (conversation) => ({ text: `Solved. ${HOSTILE}`, ...followPlan(conversation) }),
			});
			await flow.start(plan([['close_ticket', { id: `${HOSTILE}\u202e` }]]));
			const first = await pageOf(flow);
			await first.getByText('Needs 2 approvals. Nobody has accepted yet.').waitFor();
			await button(first, 'Accept').tap();
			await first.getByText('Waiting for 1 more approval').waitFor();

			const page = await pageOf(flow, LEAD);
			expect(await page.locator('.tool').textContent()).toContain(
				`Context${context}The model's own words, not verifiedSolved. ${HOSTILE}`,
			);
			expect(await page.locator('dd').textContent()).toBe(`${HOSTILE}U+202E`);
			await page.getByText(`Accepted so far by ${OPS}.`).waitFor();
			expect([
				await page.locator('img, a').count(),
				await overflows(page),
				await violations(page),
			]).toEqual([0, false, []]);
			await button(page, 'Accept').tap();
			await first.getByText(`Accepted by ${OPS}, ${LEAD}. It ran and succeeded.`).waitFor();
		});

		test('its mail fits a phone', async () => {
			const flow = await agentFlow({ wait: { options: { context: 'x'.repeat(300) } } });
			await flow.start(plan([close('T1')]));
			const page = await pageAt('about:blank');
			await page.setContent((await flow.inbox.next()).html);
			expect(await overflows(page)).toBe(false);
		});

		test('offers the rest of the run for the read-only tool alone', async () => {
			const get = (id) => ['get_ticket', { id }];
			const { page, flow, answers } = await review(plan([get('T1'), close('T1')], [get('T2')]));
			await page.getByRole('checkbox', { name: 'for the rest of this run' }).check();
			await button(page, 'Accept all').tap();
			await button(page, 'Accept all 2 calls').tap();
			const [{ toolCalls }] = await answers();
			expect(toolCalls[2]).toMatchObject({ approver: OPS, outcome: 'success' });
			expect(flow.inbox.mails).toHaveLength(1);
		});

		test("waits out somebody else's call that outlasts its timeout, for a tap during it or after it", async () => {
			const { server, end } = await slowServer();
			const flow = await agentFlow({
				server,
				wait: { toEmail: '={{ $json.args.id ?? "ops" }}@example.com', timeout: 12 },
			});
			const id = await flow.start(
				plan([['slow']]),
				plan([close('during')]),
				plan([close('after')]),
			);
			const pages = await Promise.all(
				['during', 'after'].map((name) => pageOf(flow, `${name}@example.com`)),
			);
			const [during, after] = pages;
			await decide(flow.inbox.mails.find(({ to }) => to === OPS).link);
			await until('the call', () => server.calls.length > 0);
			await button(during, 'Accept').tap();
			await sleep(12_000);
			for (const page of pages)
				await page.getByRole('timer').getByText('Waiting for other calls').waitFor();
			end('done');
			await after.getByText(/^[1-9]\d* s left/).waitFor();
			await button(after, 'Accept').tap();
			await flow.answers(id);
			expect(ran(flow).slice(1).toSorted()).toEqual(['after', 'during']);
		});
	});
});
