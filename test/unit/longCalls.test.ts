import fc from 'fast-check';
import { Fault } from '../../core/fault';
import { textResult } from '../../core/mcp/result';
import { reportsOn } from '../../core/waiting/standing';
import { loopWith, memorySource, SEEDED } from '../support/core';
import { object } from '../support/servers';
import { people, plannedModel, simulation, TERMS } from '../support/simulation';

const inputSchema = object({ steps: { type: 'array' } });
const TOOLS = [
	{ name: 'read', annotations: { readOnlyHint: true }, inputSchema },
	{ name: 'pay', inputSchema },
];
const FORM = { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] };
const UNASKED = { approval: 'never' };
const MINUTE = 60_000;

/** A call's `steps` say what its server does in turn: `ask`, `askTwo`, `visit`, `lose`, or be polled after so many ms. */
function steppingSource() {
	const source = { ...memorySource('S', TOOLS), started: [], answers: [], polls: 0 };
	const form = (key) => ({ mode: 'form', key, message: `How much, ${key}?`, schema: FORM });
	const REQUESTS = {
		ask: [form('a')],
		askTwo: [form('a'), form('b')],
		visit: [{ mode: 'url', key: 'a', message: 'Sign in', url: 'https://example.com/in' }],
	};
	const stepAt = ({ steps }, place) => {
		const step = steps[place];
		const continuation = { place: place + 1 };
		if (step === undefined) return { kind: 'result', result: textResult('done') };
		if (step === 'lose') throw new Fault('unreachable', 'It is gone', '', { hadNoEffect: true });
		if (REQUESTS[step]) return { kind: 'input', requests: REQUESTS[step], continuation };
		const progress = { progress: place, total: steps.length };
		return { kind: 'task', pollMs: step, progress, continuation };
	};
	source.call = async (_tool, args) => (source.started.push(args), stepAt(args, 0));
	source.carryOn = async (_tool, args, { continuation, answers }) => {
		if (Object.keys(answers).length > 0) source.answers.push(answers);
		else source.polls++;
		return stepAt(args, continuation.place);
	};
	return source;
}

const pay = (...steps) => ['pay', { steps }];
const read = (...steps) => ['read', { steps }];
const question = (...turns) => JSON.stringify({ turns });
const answer = (amount) => () => ({ decision: 'accept', input: { amount } });

async function started(questions, setup = {}) {
	const source = steppingSource();
	const world = simulation({ sources: [source], questions: [questions].flat(), ...setup });
	await world.start();
	return Object.assign(world, {
		source,
		last: () => world.notices.at(-1),
		audit: () => world.answers().flatMap(({ toolCalls }) => toolCalls),
		standing: ({ requestId }) => {
			const { board } = world.stored;
			return reportsOn(board, board.requests[requestId], 'parked')[0];
		},
	});
}

