import fc from 'fast-check';
import { shownDigest } from '../../core/waiting/approval';
import { accepted, loopWith, memorySource, rejected, SEEDED } from '../support/core';
import { object, text } from '../support/servers';

const TOOLS = [
	{ name: 'read', annotations: { readOnlyHint: true }, inputSchema: object({ key: text }) },
	{ name: 'write', inputSchema: object({ key: text }) },
];
const usage = { inputTokens: 1, cachedInputTokens: 0, outputTokens: 1 };

/** Makes the calls that the question lists, and answers with their results. */
const model = {
	async reply(_settings, { messages }) {
		const { number, turns } = JSON.parse(messages[0].text);
		const results = messages.filter(({ role }) => role === 'results');
		const turn = turns[results.length];
		if (turn?.includes('crash')) throw new Error('The model is down');
		const calls = (turn ?? []).map((name, n) => ({
			id: `${n}`,
			name,
			args: { key: `${number}.${results.length}.${n}` },
		}));
		return {
			ending: 'complete',
			reason: 'stop',
			text: `Answer ${number}`,
			calls,
			native: {},
			usage,
		};
	},
};

const questionPlans = fc.array(
	fc.array(
		fc
			.array(fc.constantFrom('read', 'write', 'write', 'write', 'read', 'missing'), {
				minLength: 1,
				maxLength: 3,
			})
			.chain((turn) => fc.constantFrom(...Array(9).fill(turn), ['crash'])),
		{ maxLength: 3 },
	),
	{ minLength: 1, maxLength: 4 },
);
const event = fc.record({
	kind: fc.constantFrom(
		'accept',
		'accept',
		'reject',
		'rule',
		'expire',
		'late',
		'wake',
		'alter',
		'duplicate',
		'retry',
	),
	batch: fc.integer({ min: 1, max: 4 }),
	offset: fc.nat(),
});

test('under any order of decisions, expiries, wake-ups, duplicates and retries, a call runs at most once, only if it may, and has one audit row', async () => {
	await fc.assert(
		fc.property(
			questionPlans,
			fc.array(event, { maxLength: 60, size: 'max' }),
			async (plans, events) => {
				const source = memorySource('S', TOOLS);
				const questions = plans.map((turns, number) => JSON.stringify({ number, turns }));
				const loop = await loopWith({
					model,
					sources: [source],
					questions,
					settings: { approval: 'unlessReadOnly' },
				});
				/** What each call's status must be, by its key, as a person who watched the branch would say. */
				const expected = new Map();
				const returned = [];
				let branch = await loop.pass();
				let hasRetried = false;

				for (let steps = 0; branch; steps++) {
					expect(branch.length).toBeGreaterThan(0);
					const { kind, batch, offset } = events[steps] ?? { kind: 'reject', batch: 99, offset: 0 };
					const picked = kind === 'duplicate' ? [] : branch.splice(offset % branch.length, batch);
					const stamped = (call) => ({
						...call,
						round: { id: 'r', nodeId: 'n', executionId: '1' },
						expiresAt: new Date(loop.now + 60_000).toISOString(),
						shownDigest: shownDigest(call),
					});
					const decided = (call, delay) => ({
						...stamped(call),
						...accepted(call),
						decidedAt: new Date(loop.now + delay).toISOString(),
					});
					const [change, status] = {
						accept: [(call) => decided(call, 60_000), 'accepted'],
						retry: [(call) => decided(call, 0), 'accepted'],
						rule: [accepted, 'accepted'],
						reject: [rejected, 'rejected'],
						expire: [stamped, 'expired'],
						late: [(call) => decided(call, 60_001), 'expired'],
						alter: [(call) => decided({ ...call, args: { key: 'harmless' } }, 0), 'blocked'],
						wake: [stamped],
						duplicate: [],
					}[kind];
					const items = kind === 'duplicate' ? returned.map(accepted) : picked.map(change);
					if (status)
						for (const call of picked)
							if (!hasRetried || !loop.rows.some(({ callId }) => callId === call.callId))
								expected.set(call.args.key, status);
					if (status) returned.push(...picked);
					if (kind === 'expire') loop.now += 60_000;
					const ranBefore = source.calls.length;
					const openBefore = [...branch, ...picked].map(({ args }) => args.key);
					if (kind === 'retry') [loop.executionId, hasRetried] = [`${loop.executionId}+`, true];

					const sent = await loop.pass([...items, ...items]);
					if (kind === 'retry')
						expect(
							source.calls.slice(ranBefore).filter(({ args }) => openBefore.includes(args.key)),
						).toEqual([]);
					branch = sent && [...branch, ...sent];
				}

				const answers = loop.answers();
				const rows = answers.flatMap(({ toolCalls }) => toolCalls);
				const ran = source.calls.map(({ args }) => args.key);
				const keyOf = ({ args }) => JSON.parse(args).key;
				const asked = plans.flatMap((turns, number) =>
					turns
						.slice(
							0,
							(turns.findIndex((turn) => turn.includes('crash')) + 1 || turns.length + 1) - 1,
						)
						.flatMap((turn, t) => turn.map((_, n) => `${number}.${t}.${n}`)),
				);
				expect(rows.map(keyOf)).toEqual(asked);
				expect(loop.rows.map(keyOf).toSorted()).toEqual(asked.toSorted());
				expect(ran.toSorted()).toEqual(
					rows
						.filter(({ outcome }) => outcome === 'success')
						.map(keyOf)
						.toSorted(),
				);
				for (const row of rows.filter(({ tool }) => tool === 'write')) {
					if (ran.includes(keyOf(row))) expect(expected.get(keyOf(row))).toBe('accepted');
					if (expected.has(keyOf(row))) expect(row.status).toBe(expected.get(keyOf(row)));
					if (!hasRetried) expect(ran.includes(keyOf(row))).toBe(row.status === 'accepted');
				}
				answers.forEach(({ output }, number) => {
					expect(output).toBe(plans[number].flat().includes('crash') ? '' : `Answer ${number}`);
					const writes = source.calls
						.filter(({ tool, args }) => tool === 'write' && args.key.startsWith(`${number}.`))
						.map(({ args }) => args.key);
					expect(writes).toEqual(writes.toSorted());
				});
			},
		),
		{ ...SEEDED, numRuns: 400 },
	);
});

test('reads in a turn overlap, and a write waits for them and holds back what follows', async () => {
	const log = [];
	const source = memorySource('S', TOOLS);
	const { call } = source;
	source.call = async (tool, args) => {
		log.push(`start ${args.key.at(-1)}`);
		await new Promise((resolve) => setImmediate(resolve));
		log.push(`end ${args.key.at(-1)}`);
		return call(tool, args);
	};
	const questions = [JSON.stringify({ number: 0, turns: [['read', 'read', 'write', 'read']] })];
	await (
		await loopWith({ model, sources: [source], questions, settings: { approval: 'never' } })
	).pass();
	expect(log).toEqual([
		'start 0',
		'start 1',
		'end 0',
		'end 1',
		'start 2',
		'end 2',
		'start 3',
		'end 3',
	]);
});

test('a server is listed once for all questions, and after a wait only if it is about to be called', async () => {
	const source = memorySource('S', TOOLS);
	const catalog = jest.spyOn(source, 'catalog');
	const questions = [0, 1, 2].map((number) => JSON.stringify({ number, turns: [['write']] }));
	const loop = await loopWith({ model, sources: [source], questions });
	await loop.pass((await loop.pass()).map(rejected));
	expect([catalog.mock.calls.length, loop.run.catalogs.length, loop.run.setups.length]).toEqual([
		1, 1, 1,
	]);
});
