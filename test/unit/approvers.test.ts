import { castBallot } from '../../core/waiting/ballot';
import { reportsOn } from '../../core/waiting/standing';
import { memorySource } from '../support/core';
import { object } from '../support/servers';
import { people, simulation, TERMS } from '../support/simulation';

const inputSchema = object({ amount: { type: 'number' } });
const TOOLS = [
	{ name: 'read', annotations: { readOnlyHint: true }, inputSchema },
	{ name: 'pay', inputSchema },
];

const pay = (amount) => ['pay', { amount }];
const read = (amount) => ['read', { amount }];
const question = (...turns) => JSON.stringify({ turns });
const accept = (fields) => () => ({ decision: 'accept', ...fields });

async function started(questions, terms, settings, branch) {
	const source = memorySource('S', TOOLS);
	const termsFor = (call) => ({
		...TERMS,
		...(typeof terms === 'function' ? terms(call.args) : terms),
	});
	const world = simulation({
		sources: [source],
		questions: [questions].flat(),
		termsFor,
		settings,
		...branch,
	});
	await world.start();
	return Object.assign(world, {
		to: (name) => world.notices.findLast(({ approver }) => approver.name === name),
		told: () => world.notices.map(({ occasion, approver }) => `${occasion} ${approver.name}`),
		sent: () => source.calls.map(({ args }) => args.amount),
		audit: () => world.answers().flatMap(({ toolCalls }) => toolCalls),
	});
}

test('a second acceptance by the same person is no second vote', async () => {
	const world = await started(question([pay(1)]), {
		approvers: people('ops', 'lead'),
		required: 2,
	});
	await world.vote(world.to('ops'));
	expect((await world.vote(world.to('ops'))).body.reason).toBe('decided');
	expect(await world.open(world.to('lead'))).toMatchObject([
		{ acceptedBy: ['ops'], approvalsRequired: 2 },
	]);
	expect(world.sent()).toEqual([]);
	await world.vote(world.to('lead'));
	expect(world.audit()).toMatchObject([
		{ approver: 'ops, lead', askedOf: '["ops","lead"]', outcome: 'success' },
	]);
});

test('an edit voids the votes before it, which stay in the audit', async () => {
	const world = await started(question([pay(1)]), {
		approvers: people('ops', 'lead'),
		required: 2,
	});
	await world.vote(world.to('ops'));
	await world.vote(world.to('lead'), accept({ editedArgs: { amount: 2 } }));
	expect(world.told()).toEqual(['request ops', 'request lead', 'request ops']);
	expect(await world.open(world.to('ops'))).toMatchObject([
		{ args: { amount: 2 }, acceptedBy: ['lead'], editedBy: 'lead' },
	]);
	await world.vote(world.to('ops'));
	expect(JSON.parse(world.audit()[0].votes).map(({ approver }) => approver)).toEqual([
		'ops',
		'lead',
		'ops',
	]);
	expect(world.sent()).toEqual([2]);
});

test.each([
	[130, ['request ops', 'escalation finance']],
	[5_000, ['request ops', 'escalation finance', 'request lead']],
])(
	'after an escalation, an edit to %i counts only in place of those who were asked',
	async (amount, told) => {
		const world = await started(question([pay(120)]), (args) => ({
			approvers: people(args.amount > 500 ? 'lead' : 'ops'),
			escalateTo: people('finance'),
		}));
		await world.alarm();
		await world.vote(world.to('finance'), accept({ editedArgs: { amount } }));
		expect(world.told()).toEqual(told);
	},
);

test('one reminder, then an escalation with a fresh timeout, and then expiry', async () => {
	const world = await started(question([pay(1)]), {
		remindAfterMs: 20_000,
		escalateTo: people('lead'),
	});
	const [start, times] = [world.now, []];
	while (world.status !== 'end') {
		await world.alarm();
		times.push(Math.round((world.now - start) / 1000));
	}
	expect(times).toEqual([20, 60, 80, 120]);
	expect(world.told()).toEqual(['request ops', 'reminder ops', 'escalation lead', 'reminder lead']);
	expect(world.audit()).toMatchObject([
		{ status: 'expired', askedOf: '["ops","lead"]', votes: '[]' },
	]);
});

test("an approver's clock stands still while somebody else's call runs", async () => {
	const world = await started([question([pay(1)]), question([pay(2)])], ({ amount }) => ({
		approvers: people(amount === 1 ? 'ops' : 'lead'),
	}));
	world.callTakesMs = 100_000;
	await world.vote(world.to('ops'));
	world.now += 60_000;
	await world.vote(world.to('lead'));
	expect(world.sent()).toEqual([1, 2]);
});

describe('a vote for the rest of the run', () => {
	test.each([
		['readOnly', read, {}, true],
		['readOnly', pay, {}, false],
		['all', pay, {}, true],
		['all', pay, { alwaysAsk: ['pay'] }, false],
		['none', read, {}, false],
	])('under %s, for %p with %j: %s', async (standingApprovals, call, settings, stands) => {
		const world = await started(question([call(1)], [call(2)]), { standingApprovals }, settings);
		const { status } = await world.vote(world.to('ops'), accept({ forRestOfRun: true }));
		expect([status, world.sent()]).toEqual(stands ? [200, [1, 2]] : [400, []]);
	});

	test('is one vote, of one approver, on one tool', async () => {
		const terms = ({ amount }) =>
			[{}, { approvers: people('ops', 'lead'), required: 2 }, { approvers: people('finance') }, {}][
				amount
			];
		const world = await started(question([read(0)], [read(1)], [read(2)], [pay(3)]), terms);
		await world.vote(world.to('ops'), accept({ forRestOfRun: true }));
		for (const name of ['lead', 'finance', 'ops']) await world.vote(world.to(name));
		expect(world.told()).toEqual(['request ops', 'request lead', 'request finance', 'request ops']);
		expect(world.audit()[1]).toMatchObject({
			approver: 'ops, lead',
			reason: expect.stringContaining('rest of the run'),
		});
	});
});