describe("a server's question", () => {
	test('goes to the approvers, and the same call goes on with one audit row', async () => {
		const world = await started(question([pay('ask')]));
		const approval = world.last();
		await world.vote(approval);
		expect(world.last().calls).toMatchObject([
			{ kind: 'input', message: 'How much, a?', inputSchema: FORM, allowEdits: false },
		]);
		expect(world.standing(approval).state).toBe('needsInput');
		expect((await world.vote(approval, answer(1))).isVote).toBeFalsy();
		await world.vote(world.last(), answer(40));
		expect(world.source.started).toHaveLength(1);
		expect(world.source.answers).toEqual([{ a: { action: 'accept', content: { amount: 40 } } }]);
		expect(world.rows).toMatchObject([
			{
				status: 'accepted',
				outcome: 'success',
				result: '[The server asked: "How much, a?" ops answered: {"amount":40}]\ndone',
			},
		]);
	});

	test('is declined by a rejection and cancelled by expiry, and the call still ends', async () => {
		const world = await started(question([pay('askTwo')]), { settings: UNASKED });
		await world.vote(world.last(), () => ({ decision: 'reject', reason: 'No' }));
		expect(world.last().calls).toMatchObject([{ message: 'How much, b?' }]);
		await world.alarm();
		expect(world.source.answers).toEqual([{ a: { action: 'decline' }, b: { action: 'cancel' } }]);
		expect(world.audit()).toMatchObject([{ status: 'allowed', outcome: 'success' }]);
		expect(world.answers()[0].warnings).toEqual([expect.stringContaining('expired')]);
	});

	test('takes one answer, and no standing vote gives it', async () => {
		const terms = { ...TERMS, approvers: people('a', 'b'), required: 2, standingApprovals: 'all' };
		const world = await started(question([pay('visit')]), { termsFor: () => terms });
		for (const notice of [...world.notices])
			await world.vote(notice, () => ({ decision: 'accept', forRestOfRun: true }));
		expect(world.source.answers).toEqual([]);
		expect(world.last().calls).toMatchObject([{ url: 'https://example.com/in' }]);
		await world.vote(world.last(), () => ({ decision: 'accept', input: {} }));
		expect(world.source.answers).toEqual([{ a: { action: 'accept' } }]);
	});

	test("goes to a group in a message apart from other calls' approvals", async () => {
		const approvers = [{ id: 'ops', name: '#ops', isGroup: true }];
		const world = await started([question([read('ask')]), question([pay()])], {
			settings: { approval: 'unlessReadOnly' },
			termsFor: () => ({ ...TERMS, approvers }),
		});
		const kinds = world.notices.map(({ calls }) => calls.map(({ kind }) => kind));
		expect(kinds).toEqual([['input'], ['approval']]);
	});

	test('holds back the writes after its call', async () => {
		const world = await started(question([read('ask'), read(), pay(), read()]), {
			settings: UNASKED,
		});
		expect(world.source.started).toHaveLength(2);
		await world.vote(world.last(), answer(1));
		expect(world.audit().map(({ outcome }) => outcome)).toEqual(Array(4).fill('success'));
	});

	test('is not answered twice when n8n goes back to an older state', async () => {
		const world = await started(question([pay('ask')], [pay('ask', 'ask')]), { settings: UNASKED });
		const before = world.snapshot();
		await world.vote(world.last(), answer(1));
		await world.replay(before);
		expect(world.source.answers).toHaveLength(1);
		expect(world.audit()[0]).toMatchObject({ outcome: 'unknown' });
	});

	test('leaves the outcome unknown if the answer cannot be delivered', async () => {
		const world = await started(question([pay('ask', 'lose')]), { settings: UNASKED });
		await world.vote(world.last(), answer(1));
		expect(world.audit()).toMatchObject([{ outcome: 'unknown', reason: 'It is gone.' }]);
	});

	const ruled = async (fields, host) => {
		const source = steppingSource();
		const questions = [question([pay('ask')])];
		const setup = { model: plannedModel, sources: [source], questions, settings: UNASKED };
		const loop = await loopWith({ ...setup, host });
		const items = await loop.pass();
		if (items) await loop.pass([{ ...items[0], ...fields }]);
		return [source.answers[0].a, loop.answers()[0].warnings.join()];
	};

	test.each([
		[
			{ decision: 'accept', input: '{"amount": "5"}' },
			{ action: 'accept', content: { amount: 5 } },
			/^$/,
		],
		[{ decision: 'reject' }, { action: 'decline' }, /^$/],
		[{ decision: 'accept' }, { action: 'decline' }, /no JSON object in "input"/],
		[{ decision: 'accept', input: { amount: 'much' } }, { action: 'decline' }, /invalid: amount/],
		[{ decision: 'maybe' }, { action: 'decline' }, /accept or reject/],
		[{}, { action: 'decline' }, /no rule answered/],
	])('that a rule gives %j is answered %j', async (fields, sent, warning) => {
		expect(await ruled(fields)).toEqual([sent, expect.stringMatching(warning)]);
	});

	test('is not answered by a late copy of the answer to the one before', async () => {
		const source = steppingSource();
		const questions = [question([pay('ask', 'ask')])];
		const setup = { model: plannedModel, sources: [source], questions, settings: UNASKED };
		const loop = await loopWith(setup);
		const first = { ...(await loop.pass())[0], ...answer(1)() };
		const second = { ...(await loop.pass([first]))[0], ...answer(2)() };
		await loop.pass([first, second]);
		expect(source.answers.map(({ a }) => a.content)).toEqual([{ amount: 1 }, { amount: 2 }]);
	});

	test.each([[[]], [['lose']], [[MINUTE]]])(
		'whose answer was not used says so in its own row only (then %j)',
		async (rest) => {
			const world = await started(question([read('ask', ...rest), read('ask')]), {
				settings: UNASKED,
			});
			const { carryOn } = world.source;
			world.source.carryOn = (tool, args, from) => {
				if (from.answers.a?.content.amount === 1) from.onUnusedAnswer('It came late.');
				return carryOn(tool, args, from);
			};
			let amount = 0;
			await world.vote(world.last(), () => answer(++amount)());
			if (world.status === 'parked') await world.alarm();
			expect(world.audit().map(({ result }) => result.includes('late'))).toEqual([true, false]);
			expect(world.answers()[0].warnings).toContainEqual(expect.stringContaining('It came late.'));
		},
	);

	test.each([[[]], [['lose']]])(
		'that no call owns is a warning, and is in no row (%j)',
		async (steps) => {
			const source = { ...steppingSource(), takeRefusals: () => ['One was declined.'] };
			const setup = { settings: UNASKED, sources: [source] };
			const world = await started(question([pay(100, ...steps)]), setup);
			expect(world.answers()[0].warnings).toContain('S: One was declined.');
			expect(world.audit()[0].result).not.toContain('declined');
		},
	);

	test('is declined with a warning where there is no Approval branch', async () => {
		expect(await ruled({}, { approvalBranch: 'none' })).toEqual([
			{ action: 'decline' },
			expect.stringContaining('Connect a Wait for Approval node'),
		]);
	});
});

