import { callsAt, decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { fakeInternet } from '../support/internet';
import { agentFlow, n8n, useN8n, withEnv } from '../support/n8n';
import { startPortal } from '../support/portal';
import { mcpServer, tickets } from '../support/servers';
import { buttonsOf, SIGNING_SECRET, SLACK_TOKEN, startSlack, wordsOf } from '../support/slack';
import { close, ran } from '../support/tickets';

const OPS = 'U0OPS00001';
const LEAD = 'U0LEAD0001';

let slack, portal;
useN8n(async () => {
	slack = await startSlack();
	return withEnv(
		(await fakeInternet({ 'slack.com': slack.port, 'hooks.slack.com': slack.port })).env,
	);
});

const slackPortal = async (signatureSecret) =>
	startPortal({
		parameters: { slackButtons: true },
		credentials: await n8n.credential('slackApi', { accessToken: SLACK_TOKEN, signatureSecret }),
	});
beforeAll(async () => (portal = await slackPortal(SIGNING_SECRET)));

const slackFlow = async (slackRecipients, { wait, accessToken = SLACK_TOKEN, ...rest } = {}) =>
	agentFlow({
		wait: { channel: 'slack', slackRecipients, ...wait },
		waitNode: { credentials: await n8n.credential('slackApi', { accessToken }) },
		...rest,
	});

describe('a message', () => {
	test.concurrent.each(['ops@example.com', 'Ops <ops@example.com>'])(
		'a channel and people, one as %s, each get a link, and every message is updated with the decision',
		async (person) => {
			const flow = await slackFlow(`Approvals, ${person}, U0LEAD0001, #nowhere`);
			const id = await flow.start(plan([close('T1')]));
			const posts = await slack.postsFor(id, 3);
			expect(new Set(posts.map(({ link }) => link)).size).toBe(3);
			const post = posts.find(({ channel }) => channel === '#approvals');
			expect(post).toMatchObject({
				unfurl_links: false,
				unfurl_media: false,
				needsRequestUrl: false,
			});
			expect(JSON.stringify(post.blocks)).toMatch(
				/Expires in 60 seconds.*close_ticket on Helpdesk \(Destructive\).*T1/,
			);

			await decide(post.link);
			expect(await flow.answers(id)).toMatchObject([
				{
					toolCalls: [{ approver: '#approvals', outcome: 'success' }],
					warnings: [expect.stringContaining('#nowhere')],
				},
			]);
			for (const each of posts) {
				const update = await slack.updated(each, /^Accepted.*by #approvals.*It ran and succeeded/s);
				expect(JSON.stringify(update)).not.toContain('webhook-waiting');
			}
		},
	);

	test.concurrent(
		"100 long and hostile calls stay text, within Slack's limits, after a rate limit",
		async () => {
			const hostile = `<!channel> <@U1> <https://evil.example|x> *bold* ${'long '.repeat(1_000)}`;
			const flow = await slackFlow('#busy', {
				server: await mcpServer({ tools: [{ name: 'post', description: hostile }] }),
			});
			const id = await flow.start(
				plan(Array.from({ length: 100 }, (_, n) => ['post', { text: hostile, n }])),
			);
			const [post] = await slack.postsFor(id);
			expect(post.text).toBe('Approve 100 tool calls?');
			expect(JSON.stringify(post.blocks)).toMatch(/^(?!.*mrkdwn).*<!channel>.*9\d more calls/);
		},
	);

	test.concurrent.each([
		['#nowhere', SLACK_TOKEN, /Nobody could be asked.*channel_not_found.*invite the app/],
		['#approvals', 'wrong', /invalid_auth.*access token/],
	])('if nobody can be told (%s), nothing runs', async (recipients, token, message) => {
		const flow = await slackFlow(recipients, { accessToken: token });
		expect((await flow.run(plan([close('T1')]))).error).toMatch(message);
		expect(ran(flow)).toEqual([]);
	});

	test.concurrent(
		'is followed in its thread, and updated only when it has something new to say',
		async () => {
			const flow = await slackFlow('#approvals');
			const id = await flow.start(plan([close('T1')], [close('T2')], [close('T3')]));
			for (const count of [1, 2, 3])
				await decide(
					(await slack.postsFor(id, count)).at(-1).link,
					count === 2 ? 'reject' : 'accept',
				);
			const [first, second, third] = slack.postsOf(id);
			expect(first.thread_ts).toBeUndefined();
			for (const post of [second, third])
				expect(post).toMatchObject({ thread_ts: first.ts, reply_broadcast: true });
			expect(wordsOf(second)).toMatch(/earlier calls.*It ran and succeeded.*T2/s);
			expect(wordsOf(third)).toMatch(/earlier calls.*Rejected by #approvals.*T3/s);
			await slack.updated(third, /It ran and succeeded/);
			expect(slack.updatesOf(first).map(wordsOf)).toEqual([
				expect.stringMatching(/Accepted, and running/),
				expect.stringMatching(/It ran and succeeded/),
			]);
			expect(slack.updatesOf(second)).toHaveLength(1);
		},
	);

	test.concurrent('says that it expired, and so does its reminder', async () => {
		const flow = await slackFlow('#approvals', {
			wait: { timeout: 8, options: { remindAfter: 1 } },
		});
		const id = await flow.start(plan([close('T1')]));
		for (const post of await slack.postsFor(id, 2))
			await slack.updated(post, /^Expired.*It did not run/s);
	});

	test.concurrent('gives the outcome of its call even if the workflow then fails', async () => {
		const script = (conversation, response) =>
			conversation.turn
				? sendJson(response, 400, { error: { message: 'Unwell' } })
				: followPlan(conversation);
		const flow = await slackFlow('#approvals', { script });
		const [post] = await slack.postsFor(await flow.start(plan([close('T1')])));
		await decide(post.link);
		await slack.updated(post, /It ran and succeeded/);
	});
});

describe('buttons', () => {
	const buttonFlow = (recipients, options, rest) =>
		slackFlow(recipients, {
			wait: { timeout: 600, options: { portalUrl: portal.url, ...options } },
			...rest,
		});

	async function asked(recipients, options, call = close('T1')) {
		const flow = await buttonFlow(recipients, options);
		const id = await flow.start(plan([call]));
		const [post] = await slack.postsFor(id);
		return { flow, id, post, row: async () => (await flow.answers(id))[0].toolCalls[0] };
	}

	async function press(post, label, member) {
		const click = slack.clickOn(portal.url, post, label, member);
		expect((await click.send()).status).toBe(200);
		return click;
	}

	test.concurrent(
		'only a fresh click on Accept or Reject that Slack has signed decides, and only once',
		async () => {
			const { flow, post, row } = await asked('#approvals');
			for (const [signing, reason] of [
				[{ secret: 'another' }, /signature is wrong/],
				[{ secret: '' }, /signature is wrong/],
				[{ ageSeconds: 330 }, /5 minutes old/],
			]) {
				const response = await slack.clickOn(portal.url, post, 'Reject', OPS, signing).send();
				expect([response.status, (await response.json()).reason]).toEqual([
					401,
					expect.stringMatching(reason),
				]);
			}
			const onLink = await press(post, 'Open', OPS);
			const click = await press(post, 'Accept', LEAD);
			expect(await row()).toMatchObject({ approver: LEAD, verified: true, outcome: 'success' });
			expect(buttonsOf(await slack.updated(post, /by @U0LEAD0001. It ran and succeeded/))).toEqual(
				[],
			);
			expect([click.wasAnswered(), onLink.wasAnswered()]).toEqual([false, false]);

			await click.send();
			const reply = await click.reply();
			expect(reply).toMatchObject({ response_type: 'ephemeral', replace_original: false });
			expect(wordsOf(reply)).toMatch(/did not count.*already decided/);
			expect(ran(flow)).toEqual(['T1']);
		},
	);

	test.concurrent('two approvals take two members, however often one of them clicks', async () => {
		const { flow, post, row } = await asked('#approvals', { approvalsRequired: 2 });
		await press(post, 'Accept', OPS);
		const update = await slack.updated(post, /Accepted so far by @U0OPS00001/);
		expect(wordsOf(await (await press(post, 'Accept', OPS)).reply())).toMatch(/already voted/);
		expect((await decide(post.link)).status).toBe(403);
		expect(ran(flow)).toEqual([]);
		await press(update, 'Accept', LEAD);
		expect(await row()).toMatchObject({ approver: `${OPS}, ${LEAD}`, verified: true });
	});

	test.concurrent('an excluded member is told so, and another rejects', async () => {
		const { flow, post, row } = await asked('#approvals', { excludeApprovers: 'ops@example.com' });
		expect(wordsOf(await (await press(post, 'Accept', OPS)).reply())).toMatch(/may not decide/);
		await press(post, 'Reject', LEAD);
		expect(await row()).toMatchObject({ status: 'rejected', approver: LEAD, verified: true });
		expect(ran(flow)).toEqual([]);
	});

	test.concurrent('a channel is not asked if Slack does not know who is excluded', async () => {
		const flow = await buttonFlow('#approvals', { excludeApprovers: 'alias@example.com' });
		const [answer] = await flow.answers(await flow.start(plan([close('T1')])));
		expect(answer.warnings.join()).toMatch(/no approver may decide it.*Slack finds/);
		expect(ran(flow)).toEqual([]);
	});

	test.concurrent('with sign-in, a member ID gets buttons and never a link', async () => {
		const { url } = await startPortal({
			parameters: { slackButtons: true, signIn: true },
			credentials: {
				...(await n8n.credential('slackApi', {
					accessToken: SLACK_TOKEN,
					signatureSecret: SIGNING_SECRET,
				})),
				...(await n8n.credential('mcpInsightOidcApi', {
					issuerUrl: 'http://localhost:1',
					clientId: 'id',
					clientSecret: 'secret',
				})),
			},
		});
		const { post, row } = await asked(OPS, { portalUrl: url });
		expect(buttonsOf(post).map(({ text }) => text.text)).toEqual(['Accept', 'Reject']);
		await slack.clickOn(url, post, 'Accept', OPS).send();
		expect(await row()).toMatchObject({ verified: true, outcome: 'success' });
		const flow = await buttonFlow(OPS, { portalUrl: url });
		expect((await flow.run(plan([close('T'.repeat(4_000))]))).error).toMatch(
			/no address to sign in/,
		);
	});

	test.concurrent('a direct message is decided only by the person it was sent to', async () => {
		const { post, row } = await asked('ops@example.com');
		expect(wordsOf(await (await press(post, 'Reject', LEAD)).reply())).toMatch(/somebody else/);
		await press(post, 'Accept', OPS);
		expect(await row()).toMatchObject({
			status: 'accepted',
			approver: 'ops@example.com',
			verified: true,
		});
	});

	test.concurrent(
		"a click is answered at once, and counts, while somebody else's call runs",
		async () => {
			const { promise, resolve } = Promise.withResolvers();
			const server = await mcpServer({
				tools: [...tickets(), { name: 'slow', run: () => promise }],
			});
			const flow = await buttonFlow(
				`={{ $json.tool === 'slow' ? '${LEAD}' : '${OPS}' }}`,
				{},
				{ server },
			);
			const id = await flow.start(plan([['slow']]), plan([close('T1')]));
			const posts = await slack.postsFor(id, 2);
			const postTo = (member) => posts.find(({ channel }) => channel === member);
			await press(postTo(LEAD), 'Accept', LEAD);
			await until('the slow call', () => server.calls.length > 0);
			await press(postTo(OPS), 'Accept', OPS);
			setTimeout(resolve, 1_500, 'done');
			expect(await flow.answers(id)).toMatchObject([
				{ output: 'Results: done' },
				{ output: 'Results: closed T1' },
			]);
		},
	);

	const longCall = close('T'.repeat(4_000));

	test.concurrent('a call that cannot be shown whole gets only a link', async () => {
		const { post, row } = await asked('#approvals', {}, longCall);
		expect(buttonsOf(post)).toEqual([]);
		expect(await callsAt(post.link)).toHaveLength(1);
		await decide(post.link);
		expect(await row()).toMatchObject({ approver: '#approvals', verified: false });
	});

	test.concurrent.each([
		[{ excludeApprovers: OPS }, /too long for a Slack message with buttons.*Exclude Approvers/],
		[{ approvalsRequired: 2 }, /too long for a Slack message with buttons.*Approvals Required/],
	])('such a call cannot be asked of a channel with %j', async (options, message) => {
		const flow = await buttonFlow('#approvals', options);
		expect((await flow.run(plan([longCall]))).error).toMatch(message);
		expect(ran(flow)).toEqual([]);
	});

	test.concurrent('a blank Signature Secret is reported, and signs nothing', async () => {
		const [{ url }, { post }] = await Promise.all([slackPortal(' '), asked('#approvals')]);
		const flow = await buttonFlow('#approvals', { portalUrl: url });
		const id = await flow.start(plan([close('T1')]));
		expect((await n8n.finished(id)).error).toMatch(/no Signature Secret.*Signing Secret/);
		expect(slack.postsOf(id)).toEqual([]);
		const response = await slack.clickOn(url, post, 'Accept', OPS, { secret: '' }).send();
		expect([response.status, (await response.json()).reason]).toEqual([
			401,
			expect.stringContaining('no Signature Secret'),
		]);
	});
});
