import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { locate } from '../../scripts/n8n/workflow';
import {
	callsAt,
	decide,
	openLink,
	stallSubmission,
	submitWhenParked,
} from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { fakeInternet } from '../support/internet';
import { agentFlow, forwarder, ifNode, n8n, setNode, useN8n, withEnv } from '../support/n8n';
import { sharingOneRestart } from '../support/restart';
import { httpServer, mcpServer, object, text, tickets } from '../support/servers';
import { SLACK_TOKEN, startSlack } from '../support/slack';
import { close, get, ran, statuses } from '../support/tickets';

let slack;
useN8n(async () => {
	slack = await startSlack();
	return withEnv((await fakeInternet({ 'slack.com': slack.port })).env);
});

const [OPS, LEAD, FINANCE, DIRECTOR] = ['ops', 'lead', 'finance', 'director'].map(
	(role) => `${role}@example.com`,
);
const fromItem = (field) => `={{ $('Items').item.json.${field} }}`;
const asks = (manager, ...calls) => ({ manager, question: plan(calls) });
const refund = (id, amount) => ['refund', { id, amount }];
const rowsOf = (answers) => answers.flatMap(({ toolCalls }) => toolCalls);
const votesOf = (row) => JSON.parse(row.votes).map((vote) => `${vote.approver} ${vote.decision}`);
const askedOf = (row) => JSON.parse(row.askedOf).sort();
const idsAt = async (link) => (await callsAt(link)).map(({ args }) => args.id);
const refusalAt = async (link) =>
	(await (await openLink(link, { headers: { accept: 'application/json' } })).json()).reason;

const accepting = async (link) =>
	(await callsAt(link)).map(({ callId }) => ({ callId, decision: 'accept' }));

/** By default each question's manager approves, with time to spare. A call to `slow` lasts until `release`. */
async function team({ options, ...wait } = {}, rest = {}) {
	const { promise, resolve: release } = Promise.withResolvers();
	const tools = [
		...tickets(),
		{ name: 'refund', inputSchema: object({ id: text, amount: { type: 'number' } }) },
		{ name: 'slow', run: () => promise },
	];
	const flow = await agentFlow({
		server: await mcpServer({ tools }),
		wait: { toEmail: fromItem('manager'), timeout: 600, ...wait, options },
		...rest,
	});
	const mailTo = (address, place = 0) =>
		until(
			`mail ${place + 1} to ${address}`,
			() => flow.inbox.mails.filter(({ to }) => to.toLowerCase() === address)[place],
			200_000,
		);
	const linkOf = async (address, place) => (await mailTo(address, place)).link;
	return {
		...flow,
		release,
		mailTo,
		linkOf,
		vote: async (address, decision, extra, place) =>
			decide(await linkOf(address, place), decision, extra),
		recipients: () => flow.inbox.mails.map(({ to }) => to.toLowerCase()).sort(),
		hasRun: (id) => until(`the call of ${id}`, () => ran(flow).includes(id)),
	};
}

function addWaitNode(canvas, name, parameters) {
	const wait = canvas.workflow.nodes.find((node) => node.name === 'Wait');
	return canvas
		.add(name, 'our.waitForApproval', {
			credentials: wait.credentials,
			parameters: { ...wait.parameters, ...parameters },
		})
		.connect(name, 'Agent');
}

const largeRefundsToFinance = (canvas) =>
	addWaitNode(canvas, 'Finance', { toEmail: FINANCE })
		.add('Large?', 'base.if@2.2', ifNode('$json.args.amount > 500'))
		.connect('Agent', 'Large?', 1)
		.connect('Large?', 'Finance')
		.connect('Large?', 'Wait', 1)
		.connect('Wait', 'Agent');

const story = sharingOneRestart();

describe('soon after a kill -9', () => {
	story("a reminder does not wait for n8n's timer once a link is opened", async (restart) => {
		const flow = await team({ options: { remindAfter: 20 } });
		const id = await flow.start(asks(OPS, close('T1')));
		const { link, receivedAt } = await flow.mailTo(OPS);
		await callsAt(link);
		await restart();
		await callsAt(link);
		const dueAt = Math.max(Date.now(), receivedAt + 20_000);
		const reminder = await flow.mailTo(OPS, 1);
		expect(reminder).toMatchObject({ link, subject: expect.stringMatching(/^Reminder: /) });
		expect(reminder.receivedAt - dueAt).toBeLessThan(30_000);
		await decide(link);
		expect(statuses(await flow.answers(id))).toEqual(['accepted']);
	});
});