describe('a task', () => {
	test('that is short is waited for without parking', async () => {
		const world = await started(question([pay(100, 1_000)]), { settings: UNASKED });
		expect([world.status, world.itemCount, world.source.polls]).toEqual(['end', 0, 2]);
	});

	test('that is long parks the execution between polls, and tells nobody', async () => {
		const world = await started(question([pay(MINUTE, MINUTE)]));
		await world.vote(world.last());
		expect(world.standing(world.last())).toMatchObject({
			state: 'working',
			progress: { total: 2 },
		});
		await world.alarm();
		expect([world.status, world.source.polls]).toEqual(['parked', 1]);
		world.now += 2 * MINUTE;
		await world.timer();
		expect([world.status, world.notices.length]).toEqual(['end', 1]);
		expect(world.audit()).toMatchObject([{ outcome: 'success', durationMs: 3 * MINUTE + 1 }]);
	});

	test("is polled while another question's request stays open", async () => {
		const world = await started([question([read(10_000)]), question([pay()])], {
			settings: { approval: 'unlessReadOnly' },
		});
		await world.alarm();
		expect(world.rows).toMatchObject([{ tool: 'read', outcome: 'success' }]);
		await world.vote(world.notices[0]);
		expect([world.status, world.notices.length]).toEqual(['end', 1]);
	});

	test('whose item reaches no wait node is waited for by the agent', async () => {
		const world = await started(question([pay(MINUTE, MINUTE, MINUTE)]), {
			settings: UNASKED,
			pathOf: () => 'rule',
		});
		expect([world.status, world.itemCount, world.source.polls]).toEqual(['end', 1, 3]);
	});

	test('parks the execution although a node on the branch left out its kind', async () => {
		const pathOf = (item) => (delete item.kind, 'wait');
		const world = await started(question([pay(MINUTE)]), { settings: UNASKED, pathOf });
		expect(world.status).toBe('parked');
		await world.alarm();
		expect(world.audit()).toMatchObject([{ outcome: 'success' }]);
	});

	test('is polled on, and not started again, when n8n goes back to an older state', async () => {
		const world = await started(question([pay(MINUTE, MINUTE)]), { settings: UNASKED });
		const before = world.snapshot();
		await world.alarm();
		await world.replay(before);
		await world.alarm();
		expect(world.source.started).toHaveLength(1);
		expect(world.audit()).toMatchObject([{ outcome: 'success' }]);
	});
});

test('whatever servers ask and people do, each call starts once, and a call that began is never audited as not run', async () => {
	const step = fc.constantFrom('ask', 'askTwo', 'visit', 'lose', 100, 4_000, MINUTE);
	const call = fc.tuple(fc.constantFrom('read', 'pay'), fc.array(step, { maxLength: 3 }));
	const turns = fc.array(fc.array(call, { minLength: 1, maxLength: 3 }), { maxLength: 2 });
	const act = fc.constantFrom('accept', 'accept', 'reject', 'wait');
	const plans = fc.array(turns, { minLength: 1, maxLength: 3 });
	const property = fc.asyncProperty(
		plans,
		fc.array(act, { minLength: 1 }),
		async (planned, acts) => {
			let count = 0;
			const numbered = ([name, steps]) => [name, { steps, n: count++ }];
			const world = await started(
				planned.map((each) => question(...each.map((turn) => turn.map(numbered)))),
			);
			for (let waits = 0; world.status === 'parked'; waits++) {
				expect(waits).toBeLessThan(300);
				const decision = acts[waits % acts.length];
				const input = ({ kind, url }) =>
					kind === 'input' && decision === 'accept' && { input: url ? {} : { amount: 1 } };
				const reply =
					decision !== 'wait' &&
					(await world.vote(world.last(), (shown) => ({ decision, ...input(shown) })));
				if (!reply.isVote) await world.alarm();
			}
			const reached = world.rows
				.filter(({ outcome }) => outcome)
				.map(({ args }) => JSON.parse(args).n);
			expect(world.source.started.map(({ n }) => n).sort()).toEqual(reached.sort());
			expect(world.rows).toHaveLength(count);
			expect(world.stored.board).toMatchObject({ entries: {}, tasks: {}, poll: null });
		},
	);
	await fc.assert(property, { ...SEEDED, numRuns: 60 });
});
