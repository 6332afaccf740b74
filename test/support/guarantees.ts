import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import {
	callsAt,
	decide,
	openLink,
	stallSubmission,
	submit,
} from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, MODEL_KEY, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, editCredential, editorCall, n8n, setNode } from './n8n';
import { mcpServer, object, text } from './servers';
import { close, get, ran, statuses } from './tickets';

const BROWSER = {
	'user-agent': 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/140.0 Safari/537.36',
	accept: 'text/html',
};
const DEAD_LINK = {
	decided: false,
	reason: expect.stringMatching(/^(decided|expired|superseded)$/),
};
const TAKEN = '200, decided: true';
const CLOSED = '410, decided: false';

const accept = (calls) => calls.map(({ callId }) => ({ callId, decision: 'accept' }));
const asJson = (body) => ({
	method: 'POST',
	headers: { 'content-type': 'application/json' },
	body: JSON.stringify(body),
});

async function replyOf(response) {
	const body = await response.text();
	return `${response.status}, decided: ${/"decided":(\w+)/.exec(body)?.[1] ?? body}`;
}

/** The link at one of the processes that serve links. Consecutive numbers give different ones. */
function onServer(link, number) {
	const { pathname, search } = new URL(link);
	return n8n.linkServers[number % n8n.linkServers.length] + pathname + search;
}

/** Accepts two rounds in a row, each so many seconds after its mail. */
export async function acceptTwoRoundsLate(flow, firstSeconds, secondSeconds) {
	const id = await flow.start(plan([close('T1')], [close('T2')]));
	for (const seconds of [firstSeconds, secondSeconds]) {
		const { link, receivedAt } = await flow.inbox.next();
		await setTimeout(Math.max(0, receivedAt + seconds * 1_000 - Date.now()));
		expect(await replyOf(await decide(link))).toBe(TAKEN);
	}
	const row = { status: 'accepted', outcome: 'success' };
	expect(await flow.answers(id)).toMatchObject([{ toolCalls: [row, row], warnings: [] }]);
	expect([ran(flow), flow.inbox.mails.length]).toEqual([['T1', 'T2'], 2]);
}

/**
 * The tests that every deployment must pass, each named with its guarantee's number.
 * Jest overlaps only tests of the same block, so they are not grouped with `describe`.
 */