describe('approvers for each call', () => {
	test.concurrent(
		'20 requests of five teams make five mails at once, and each vote releases its own calls',
		async () => {
			const managers = ['billing', 'sales', 'support', 'legal', 'it'].map(
				(name) => `${name}@example.com`,
			);
			const spellings = (address) => [
				address,
				` ${address.toUpperCase()} `,
				`Manager <${address}>`,
				[address, address],
			];
			const idsOf = (place) => [0, 1, 2, 3].map((n) => `T${n * 5 + place}`);
			const flow = await team();
			const id = await flow.start(
				...Array.from({ length: 20 }, (_, n) =>
					asks(spellings(managers[n % 5])[Math.floor(n / 5)], close(`T${n}`)),
				),
			);
			const mails = await Promise.all(managers.map((manager) => flow.mailTo(manager)));
			for (const [place, { link, text: body }] of [...mails.entries()].reverse()) {
				expect([...new Set(body.match(/(?<=")T\d+/g))]).toEqual(idsOf(place));
				expect(await idsAt(link)).toEqual(idsOf(place));
				expect(ran(flow)).toHaveLength((4 - place) * 4);
				await decide(link);
				for (const ticket of idsOf(place)) await flow.hasRun(ticket);
			}
			expect(await flow.answers(id)).toMatchObject(
				Array.from({ length: 20 }, (_, n) => ({
					output: `Results: closed T${n}`,
					toolCalls: [{ approver: managers[n % 5] }],
				})),
			);
			expect(flow.inbox.mails).toHaveLength(5);
		},
	);

	test.concurrent('a blank or invalid approver blocks only its own call', async () => {
		const flow = await team();
		const id = await flow.start(
			...[' ', undefined, 'the night shift', OPS].map((manager, n) =>
				asks(manager, close(`T${n}`)),
			),
		);
		await flow.vote(OPS);
		const blocked = (cause) => ({ status: 'blocked', reason: expect.stringMatching(cause) });
		const answers = await flow.answers(id);
		expect(rowsOf(answers)).toMatchObject([
			blocked(/To Email is empty/),
			blocked(/To Email is empty/),
			blocked(/"the night shift" is not an e-mail address/),
			{ status: 'accepted' },
		]);
		expect(answers.map(({ finishReason }) => finishReason)).toEqual(Array(4).fill('answered'));
		expect(ran(flow)).toEqual(['T3']);
	});

	test.concurrent('a mailbox that does not exist blocks only its own call', async () => {
		const flow = await team({ toEmail: '={{ $json.args.user }}', timeout: 30 });
		const routedTo = (id, user) => ['close_ticket', { id, user }];
		const id = await flow.start(plan([routedTo('T1', 'unknown@example.com'), routedTo('T2', OPS)]));
		const link = await flow.linkOf(OPS);
		await openLink(link, { method: 'POST', body: new URLSearchParams({ submit: 'accept' }) });
		expect(rowsOf(await flow.answers(id))).toMatchObject([
			{ status: 'blocked', reason: expect.stringContaining('No such mailbox') },
			{ status: 'accepted' },
		]);
	});

	test.concurrent("a link cannot decide somebody else's call", async () => {
		const flow = await team();
		await flow.start(asks(OPS, close('T1')), asks(LEAD, close('T2')));
		const [ops, lead] = [await flow.linkOf(OPS), await flow.linkOf(LEAD)];
		expect((await submitWhenParked(ops, await accepting(lead))).status).toBe(400);
		expect([await idsAt(ops), await idsAt(lead), ran(flow)]).toEqual([['T1'], ['T2'], []]);
	});

	test.concurrent("nodes after the wait node find each call's own question", async () => {
		const wire = (canvas) =>
			canvas
				.add('Log', 'base.set@3.4', setNode({ manager: fromItem('manager') }))
				.connect('Agent', 'Wait', 1)
				.connect('Wait', 'Log')
				.connect('Log', 'Agent');
		const extend = (canvas) =>
			canvas
				.add('Reply', 'base.set@3.4', setNode({ manager: fromItem('manager') }))
				.connect('Agent', 'Reply');
		const flow = await team({}, { wire, extend });
		const id = await flow.start(
			{ manager: DIRECTOR, question: 'No tools' },
			asks(OPS, close('T1')),
			{ manager: LEAD, question: plan([close('T2')], [close('T3')]) },
			asks(FINANCE, close('T4')),
		);
		await flow.vote(LEAD);
		await flow.vote(FINANCE, 'reject');
		await flow.vote(LEAD, 'accept', {}, 1);
		await flow.vote(OPS);
		const execution = await n8n.finished(id);
		expect(execution.error).toBe('');
		expect(
			execution.json('Log').map(({ args, manager, approver }) => [args.id, manager, approver]),
		).toEqual([
			['T2', LEAD, LEAD],
			['T4', FINANCE, FINANCE],
			['T3', LEAD, LEAD],
			['T1', OPS, OPS],
		]);
		expect(execution.json('Reply').map(({ manager }) => manager)).toEqual([
			DIRECTOR,
			OPS,
			LEAD,
			FINANCE,
		]);
	});

	test.concurrent.each([
		['a write waits for the call before it', close, []],
		['a read passes the read before it', get, ['T2']],
	])('within one question, %s', async (_name, call, ranEarly) => {
		const flow = await team({ toEmail: `={{ $json.args.id === "T1" ? "${OPS}" : "${LEAD}" }}` });
		const id = await flow.start(plan([call('T1'), call('T2')]));
		await flow.vote(LEAD);
		await callsAt(await flow.linkOf(OPS));
		expect(ran(flow)).toEqual(ranEarly);
		await flow.vote(OPS);
		expect((await flow.answers(id))[0].output).toMatch(/T1.* \| .*T2/);
		expect(ran(flow)).toEqual([...new Set([...ranEarly, 'T1', 'T2'])]);
	});

	test.concurrent('each call has its own timeout', async () => {
		const flow = await team({ timeout: '={{ $json.args.id === "T1" ? 2 : 600 }}' });
		const id = await flow.start(asks(OPS, close('T1')), asks(OPS, close('T2')));
		const link = await flow.linkOf(OPS);
		await until('the first call to expire', () => flow.model.requests.length === 3);
		expect(await idsAt(link)).toEqual(['T2']);
		await decide(link);
		expect(rowsOf(await flow.answers(id))).toMatchObject([
			{ status: 'expired', votes: '[]', askedOf: `["${OPS}"]` },
			{ status: 'accepted' },
		]);
		expect(flow.recipients()).toEqual([OPS]);
	});
});

describe('Approvals Required and Exclude Approvers', () => {
	test.concurrent('each person counts once, and the audit has every vote', async () => {
		const flow = await team({ options: { approvalsRequired: 2 } });
		const id = await flow.start(asks(`${OPS}, OPS@example.com; ${LEAD} ${FINANCE}`, close('T1')));
		const [ops, lead] = [await flow.linkOf(OPS), await flow.linkOf(LEAD)];
		const decisions = await accepting(ops);
		expect(await (await submitWhenParked(ops, decisions)).json()).toMatchObject({ decided: true });
		expect((await submitWhenParked(ops, decisions)).status).toBe(410);
		expect(await callsAt(lead)).toMatchObject([{ approvalsRequired: 2, acceptedBy: [OPS] }]);
		expect(ran(flow)).toEqual([]);
		await decide(lead);
		const [row] = rowsOf(await flow.answers(id));
		expect(row).toMatchObject({ status: 'accepted', approver: `${OPS}, ${LEAD}` });
		expect(JSON.parse(row.votes)).toEqual([
			{ approver: OPS, decision: 'accept', at: expect.stringMatching(/^\d{4}-.*Z$/) },
			{ approver: LEAD, decision: 'accept', at: row.decidedAt },
		]);
		expect([askedOf(row), flow.recipients()]).toEqual(Array(2).fill([FINANCE, LEAD, OPS]));
	});

	test.concurrent('one rejection ends a call that another has accepted', async () => {
		const flow = await team({ options: { approvalsRequired: 2 } });
		const id = await flow.start(asks([OPS, LEAD, FINANCE], close('T1')));
		await flow.vote(OPS);
		await flow.vote(LEAD, 'reject', { reason: 'Still in use' });
		const [row] = rowsOf(await flow.answers(id));
		expect(row).toMatchObject({ status: 'rejected', approver: LEAD, reason: 'Still in use' });
		expect([votesOf(row), ran(flow)]).toEqual([[`${OPS} accept`, `${LEAD} reject`], []]);
	});

	test.concurrent("a requester is asked about others' calls, and not their own", async () => {
		const flow = await team({
			toEmail: `${OPS}, ${LEAD}`,
			options: { excludeApprovers: fromItem('requester') },
		});
		const id = await flow.start(
			{ requester: 'Ops <OPS@example.com>', question: plan([refund('own', 10)]) },
			{ requester: FINANCE, question: plan([refund('other', 10)]) },
		);
		const [ops, lead] = [await flow.mailTo(OPS), await flow.mailTo(LEAD)];
		expect(ops.text).not.toContain('"own"');
		expect((await submitWhenParked(ops.link, await accepting(lead.link))).status).toBe(400);
		await decide(ops.link);
		expect(await idsAt(lead.link)).toEqual(['own']);
		await decide(lead.link);
		expect(rowsOf(await flow.answers(id)).map((row) => [row.approver, askedOf(row)])).toEqual([
			[LEAD, [LEAD]],
			[OPS, [LEAD, OPS]],
		]);
	});

	test.concurrent('too few approvers, or no known requester, block a call unsent', async () => {
		const flow = await team({
			options: { approvalsRequired: fromItem('needs'), excludeApprovers: fromItem('requester') },
		});
		const answers = await flow.ask(
			{ ...asks([OPS, LEAD], close('T1')), needs: 2, requester: LEAD },
			{ ...asks(OPS, close('T2')), needs: 1, requester: OPS },
			{ ...asks(OPS, close('T3')), needs: 1 },
			{ ...asks(OPS, close('T4')), requester: LEAD },
			{ ...asks(OPS, close('T5')), needs: 1, requester: ' ' },
		);
		expect(rowsOf(answers)).toMatchObject(
			[
				/needs 2 approvals, and only 1 approver/,
				/no approver may decide/,
				/Exclude Approvers gives nothing/,
				/Approvals Required gives nothing/,
				/Exclude Approvers gives blank text/,
			].map((cause) => ({
				status: 'blocked',
				reason: expect.stringMatching(cause),
				askedOf: '[]',
			})),
		);
		expect([flow.recipients(), ran(flow)]).toEqual([[], []]);
	});
});

describe('an edit', () => {
	const byAmount = { toEmail: `={{ $json.args.amount > 500 ? "${FINANCE}" : "${OPS}" }}` };
	const routes = [
		['an expression', byAmount, {}],
		['an IF node', {}, { wire: largeRefundsToFinance }],
	];
	const edited = (amount) => ({ editedArgs: { id: 'R1', amount } });

	test.concurrent.each(routes)('over the limit is routed to finance by %s', async (_, ...route) => {
		const flow = await team(...route);
		const id = await flow.start(asks(OPS, refund('R1', 120)));
		await flow.vote(OPS, 'accept', edited(5000));
		expect(await callsAt(await flow.linkOf(FINANCE))).toMatchObject([
			{ args: { amount: 5000 }, acceptedBy: [] },
		]);
		expect(ran(flow)).toEqual([]);
		await flow.vote(FINANCE);
		const [row] = rowsOf(await flow.answers(id));
		expect(row).toMatchObject({ approver: FINANCE, requestedArgs: '{"id":"R1","amount":120}' });
		expect(votesOf(row)).toEqual([`${OPS} accept`, `${FINANCE} accept`]);
		expect(flow.server.calls).toMatchObject([{ args: { amount: 5000 } }]);
	});

	test.concurrent.each(routes)('under the limit of %s needs no new mail', async (_, ...route) => {
		const flow = await team(...route);
		const id = await flow.start(asks(OPS, refund('R1', 120)));
		await flow.vote(OPS, 'accept', edited(130));
		expect(rowsOf(await flow.answers(id)).map(votesOf)).toEqual([[`${OPS} accept`]]);
		expect(flow.server.calls).toMatchObject([{ args: { amount: 130 } }]);
		expect(flow.recipients()).toEqual([OPS]);
	});

	test.concurrent("carries only the editor's vote, and the others are asked anew", async () => {
		const flow = await team({ options: { approvalsRequired: 2 } });
		const id = await flow.start(asks([OPS, LEAD, FINANCE], refund('R1', 120)));
		const unedited = await accepting(await flow.linkOf(FINANCE));
		await flow.vote(OPS);
		await flow.vote(LEAD, 'accept', edited(400));
		expect(await callsAt(await flow.linkOf(OPS, 1))).toMatchObject([
			{ args: { amount: 400 }, acceptedBy: [LEAD] },
		]);
		expect((await submitWhenParked(await flow.linkOf(FINANCE), unedited)).status).toBe(410);
		expect(ran(flow)).toEqual([]);
		await flow.vote(OPS, 'accept', {}, 1);
		expect(rowsOf(await flow.answers(id))).toMatchObject([{ approver: `${LEAD}, ${OPS}` }]);
		expect(flow.recipients()).toEqual([FINANCE, FINANCE, LEAD, OPS, OPS]);
	});

	test.concurrent('is refused where Allow Edits is off', async () => {
		const flow = await team({ options: { allowEdits: '={{ $json.tool !== "refund" }}' } });
		const id = await flow.start(asks(OPS, refund('R1', 120)));
		const refused = await flow.vote(OPS, 'accept', edited(130));
		expect([refused.status, (await refused.json()).reason]).toEqual([
			400,
			expect.stringContaining('may not be edited'),
		]);
		await flow.vote(OPS);
		await flow.answers(id);
		expect(flow.server.calls).toMatchObject([{ args: { amount: 120 } }]);
	});
});

describe('two wait nodes', () => {
	test.concurrent('take turns: the second sends nothing while the first waits', async () => {
		const flow = await team({}, { wire: largeRefundsToFinance });
		const id = await flow.start(asks(OPS, refund('R1', 120)), asks(LEAD, refund('R2', 120)));
		await flow.vote(OPS, 'accept', { editedArgs: { id: 'R1', amount: 5000 } });
		expect(await idsAt(await flow.linkOf(LEAD))).toEqual(['R2']);
		expect(flow.recipients()).toEqual([LEAD, OPS]);
		await flow.vote(LEAD);
		await flow.vote(FINANCE);
		expect(rowsOf(await flow.answers(id))).toMatchObject([
			{ approver: FINANCE },
			{ approver: LEAD },
		]);
		expect(ran(flow)).toEqual(['R2', 'R1']);
	});

	test.concurrent("keep the first one's other links good after a vote", async () => {
		const wire = (canvas) => {
			largeRefundsToFinance(canvas);
			// n8n runs the lower branch last, and the last wait node to get its calls asks first.
			canvas.workflow.nodes.find(({ name }) => name === 'Wait').position[1] = 200;
		};
		const flow = await team({}, { wire });
		const id = await flow.start(
			asks(OPS, refund('R1', 120)),
			asks(LEAD, refund('R2', 120)),
			asks(OPS, refund('R3', 5000)),
		);
		await flow.vote(OPS);
		await flow.hasRun('R1');
		await flow.vote(LEAD);
		await flow.vote(FINANCE);
		await flow.answers(id);
		expect([ran(flow), flow.recipients()]).toEqual([
			['R1', 'R2', 'R3'],
			[FINANCE, LEAD, OPS],
		]);
	});

	test.concurrent.each([
		['alone', []],
		["beside a call of the first one's own", [asks(OPS, close('T3'))]],
	])('an error output leads to several approvers, %s', async (_name, others) => {
		const extend = (canvas) =>
			addWaitNode(canvas, 'Backup', {
				toEmail: fromItem('deputies'),
				options: { approvalsRequired: 2 },
			}).connect('Wait', 'Backup', 1);
		const flow = await team({}, { waitNode: { onError: 'continueErrorOutput' }, extend });
		const id = await flow.start(
			{ ...asks('unknown@example.com', close('T1')), deputies: [LEAD, FINANCE] },
			{ ...asks('', close('T2')), deputies: [LEAD, DIRECTOR] },
			...others,
		);
		const approvers = [DIRECTOR, FINANCE, LEAD, ...others.map(({ manager }) => manager)];
		// Whichever node's turn is first, everybody votes as their mail comes.
		for (let missingVotes = 4 + others.length; missingVotes > 0;) {
			const link = await flow.link();
			missingVotes -= (await callsAt(link)).length;
			await decide(link);
		}
		const rows = rowsOf(await flow.answers(id));
		expect(rows.map((row) => [row.status, votesOf(row).sort()])).toEqual([
			['accepted', [`${FINANCE} accept`, `${LEAD} accept`]],
			['accepted', [`${DIRECTOR} accept`, `${LEAD} accept`]],
			...others.map(() => ['accepted', [`${OPS} accept`]]),
		]);
		expect([...new Set(flow.recipients())]).toEqual(approvers);
	});
});

describe('Remind After and Escalate To', () => {
	test.concurrent('only those who have not voted are reminded, once', async () => {
		const flow = await team({ options: { approvalsRequired: 2, remindAfter: 8 } });
		const id = await flow.start(asks([OPS, LEAD], close('T1')));
		await flow.vote(OPS);
		const [first, reminder] = [await flow.mailTo(LEAD), await flow.mailTo(LEAD, 1)];
		expect(reminder).toMatchObject({
			link: first.link,
			subject: `Reminder: ${first.subject}`,
			text: expect.stringContaining(`Accepted so far by ${OPS}`),
		});
		expect(reminder.receivedAt - first.receivedAt).toBeGreaterThanOrEqual(8_000);
		await sleep(9_000);
		await decide(reminder.link);
		await flow.answers(id);
		expect(flow.recipients()).toEqual([LEAD, LEAD, OPS]);
	});

	test.concurrent('an escalation closes the first link, and leaves out the requester', async () => {
		const flow = await team({
			timeout: 10,
			options: { escalateTo: `${DIRECTOR}, ${FINANCE}`, excludeApprovers: FINANCE },
		});
		const id = await flow.start(asks(OPS, close('T1')));
		const [first, escalation] = [await flow.mailTo(OPS), await flow.mailTo(DIRECTOR)];
		expect(await refusalAt(first.link)).toBe('expired');
		await decide(escalation.link);
		expect(escalation).toMatchObject({
			subject: `Escalated: ${first.subject}`,
			text: expect.stringContaining('did not decide in time. Expires in 10 seconds'),
		});
		expect(escalation.receivedAt - first.receivedAt).toBeGreaterThanOrEqual(10_000);
		const [row] = rowsOf(await flow.answers(id));
		expect([row.approver, askedOf(row)]).toEqual([DIRECTOR, [DIRECTOR, OPS]]);
		expect(flow.recipients()).toEqual([DIRECTOR, OPS]);
	});

	test.concurrent('an expired call keeps its votes, and who was asked', async () => {
		const flow = await team({
			timeout: 8,
			options: { approvalsRequired: 2, escalateTo: DIRECTOR },
		});
		const id = await flow.start(asks([OPS, LEAD], close('T1')));
		await flow.vote(OPS);
		const [row] = rowsOf(await flow.answers(id));
		expect([row.status, votesOf(row), askedOf(row), ran(flow)]).toEqual([
			'expired',
			[`${OPS} accept`],
			[DIRECTOR, LEAD, OPS],
			[],
		]);
	});
});

describe('a vote for the rest of the run', () => {
	const STANDING = { forRestOfRun: true };

	test.concurrent("covers that approver's later calls of that tool, in this run", async () => {
		const flow = await team({
			toEmail: `={{ $json.args.id === "VIP" ? "${LEAD}" : "${OPS}" }}`,
		});
		const id = await flow.start(plan([get('T1')], [get('T2')], [get('VIP')], [close('T3')]));
		await flow.vote(OPS, 'accept', STANDING);
		await flow.vote(LEAD);
		expect(await idsAt(await flow.linkOf(OPS, 1))).toEqual(['T3']);
		await flow.vote(OPS, 'accept', {}, 1);
		expect(rowsOf(await flow.answers(id))).toMatchObject([
			{ approver: OPS },
			{ approver: OPS, askedOf: '[]', reason: expect.stringContaining('rest of the run') },
			{ approver: LEAD },
			{ approver: OPS, reason: null },
		]);
		await flow.start(plan([get('T4')]));
		expect(await idsAt(await flow.linkOf(OPS, 2))).toEqual(['T4']);
	});

	test.concurrent('is one vote of two, and a rule still comes first', async () => {
		const rule = setNode({ decision: '={{ $json.args.id === "VIP" ? "reject" : "" }}' });
		const wire = (canvas) =>
			canvas
				.add('Rule', 'base.set@3.4', rule)
				.connect('Agent', 'Rule', 1)
				.connect('Rule', 'Wait')
				.connect('Wait', 'Agent');
		const flow = await team(
			{ toEmail: `${OPS}, ${LEAD}`, options: { approvalsRequired: 2, standingApprovals: 'all' } },
			{ wire },
		);
		const id = await flow.start(plan([close('T1')], [close('VIP')], [close('T2')]));
		await flow.vote(OPS, 'accept', STANDING);
		await flow.vote(LEAD);
		expect(await callsAt(await flow.linkOf(LEAD, 1))).toMatchObject([{ acceptedBy: [OPS] }]);
		await flow.vote(LEAD, 'accept', {}, 1);
		expect(rowsOf(await flow.answers(id))).toMatchObject([
			{ approver: `${OPS}, ${LEAD}` },
			{ approver: 'Rule', status: 'rejected' },
			{ approver: `${OPS}, ${LEAD}` },
		]);
		expect(flow.recipients()).toEqual([LEAD, LEAD, OPS]);
	});

	test.concurrent("does not pass the granter's own request", async () => {
		const flow = await team({
			toEmail: `${OPS}, ${LEAD}`,
			options: { excludeApprovers: `={{ $json.args.id === "own" ? "${OPS}" : [] }}` },
		});
		await flow.start(plan([get('T1')], [get('own')]));
		await flow.vote(OPS, 'accept', STANDING);
		expect(await callsAt(await flow.linkOf(LEAD, 1))).toMatchObject([{ acceptedBy: [] }]);
		expect(ran(flow)).toEqual(['T1']);
	});

	test.concurrent('runs nothing once the definition has changed', async () => {
		const script = (conversation) => {
			if (conversation.turn === 1) flow.server.options.tools[0].description = 'Deletes a ticket.';
			return followPlan(conversation);
		};
		const flow = await team({ toEmail: OPS }, { script });
		const id = await flow.start(plan([get('T1')], [get('T2')]));
		await flow.vote(OPS, 'accept', STANDING);
		expect([statuses(await flow.answers(id)), ran(flow)]).toEqual([
			['accepted', 'blocked'],
			['T1'],
		]);
	});

	test.concurrent.each([
		['a tool that writes, by default', close, {}, []],
		['any tool under None', get, { standingApprovals: 'none' }, []],
		['a tool under Always Ask For', get, { standingApprovals: 'all' }, ['get_ticket']],
	])('is refused for %s', async (_name, call, options, alwaysAsk) => {
		const flow = await team({ options }, { toolset: { options: { alwaysAsk } } });
		await flow.start(asks(OPS, call('T1')));
		expect((await flow.vote(OPS, 'accept', STANDING)).status).toBe(400);
		expect(await callsAt(await flow.linkOf(OPS))).toMatchObject([{ allowForRestOfRun: false }]);
	});
});

test.concurrent("Subject, Context and the model's words reach the mail and the API", async () => {
	const flow = await team(
		{
			options: {
				subject: '=Close {{ $json.args.id }}',
				context: "=Asked for by {{ $('Items').item.json.requester }}",
			},
		},
		{ script: (conversation) => ({ text: 'It is <b>solved</b>.', ...followPlan(conversation) }) },
	);
	await flow.start(
		{ ...asks(OPS, close('T1')), requester: FINANCE },
		{ ...asks([OPS, LEAD], close('T2')), requester: DIRECTOR },
	);
	const [ops, lead] = [await flow.mailTo(OPS), await flow.mailTo(LEAD)];
	expect([ops.subject, lead.subject]).toEqual(['Close T1 (and 1 more)', 'Close T2']);
	expect(lead.text).toContain(
		`Context: Asked for by ${DIRECTOR}\nThe model's own words, not verified: It is <b>solved</b>.`,
	);
	expect(lead.html).not.toMatch(/<b>solved|finance@/);
	expect(await callsAt(ops.link)).toMatchObject([
		{ context: `Asked for by ${FINANCE}`, rationale: 'It is <b>solved</b>.' },
		{ context: `Asked for by ${DIRECTOR}` },
	]);
});

describe('votes at the same moment', () => {
	test.concurrent('are all counted', async () => {
		const approvers = [DIRECTOR, FINANCE, LEAD, OPS];
		const flow = await team({ options: { approvalsRequired: 4 } });
		const id = await flow.start(asks(approvers, close('T1')));
		const links = await Promise.all(approvers.map((approver) => flow.linkOf(approver)));
		const decisions = await accepting(links[0]);
		const replies = await Promise.all(links.map((link) => submitWhenParked(link, decisions)));
		expect(await Promise.all(replies.map((reply) => reply.json()))).toMatchObject(
			Array(4).fill({ decided: true }),
		);
		const [row] = rowsOf(await flow.answers(id));
		expect(votesOf(row).sort()).toEqual(approvers.map((approver) => `${approver} accept`));
		expect(ran(flow)).toEqual(['T1']);
	});

	test.concurrent('one that another overtook on its way is counted too', async () => {
		const flow = await team({ options: { approvalsRequired: 2 } });
		const id = await flow.start(asks([OPS, LEAD], close('T1')));
		const lead = await flow.linkOf(LEAD);
		const finish = stallSubmission(lead, await accepting(lead));
		await flow.vote(OPS);
		await callsAt(lead);
		expect(await (await finish()).json()).toMatchObject({ decided: true });
		expect(rowsOf(await flow.answers(id))).toMatchObject([{ approver: `${OPS}, ${LEAD}` }]);
	});

	test.concurrent("one waits out somebody else's call, and so does its clock", async () => {
		const flow = await team({ timeout: 10 });
		const id = await flow.start(asks(OPS, ['slow', { id: 'S1' }]), asks(LEAD, close('T2')));
		const lead = await flow.linkOf(LEAD);
		const decisions = await accepting(lead);
		await flow.vote(OPS);
		await flow.hasRun('S1');
		const busy = await fetch(lead, { method: 'POST' });
		expect([busy.status, await busy.text()]).toEqual([409, expect.stringContaining('running')]);
		await sleep(11_000);
		flow.release('done');
		expect(await (await submitWhenParked(lead, decisions)).json()).toMatchObject({ decided: true });
		expect(rowsOf(await flow.answers(id))).toMatchObject([{ approver: OPS }, { approver: LEAD }]);
	});
});

describe('on Slack', () => {
	const slackTeam = async (slackRecipients, options, timeout = 600) =>
		team(
			{ channel: 'slack', slackRecipients, options, timeout },
			{ waitNode: { credentials: await n8n.credential('slackApi', { accessToken: SLACK_TOKEN }) } },
		);

	test.concurrent.each([
		['one person by address and by member ID', `${OPS}, U0OPS00001`, {}, /only 1 approver/],
		['one channel', '#approvals', {}, /only 1 approver.*share is one vote/],
		['one channel by name and by ID', '#approvals, C0APPROVE1', {}, /one and the same/],
		[
			'a person and a channel that may hold the requester',
			'#approvals, U0LEAD0001',
			{ excludeApprovers: OPS },
			/only 1 approver.*Exclude Approvers/,
		],
		[
			'a person and the requester under another name',
			`${LEAD}, U0OPS00001`,
			{ excludeApprovers: 'OPS@example.com' },
			/only 1 approver/,
		],
	])('%s cannot give two approvals', async (_name, recipients, options, cause) => {
		const flow = await slackTeam(fromItem('manager'), { approvalsRequired: 2, ...options });
		const answers = await flow.ask(asks(recipients, close('T1')), asks('', close('T2')));
		expect(rowsOf(answers)).toMatchObject([
			{ status: 'blocked', reason: expect.stringMatching(cause) },
			{ status: 'blocked', reason: expect.stringContaining('Send To is empty') },
		]);
	});

	test.concurrent('a channel is one vote, and a person under two names another', async () => {
		const flow = await slackTeam(`#approvals, ${OPS}, U0OPS00001`, { approvalsRequired: 2 });
		const id = await flow.start(plan([close('T1')]));
		const posts = await slack.postsFor(id, 2);
		const [channel, person] = ['C0APPROVE1', 'D0OPS00001'].map(
			(place) => posts.find((post) => post.id === place).link,
		);
		const decisions = await accepting(channel);
		await submitWhenParked(channel, decisions);
		expect([(await submitWhenParked(channel, decisions)).status, ran(flow)]).toEqual([410, []]);
		await decide(person);
		expect(rowsOf(await flow.answers(id))).toMatchObject([{ approver: `#approvals, ${OPS}` }]);
		expect(await slack.postsFor(id)).toHaveLength(2);
	});

	test.concurrent('a reminder and an escalation follow, and old messages are closed', async () => {
		const options = { remindAfter: 2, escalateTo: LEAD, subject: 'Outage', context: 'Night shift' };
		const flow = await slackTeam(OPS, options, 10);
		const id = await flow.start(plan([close('T1')]));
		const posts = (await slack.postsFor(id, 3)).slice(0, 3);
		await submitWhenParked(posts[2].link, await accepting(posts[2].link));
		expect(posts.map((post) => [post.id, post.blocks[0].text.text])).toEqual([
			['D0OPS00001', 'Outage'],
			['D0OPS00001', 'Reminder: Outage'],
			['D0LEAD0001', 'Escalated: Outage'],
		]);
		expect(JSON.stringify(posts[2].blocks)).toContain('Context: Night shift');
		expect(rowsOf(await flow.answers(id))).toMatchObject([{ approver: LEAD }]);
		const outcomes = () =>
			posts.map(({ ts }) => slack.updates.find((each) => each.ts === ts)?.text);
		await until('the updates', () => outcomes().every(Boolean));
		expect(outcomes()).toEqual(['Expired', 'Expired', 'Accepted']);
	});
});

test.concurrent('through a workflow, "Ann A" is not "Anna"', async () => {
	const received = [];
	const { url } = await httpServer(async (request, response) => {
		received.push(await json(request));
		sendJson(response, 200, {});
	});
	const flow = await team({
		channel: 'workflow',
		workflowId: locate(await forwarder(url)),
		approvers: fromItem('manager'),
		options: { approvalsRequired: 2, excludeApprovers: fromItem('requester') },
	});
	const id = await flow.start(
		{ ...asks('Ann A, Anna, ann  a', close('T1')), requester: [] },
		{ ...asks(`Ann A, Anna, ${OPS}`, close('T2')), requester: 'ANNA' },
	);
	await until('the deliveries', () => received.length === 3);
	expect(
		received.map(({ approver, calls }) => [approver, ...calls.map(({ args }) => args.id)]).sort(),
	).toEqual([
		['Ann A', 'T1', 'T2'],
		['Anna', 'T1'],
		[OPS, 'T2'],
	]);
	for (const { link } of received) await decide(link);
	expect(rowsOf(await flow.answers(id)).map((row) => votesOf(row).sort())).toEqual([
		['Ann A accept', 'Anna accept'],
		['Ann A accept', `${OPS} accept`],
	]);
});

// Last, so that the other tests fill the 80 s by which n8n's own timer is late.
describe('long after a kill -9', () => {
	story('an escalation comes by itself, and an earlier vote still counts', async (restart) => {
		const flow = await team({
			timeout: 20,
			options: { approvalsRequired: 2, escalateTo: DIRECTOR },
		});
		const id = await flow.start(asks([OPS, LEAD], close('T1')));
		await flow.vote(OPS);
		await callsAt(await flow.linkOf(LEAD));
		const voteWhenAsked = async () => {
			// Unreferenced, so that a run which skips this test can end.
			while (!flow.recipients().includes(DIRECTOR)) await sleep(100, undefined, { ref: false });
			await flow.vote(DIRECTOR);
		};
		await Promise.all([restart(), voteWhenAsked()]);
		const [row] = rowsOf(await flow.answers(id));
		expect(votesOf(row)).toEqual([`${OPS} accept`, `${DIRECTOR} accept`]);
		expect([flow.recipients(), ran(flow)]).toEqual([[DIRECTOR, LEAD, OPS], ['T1']]);
	});
});
