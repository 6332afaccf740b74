import fc from 'fast-check';
import { memorySource, SEEDED } from '../support/core';
import { object, text } from '../support/servers';
import { people, simulation, TERMS } from '../support/simulation';

const inputSchema = object({ key: text, route: { type: 'integer' } });
const TOOLS = [
	{ name: 'read', annotations: { readOnlyHint: true }, inputSchema },
	{ name: 'log', inputSchema },
	{ name: 'note', inputSchema },
	{ name: 'pay', inputSchema },
];
const SETTINGS = { approval: 'never', alwaysAsk: ['pay', 'note'] };

/** A call's `route` picks its terms, so an edit can send it to other approvers. */
const ROUTES = [
	{ approvers: people('ops') },
	{ approvers: people('ops', 'lead'), remindAfterMs: 30_000 },
	{ approvers: people('ops', 'lead', 'finance'), required: 2, timeoutMs: 90_000 },
	{ approvers: people('finance'), escalateTo: people('director') },
	{ approvers: people('lead', 'finance'), required: 2, escalateTo: people('director', 'lead') },
].map((terms) => ({ ...TERMS, ...terms }));
const WAIT_NODES = ['first wait', 'first wait', 'second wait', 'second wait', 'first wait'];

const route = fc.nat(ROUTES.length - 1);
const plannedCall = fc.tuple(
	fc.constantFrom('pay', 'pay', 'pay', 'note', 'log', 'read', 'missing'),
	route,
);
const turn = fc.oneof(
	{ weight: 12, arbitrary: fc.array(plannedCall, { minLength: 1, maxLength: 3 }) },
	fc.constant('fail'),
);
const plans = fc.array(fc.array(turn, { maxLength: 3 }), { minLength: 1, maxLength: 4 });
const event = fc.record({
	kind: fc.constantFrom(
		...Array(6).fill('accept'),
		'reject',
		'mixed',
		'edit',
		'edit',
		'alarm',
		'timer',
		'late',
		'replay',
		'retry',
	),
	pick: fc.nat(),
	route,
	crashAfter: fc
		.option(fc.nat(8), { freq: 2 })
		.chain((steps) => fc.constantFrom(null, null, steps)),
});

function questionsOf(planned) {
	return planned.map((turns, number) =>
		JSON.stringify({
			number,
			turns: turns.map((calls, t) =>
				calls === 'fail'
					? calls
					: calls.map(([name, to], n) => [name, { key: `${number}.${t}.${n}`, route: to }]),
			),
		}),
	);
}

/** Plays the events, and keeps the books as somebody would who saw only messages, replies and the server. */
async function play(planned, events, { crashesAtFirst, acceptsExpired }) {
	const source = memorySource('S', TOOLS);
	const world = simulation({
		sources: [source],
		questions: questionsOf(planned),
		settings: SETTINGS,
		pathOf: ({ tool, args }) => (tool === 'note' ? 'rule' : WAIT_NODES[args.route]),
		termsFor: ({ args }) => ROUTES[args.route],
		after: (item) =>
			acceptsExpired ? { ...item, decision: 'accept', approver: 'director' } : item,
	});
	const books = { accepts: new Map(), rejected: new Set(), lostHistory: crashesAtFirst !== null };
	const { call } = source;
	source.call = (tool, args) => {
		const { key } = args;
		if (tool.name !== 'read') expect(source.calls.map((sent) => sent.args.key)).not.toContain(key);
		expect(books.rejected).not.toContain(key);
		if (tool.name === 'pay' && !acceptsExpired) {
			const { approvers, escalateTo, required } = ROUTES[args.route];
			const { by, route: votedFor, executionId } = books.accepts.get(key);
			const eligible = [...approvers, ...escalateTo].filter(({ name }) => by.has(name));
			expect([votedFor, executionId]).toEqual([args.route, world.executionId]);
			expect(new Set(eligible.map(({ name }) => name)).size).toBeGreaterThanOrEqual(required);
		}
		return call(tool, args);
	};
	const record =
		({ approver }) =>
		(calls, decisions) =>
			decisions.forEach(({ decision, editedArgs }, place) => {
				const { key, route: to } = editedArgs ?? calls[place].args;
				if (decision === 'reject') return books.rejected.add(key);
				const before = books.accepts.get(key);
				const isSame = before?.route === to && before.executionId === world.executionId;
				const by = new Set([...(isSame ? before.by : []), approver.name]);
				books.accepts.set(key, { by, route: to, executionId: world.executionId });
			});

	const snapshots = [];
	world.stepsUntilCrash = crashesAtFirst ?? Infinity;
	await world.start();
	for (let steps = 0; world.status !== 'end'; steps++) {
		expect(steps).toBeLessThan(events.length + 100);
		const {
			kind,
			pick,
			route: to,
			crashAfter,
		} = events[steps] ?? { kind: 'alarm', crashAfter: null };
		world.stepsUntilCrash = crashAfter ?? Infinity;
		books.lostHistory ||= crashAfter !== null || ['replay', 'retry'].includes(kind);
		if (world.status === 'crashed' || kind === 'retry') {
			snapshots.length = 0;
			await world.retry();
			continue;
		}
		snapshots.push(world.snapshot());
		const notices = world.notices.filter(({ executionId }) => executionId === world.executionId);
		const notice = notices.at(-1 - (pick % Math.min(notices.length, 5)));
		if (kind === 'alarm') {
			await world.alarm();
		} else if (kind === 'timer') {
			await world.timer();
		} else if (kind === 'replay') {
			await world.replay(snapshots[pick % snapshots.length]);
			// A model that lost its turns may ask anew for what was rejected, and somebody may then accept it.
			if (world.status !== 'crashed') books.rejected.clear();
		} else if (kind === 'late') {
			world.now += 90_001;
			expect((await world.vote(notice)).status).toBe(410);
		} else {
			const decide = ({ args }) => ({
				decision:
					kind === 'reject' || (kind === 'mixed' && args.key.endsWith('1')) ? 'reject' : 'accept',
				...(kind === 'edit' && { editedArgs: { ...args, route: to } }),
			});
			await world.vote(notice, decide, record(notice));
		}
	}
	return { world, books, sent: source.calls };
}