test('the items on the branch grow with calls plus votes', async () => {
	const questions = Array.from({ length: 200 }, (_, n) => question([pay(n)]));
	const world = await started(questions, ({ amount }) => ({
		approvers: people(`team ${amount % 20}`),
	}));
	for (const notice of [...world.notices]) await world.vote(notice);
	expect([world.sent().length, world.notices.length, world.itemCount]).toEqual([200, 20, 219]);
});

test('an escalation with too few people of its own asks the first approvers again', async () => {
	const terms = { approvers: people('ops', 'lead'), required: 2, escalateTo: people('finance') };
	const world = await started(question([pay(1)]), terms);
	await world.alarm();
	expect(world.told().slice(2)).toEqual([
		'escalation finance',
		'escalation ops',
		'escalation lead',
	]);
});

describe('the branch', () => {
	const two = [question([pay(1)]), question([pay(2)])];

	test('a rule that accepts expired calls accepts none that nobody could be asked about', async () => {
		const terms = ({ amount }) => {
			if (amount === 1) throw new Error('To Email is empty');
			return { required: 2 };
		};
		const world = await started(
			two,
			terms,
			{},
			{ after: (item) => ({ ...item, decision: 'accept' }) },
		);
		expect(world.audit()).toMatchObject([{ status: 'blocked' }, { status: 'blocked' }]);
	});

	test("a rule's calls run before anybody is asked, wherever it stands on the canvas", async () => {
		const pathOf = ({ args }) => (args.amount === 1 ? 'a wait' : 'rule');
		const world = await started(two, {}, {}, { pathOf });
		expect([world.sent(), world.told()]).toEqual([[2], ['request ops']]);
	});

	test('a call that a filter dropped is blocked, and the other answers come out', async () => {
		const world = await started(
			two,
			{},
			{},
			{ pathOf: ({ args }) => (args.amount === 1 ? 'filter' : 'wait') },
		);
		await world.vote(world.to('ops'));
		expect(world.audit()).toMatchObject([
			{ reason: expect.stringContaining('dropped it') },
			{ outcome: 'success' },
		]);
	});

	test('a call that is routed to another wait node while it waits keeps its votes', async () => {
		let node = 'day';
		const terms = ({ amount }) =>
			amount === 1
				? { approvers: people('ops', 'lead'), required: 2 }
				: { approvers: people('finance') };
		const world = await started(two, terms, {}, { pathOf: () => node });
		await world.vote(world.to('ops'));
		node = 'night';
		await world.vote(world.to('finance'));
		await world.vote(world.to('lead'));
		expect(world.audit()[0]).toMatchObject({ approver: 'ops, lead', outcome: 'success' });
	});
});

test('after a crash, a read that still waited for its vote is asked for afresh', async () => {
	const world = await started([question([pay(1)]), question([read(2)])], ({ amount }) => ({
		approvers: people(amount === 1 ? 'ops' : 'lead'),
	}));
	world.stepsUntilCrash = 4;
	await world.vote(world.to('ops'));
	await world.retry();
	await world.vote(world.to('lead'));
	expect(world.audit()).toMatchObject([{ outcome: 'unknown' }, { outcome: 'success' }]);
});

describe('a vote that came by a link alone', () => {
	const SIGN_IN = { url: 'https://n8n.test/p', path: '/p', hasSignIn: true, hasSlackButtons: true };
	const CHANNEL = [{ id: '#ops', name: '#ops', isGroup: true }];
	const STRICTER = [
		['sign-in', people('ops'), { portal: SIGN_IN }],
		['exclusions in a channel', CHANNEL, { excludedIds: ['U1'] }],
		['two approvals in a channel', CHANNEL, { required: 2 }],
	];
	const stricterOver500 = (approvers, terms) => (args) => ({
		approvers,
		...(args.amount > 500 && terms),
	});

	test.each(STRICTER)('does not follow an edit to where %s applies', async (_, to, terms) => {
		const world = await started(question([pay(5)]), stricterOver500(to, terms));
		await world.vote(world.notices[0], accept({ editedArgs: { amount: 5_000 } }));
		expect([world.sent(), world.notices.length]).toEqual([[], 2]);
	});

	test.each(STRICTER)('does not stand for a call where %s applies', async (_, to, terms) => {
		const world = await started(question([read(5)], [read(5_000)]), stricterOver500(to, terms));
		await world.vote(world.notices[0], accept({ forRestOfRun: true }));
		expect([world.sent(), world.notices.length]).toEqual([[5], 2]);
	});

	test('gives no way to a request behind another portal', async () => {
		const terms = stricterOver500(people('ops'), { portal: SIGN_IN });
		const world = await started([question([pay(5)], [pay(600)]), question([pay(700)])], terms);
		const open = world.notices.find(({ portal }) => !portal);
		await world.vote(open);
		expect(world.notices).toHaveLength(3);
		expect(world.stored.board.requests[open.requestId].nextId).toBeNull();
		expect(world.notices[2].earlier).toMatchObject([{ state: 'waiting' }]);
	});
});

test('an edited call is not said to be running', async () => {
	const world = await started(question([pay(1)]), {});
	const { board } = world.stored;
	const [{ requestId, calls }] = world.notices;
	const decisions = [{ callId: calls[0].callId, decision: 'accept', editedArgs: { amount: 2 } }];
	castBallot(board, { requestId, approver: 'ops', decisions, at: world.now });
	expect(reportsOn(board, board.requests[requestId], 'running')).toMatchObject([
		{ state: 'edited' },
	]);
});