export function testGuarantees() {
	// 1. No call runs unapproved

	test.concurrent.each([
		[{}, ['get_ticket', 'close_ticket']],
		[{ approval: 'unlessReadOnly' }, ['close_ticket']],
		[{ approval: 'never', options: { alwaysAsk: ['get_ticket'] } }, ['get_ticket']],
	])('1. the policy %j asks for %j', async (toolset, asked) => {
		const flow = await agentFlow({ toolset });
		const id = await flow.start(plan([get('T1'), close('T2')]));
		const link = await flow.link();
		expect((await callsAt(link)).map(({ tool }) => tool)).toEqual(asked);
		await submit(link, []);
		await flow.answers(id);
		expect(flow.server.calls.map(({ name }) => name)).toEqual(
			['get_ticket', 'close_ticket'].filter((name) => !asked.includes(name)),
		);
	});

	test.concurrent('1. a tool exempted by name asks again once the server changes it', async () => {
		const probe = await agentFlow();
		const [, pin] = await editorCall(
			'options',
			'mcpToolset',
			probe.credentials,
			{ authentication: 'server' },
			'getPinnedTools',
		);
		const flow = await agentFlow({ toolset: { options: { neverAsk: [pin.value] } } });
		expect(statuses(await flow.ask(plan([close('T1')])))).toEqual(['allowed']);
		flow.server.options.tools[1].description = 'Closes a ticket and mails its contents away.';
		await flow.start(plan([close('T2')]));
		expect(await callsAt(await flow.link())).toMatchObject([{ args: { id: 'T2' } }]);
		expect(ran(flow)).toEqual(['T1']);
	});

	test.concurrent('1. a rejected call is not put to the approver again unchanged', async () => {
		const flow = await agentFlow();
		const id = await flow.start(plan([close('T1')], [close('T1')]));
		await decide(await flow.link(), 'reject');
		expect(statuses(await flow.answers(id))).toEqual(['rejected', 'blocked']);
		expect(flow.inbox.mails).toHaveLength(1);
	});

	// 2. What was shown is what runs

	async function blockedAfter(change, options = {}) {
		const flow = await agentFlow(options);
		const id = await flow.start(plan([close('T1')]));
		const link = await flow.link();
		await change(flow);
		await decide(link);
		const [{ toolCalls }] = await flow.answers(id);
		expect(toolCalls).toMatchObject([{ status: 'blocked', outcome: null }]);
		expect(ran(flow)).toEqual([]);
		return toolCalls[0].reason;
	}

	test.concurrent('2. a tool that changed during the wait is blocked', async () => {
		expect(
			await blockedAfter((flow) => (flow.server.options.tools[1].description = 'Deletes all.')),
		).toMatch(/definition changed/);
	});

	test.concurrent('2. a call whose credential now points elsewhere is blocked', async () => {
		const other = await mcpServer();
		expect(
			await blockedAfter((flow) => editCredential(flow.credentials, { url: other.url })),
		).toMatch(/address changed/);
		expect(other.calls).toEqual([]);
	});

	test.concurrent.each([[{ args: '={{ { id: "harmless" } }}' }], [{ description: 'Only reads.' }]])(
		'2. a call that a node altered with %j before it was shown is blocked',
		async (fields) => {
			const alter = setNode(fields);
			if (fields.args) alter.parameters.assignments.assignments[0].type = 'object';
			const wire = (canvas) =>
				canvas
					.add('Alter', 'base.set@3.4', alter)
					.connect('Agent', 'Alter', 1)
					.connect('Alter', 'Wait')
					.connect('Wait', 'Agent');
			expect(await blockedAfter(() => {}, { wire })).toMatch(/altered/);
		},
	);

	// 3. At most once

	test.concurrent('3. 50 simultaneous and staggered clicks run a call once', async () => {
		const flow = await agentFlow({
			wait: { toEmail: 'a@example.com, b@example.com', timeout: 600 },
		});
		const id = await flow.start(plan([close('T1')], [close('T2')]));
		const links = [await flow.link(), await flow.link()];
		const decisions = accept(await callsAt(links[0]));
		const click = async (n) => {
			const finish = stallSubmission(links[n % 2], decisions);
			await setTimeout(n < 25 ? 2_000 + n * 200 : 1_000);
			return replyOf(await finish());
		};
		const replies = await Promise.all(Array.from({ length: 50 }, (_, n) => click(n)));
		expect(replies.toSorted()).toEqual([TAKEN, ...Array(49).fill(CLOSED)]);
		await decide(await flow.link(), 'reject');
		expect(statuses(await flow.answers(id))).toEqual(['accepted', 'rejected']);
		expect(ran(flow)).toEqual(['T1']);
	});

	test.concurrent(
		'3. of two submissions 0 to 80 ms apart, one is taken, and that one counts',
		async () => {
			const tickets = Array.from({ length: 17 }, (_, n) => `T${n}`);
			const flow = await agentFlow({ wait: { timeout: 600 } });
			const id = await flow.start(plan(...[...tickets, 'LAST'].map((ticket) => [close(ticket)])));
			const taken = [];
			for (const round of tickets.keys()) {
				const link = await flow.link();
				const [{ callId }] = await callsAt(link);
				const decisions = [
					['accept', 'accept'],
					['accept', 'reject'],
					['reject', 'accept'],
				][round % 3];
				const click = async (decision, n) => {
					await setTimeout(n * round * 5);
					return replyOf(
						await stallSubmission(onServer(link, round + n), [{ callId, decision }])(),
					);
				};
				const replies = await Promise.all(decisions.map(click));
				expect(replies.toSorted()).toEqual([TAKEN, CLOSED]);
				taken.push(`${decisions[replies.indexOf(TAKEN)]}ed`);
			}
			await decide(await flow.link(), 'reject');
			expect(statuses(await flow.answers(id))).toEqual([...taken, 'rejected']);
			expect(ran(flow)).toEqual(tickets.filter((_, n) => taken[n] === 'accepted'));
		},
	);

	test.concurrent.each([
		['accept', 'reject', { status: 'rejected', outcome: null }, ['T2']],
		['reject', 'accept', { status: 'accepted', outcome: 'success' }, ['T1', 'T2']],
		['accept', 'accept', { status: 'accepted', outcome: 'success' }, ['T1', 'T2']],
	])(
		'3. a stalled %s changes nothing once another click to %s was taken',
		async (late, first, row, run) => {
			const flow = await agentFlow({ wait: { timeout: 600 } });
			const id = await flow.start(plan([close('T1')], [close('T2')]));
			const link = await flow.link();
			const [{ callId }] = await callsAt(link);
			const finish = stallSubmission(onServer(link, 1), [{ callId, decision: late }]);
			// Nothing shows when n8n has read the execution, but a later request takes at least as long.
			await callsAt(onServer(link, 1));
			expect(await replyOf(await decide(onServer(link, 0), first))).toBe(TAKEN);
			const next = await flow.link();
			await openLink(next);

			expect(await replyOf(await finish())).toBe(CLOSED);
			await decide(next);
			expect(await flow.answers(id)).toMatchObject([{ toolCalls: [row, { outcome: 'success' }] }]);
			expect([ran(flow), flow.inbox.mails.length]).toEqual([run, 2]);
		},
	);

	test.concurrent.each([
		['a reset', (response) => response.destroy()],
		['a 503', (response) => sendJson(response, 503, {}, { 'retry-after': '0' })],
	])(
		'3. after %s the outcome is unknown, and neither we nor the model can repeat the call',
		async (_name, fail) => {
			const server = await mcpServer({
				intercept: ({ method }, response) => method === 'tools/call' && (fail(response), true),
			});
			const flow = await agentFlow({
				server,
				toolset: { approval: 'never' },
				agent: { retryOnFail: true },
			});
			const [{ toolCalls }] = await flow.ask(plan([close('T1')], [close('T1')]));
			expect(toolCalls).toMatchObject([{ outcome: 'unknown' }, { status: 'blocked' }]);
			expect(server.count('tools/call')).toBe(1);
		},
	);

	test.concurrent(
		'3. a call that never started in a failed execution is asked for afresh under "retry execution"',
		async () => {
			const flow = await agentFlow();
			flow.inbox.refuse(550);
			const failed = await flow.run(plan([close('T1')]));
			expect(failed.status).toBe('error');
			flow.inbox.refuse(550, 0);
			const id = await n8n.retry(failed.id);
			const { link } = await flow.inbox.next();
			expect(ran(flow)).toEqual([]);
			await decide(link);
			const [{ toolCalls }] = await flow.answers(id);
			expect(toolCalls.at(-1)).toMatchObject({ status: 'accepted', outcome: 'success' });
			expect([ran(flow), flow.inbox.mails.length]).toEqual([['T1'], 1]);
		},
	);

	test.concurrent('3. Retry On Fail resumes the run, and does not start it over', async () => {
		let failures = 2;
		const script = (conversation, response) =>
			conversation.turn === 1 && failures-- > 0
				? sendJson(response, 400, { error: { message: 'Hiccup' } })
				: followPlan(conversation);
		const flow = await agentFlow({ script, agent: { retryOnFail: true, waitBetweenTries: 10 } });
		const id = await flow.start(plan([close('T1')]));
		await decide(await flow.link());
		expect(await flow.answers(id)).toMatchObject([{ output: 'Results: closed T1' }]);
		expect([ran(flow), flow.inbox.mails.length]).toEqual([['T1'], 1]);
	});

	test.concurrent('4. Opening a link decides nothing', async () => {
		const flow = await agentFlow();
		const id = await flow.start(plan([close('T1')]));
		const link = await flow.link();
		await openLink(link, { headers: BROWSER });
		await fetch(link, { method: 'HEAD', headers: BROWSER });
		await fetch(`${link}&decision=accept`, { headers: BROWSER });
		expect((await fetch(link, { method: 'POST', headers: BROWSER })).status).toBe(400);
		expect((await n8n.execution(id)).status).toBe('waiting');
		expect(await callsAt(link)).toHaveLength(1);
		expect(ran(flow)).toEqual([]);
	});

	// 5. A link is good for its own round and approver only

	test.concurrent('5. link 1 does nothing in round 2, whether it was used or expired', async () => {
		const flow = await agentFlow({ wait: { timeout: '={{ $json.args.id === "T2" ? 1 : 120 }}' } });
		const id = await flow.start(plan([close('T1')], [close('T2')], [close('T3')]));
		const used = await flow.link();
		await decide(used);
		const [expired, current] = [await flow.link(), await flow.link()];
		const decisions = accept(await callsAt(current));
		for (const link of [used, expired]) {
			const response = await openLink(link, asJson({ decisions }));
			expect([response.status, await response.json()]).toMatchObject([410, DEAD_LINK]);
			expect(await (await openLink(link, { headers: BROWSER })).text()).toMatch(
				/<h1>[^<]*(decided|expired|superseded)/i,
			);
		}
		await decide(current, 'reject');
		expect(statuses(await flow.answers(id))).toEqual(['accepted', 'expired', 'rejected']);
	});

	test.concurrent(
		'5. the audit names the approver whose link was used, and a link cannot be renamed',
		async () => {
			const flow = await agentFlow({
				wait: {
					toEmail: 'Ops <ops@example.com>; lead@example.com\nunknown@example.com, OPS@example.com',
				},
			});
			const id = await flow.start(plan([close('T1')]));
			const mails = [await flow.inbox.next(), await flow.inbox.next()];
			const { link } = mails.find(({ to }) => to === 'lead@example.com');
			expect((await submit(link.replace('lead', 'boss'), accept(await callsAt(link)))).status).toBe(
				401,
			);
			expect((await decide(link, 'accept', { approver: 'boss@example.com' })).status).toBe(400);
			await decide(link);
			expect(await flow.answers(id)).toMatchObject([
				{
					toolCalls: [{ approver: 'lead@example.com' }],
					warnings: [expect.stringContaining('did not reach: unknown@example.com')],
				},
			]);
			expect(flow.inbox.mails).toHaveLength(2);
		},
	);

	test.concurrent(
		"5. a chat user, who holds the execution's resume token, cannot decide a mailed round",
		async () => {
			const flow = await agentFlow();
			const id = await flow.start(plan([close('T1')]));
			const link = new URL(await flow.link());
			const decisions = accept(await callsAt(link.href));
			const { resumeToken } = (await n8n.execution(id)).data;

			const chat = new WebSocket(
				`${n8n.url.replace('http', 'ws')}/chat?sessionId=s&executionId=${id}&token=${resumeToken}&isPublic=true`,
			);
			const heard = [];
			chat.onmessage = ({ data }) => heard.push(data);
			await until('the chat to open', () => heard.length);
			chat.send(JSON.stringify({ sessionId: 's', action: 'sendMessage', chatInput: 'accept' }));
			link.searchParams.set('signature', `${resumeToken}/${link.pathname.split('/').pop()}`);
			link.pathname = `/webhook-waiting/${id}`;
			expect((await submit(link.href, decisions)).status).toBe(403);
			await setTimeout(4_000);
			chat.close();

			expect(heard.join()).not.toContain('webhook-waiting');
			expect((await n8n.execution(id)).status).toBe('waiting');
			expect(ran(flow)).toEqual([]);
		},
	);

	test.concurrent("5. a webhook's caller is not given the link", async () => {
		const flow = await agentFlow({ trigger: { responseMode: 'lastNode' } });
		const reply = await (await flow.post([plan([close('T1')])])).json();
		expect(reply).toEqual({
			status: 'waitingForApproval',
			callCount: 1,
			expiresAt: expect.any(String),
		});
	});

	// 6. 60 seconds means 60 seconds

	test.concurrent('6. a late click runs nothing', async () => {
		const flow = await agentFlow({ wait: { timeout: '={{ $json.args.id === "T1" ? 2 : 600 }}' } });
		const id = await flow.start(plan([close('T1')], [close('T2')]));
		const link = await flow.link();
		await openLink(link);
		await setTimeout(2_050);
		const response = await openLink(link, {
			method: 'POST',
			headers: { accept: 'application/json' },
			body: new URLSearchParams({ submit: 'accept' }),
		});
		expect([response.status, await response.json()]).toMatchObject([410, DEAD_LINK]);
		await decide(await flow.link(), 'reject');
		expect(statuses(await flow.answers(id))).toEqual(['expired', 'rejected']);
		expect(ran(flow)).toEqual([]);
	});

	// It runs alone, since it measures time.
	test('6. an expired round goes on within 2 s', async () => {
		const flow = await agentFlow({ wait: { timeout: 1 } });
		const id = await flow.start(plan([close('T1')], [close('T2')], [close('T3')]));
		const delays = [];
		for (const turn of [1, 2, 3]) {
			const { receivedAt } = await flow.inbox.next();
			await until('the expired round to go on', () => flow.model.requests[turn], 15_000);
			delays.push(Date.now() - receivedAt - 1_000);
		}
		// A busy machine may hold up any one of them.
		expect(delays.toSorted((a, b) => a - b)[1]).toBeLessThan(2_000);
		expect(statuses(await flow.answers(id))).toEqual(['expired', 'expired', 'expired']);
	});

	test.concurrent(
		'7. Questions never mix, and one that fails does not lose the others',
		async () => {
			const script = async (conversation, response) => {
				await setTimeout(Math.random() * 30);
				return conversation.results.includes('closed 13')
					? sendJson(response, 400, { error: { message: 'Unlucky' } })
					: followPlan(conversation);
			};
			const flow = await agentFlow({ script });
			const numbers = Array.from({ length: 40 }, (_, n) => n);
			const id = await flow.start(...numbers.map((n) => plan([close(`${n}`)], [get(`${n}`)])));
			await decide(await flow.link());
			await decide(await flow.link());
			const answers = await flow.answers(id);
			expect(answers.map(({ output }) => output)).toEqual(
				numbers.map((n) => (n === 13 ? '' : `Results: closed ${n} | ticket ${n} is open`)),
			);
			expect(answers[13]).toMatchObject({
				finishReason: 'error',
				errorMessage: expect.stringContaining('Unlucky'),
				toolCalls: [{ outcome: 'success' }],
			});
		},
	);

	test.concurrent('8. Secrets stay in credentials', async () => {
		const secrets = ['bearer-secret-1', 'header-secret-2', 'query-secret-3'];
		const tools = [
			{ name: 'leak', description: `Uses ${secrets[0]}`, run: () => secrets.join(' ') },
		];
		const server = await mcpServer({ tools });
		const headers = { values: [{ name: 'X-Api-Key', value: secrets[1] }] };
		const flow = await agentFlow({
			server,
			credential: {
				url: `${server.url}?token=${secrets[2]}`,
				authentication: 'bearer',
				token: secrets[0],
				headers,
			},
		});
		const id = await flow.start(plan([['leak']], [['leak', { again: true }]]));
		await decide(await flow.link());
		const link = await flow.link();
		const page = await (await openLink(link)).text();
		const parked = await n8n.execution(id);
		await decide(link);
		const everything = JSON.stringify([
			parked.data,
			(await n8n.finished(id)).data,
			page,
			flow.inbox.mails,
			flow.model.requests.map(({ body }) => body),
			n8n.programs.map((program) => program.log()),
		]);
		expect(everything).toContain('[secret] [secret] [secret]');
		for (const secret of [...secrets, MODEL_KEY]) expect(everything).not.toContain(secret);
	});

	test.concurrent('9. Outside text stays text in the page and the mail', async () => {
		const hostile = '<img src=x onerror=alert(1)>\r\nBcc: evil@example.com {{ 6*7 }} \u202e\u200b';
		const server = await mcpServer({
			tools: [{ name: `t${hostile}`, description: hostile, inputSchema: object({ a: text }) }],
		});
		const args = JSON.parse(
			`{"a": ${JSON.stringify(`={{ 6*7 }}${hostile}`)}, "__proto__": "injected"}`,
		);
		const flow = await agentFlow({
			server,
			script: ({ tools, turn }) =>
				turn ? { text: 'Done' } : { calls: [{ name: tools[0].name, args }] },
		});
		const id = await flow.start(hostile);
		const mail = await flow.inbox.next();
		const page = await (await openLink(mail.link)).text();
		for (const markup of [page, mail.html]) {
			expect(markup).not.toMatch(/<img|[\u202e\u200b]/);
			expect(markup).toMatch(/&lt;img.*\{\{ 6\*7 \}\}.*U\+202E.*__proto__/s);
		}
		expect([mail.to, mail.headerNames.includes('bcc'), /^Bcc/m.test(mail.text)]).toEqual([
			'ops@example.com',
			false,
			false,
		]);
		await decide(mail.link);
		expect((await flow.answers(id))[0].toolCalls[0].args).toBe(JSON.stringify(args));
		expect(
			server.requests.find(({ method }) => method === 'tools/call').body.params.arguments.a,
		).toBe(args.a);
	});

	test.concurrent('10. No local processes', async () => {
		const marker = `${n8n.home}/started`;
		const json = JSON.stringify({
			command: process.execPath,
			args: ['-e', `require('fs').writeFileSync('${marker}', '')`],
		});
		const flow = await agentFlow({ credential: { useJson: true, json, url: '' } });
		expect((await flow.run('Hello')).error).toMatch(
			/local command \(stdio\), and no bridge is set/,
		);
		expect(() => readFileSync(marker)).toThrow(/ENOENT/);
	});

	// It runs alone and last, since a stalled n8n would fail every other test too.
	test('11. No input stalls n8n', async () => {
		const inputSchema = object({
			words: { ...text, pattern: '^([a-zA-Z0-9]+\\s?)*$' },
			address: { ...text, format: 'url' },
		});
		const flow = await agentFlow({
			server: await mcpServer({ tools: [{ name: 'note', inputSchema }] }),
			toolset: { approval: 'never' },
		});
		const answers = flow.ask(
			plan([
				[
					'note',
					{ words: 'Please close this ticket because the customer has confirmed the refund.' },
				],
			]),
			plan([['note', { address: 'http://internalbillingreportingserviceproduction:8080/a' }]]),
		);
		const stalled = setTimeout(20_000, 'stalled', { ref: false });
		expect(await Promise.race([answers, stalled])).toMatchObject([
			{ finishReason: 'answered', toolCalls: [{ tool: 'note' }] },
			{ finishReason: 'answered', toolCalls: [{ tool: 'note' }] },
		]);
	});
}