function expectTrueAudit({ world, books, sent }, planned) {
	const keyOf = ({ args }) => JSON.parse(args).key;
	const sentKeys = sent.map(({ args }) => args.key);
	const answers = world.answers();
	const rows = answers.flatMap(({ toolCalls }) => toolCalls);
	const asked = planned.flatMap((turns, number) =>
		turns
			.slice(0, turns.includes('fail') ? turns.indexOf('fail') : undefined)
			.flatMap((calls, t) => calls.map((_, n) => `${number}.${t}.${n}`)),
	);
	expect(rows.map(keyOf)).toEqual(asked);
	expect(answers.map(({ output }) => output)).toEqual(
		planned.map((turns) => (turns.includes('fail') ? '' : 'Done')),
	);
	for (const row of rows) {
		if (row.outcome !== 'unknown')
			expect(sentKeys.includes(keyOf(row))).toBe(row.outcome === 'success');
		if (row.status === 'accepted')
			expect(JSON.parse(row.votes).length > 0 || row.approver === 'Rule').toBe(true);
	}
	if (books.lostHistory) return;
	expect(world.rows.map(keyOf).toSorted()).toEqual(asked.toSorted());
	for (const row of rows) {
		expect(row.outcome).not.toBe('unknown');
		expect(row.status === 'rejected').toBe(books.rejected.has(keyOf(row)));
	}
	planned.forEach((_, number) => {
		const writes = sent
			.filter(({ tool, args }) => tool !== 'read' && args.key.startsWith(`${number}.`))
			.map(({ args }) => args.key);
		expect(writes).toEqual(writes.toSorted());
	});
}

test('under any order of votes, edits, escalations, timers, replays and crashes, a write runs at most once, only if it may, and its row is true', async () => {
	const circumstances = fc.record({
		crashesAtFirst: fc.constantFrom(null, null, null, 0, 1, 2, 3, 5),
		acceptsExpired: fc.constantFrom(false, false, false, true),
	});
	await fc.assert(
		fc.property(
			plans,
			fc.array(event, { maxLength: 30, size: 'max' }),
			circumstances,
			async (planned, events, given) => {
				expectTrueAudit(await play(planned, events, given), planned);
			},
		),
		{ ...SEEDED, numRuns: 400 },
	);
});

test('with no crash or replay, no outcome is unknown, and each call has one row', async () => {
	const calm = event
		.filter(({ kind }) => !['replay', 'retry'].includes(kind))
		.map((each) => ({ ...each, crashAfter: null }));
	await fc.assert(
		fc.property(plans, fc.array(calm, { maxLength: 30, size: 'max' }), async (planned, events) => {
			const played = await play(planned, events, { crashesAtFirst: null, acceptsExpired: false });
			expect(played.books.lostHistory).toBe(false);
			expectTrueAudit(played, planned);
		}),
		{ ...SEEDED, numRuns: 150 },
	);
});
