import { LONGEST_HOLD_MS, RequestAhead } from '../../core/models/requestAhead';
import { fakeClock } from '../support/fakeClock';

/** Sends requests together, and gives the time at which each left. A reply takes a second. */
function sender() {
	const clock = fakeClock();
	const ahead = new RequestAhead(clock);
	async function send(...requests) {
		const start = clock.now();
		const leftAt = [];
		const all = requests.map(({ prefixes = ['a'], ms = 1_000, beginsAfter, fails }, index) =>
			ahead.send(prefixes, async (onBegun) => {
				leftAt[index] = clock.now() - start;
				if (beginsAfter) void clock.sleep(beginsAfter).then(onBegun);
				await clock.sleep(ms);
				if (fails) throw new Error('refused');
			}),
		);
		const results = await clock.run(Promise.allSettled(all));
		expect(results.map(({ status }) => status === 'rejected')).toEqual(
			requests.map(({ fails }) => fails === true),
		);
		return leftAt;
	}
	return { clock, send };
}

test.each([
	['the others follow the first reply', [{}, {}, {}], [0, 1_000, 1_000]],
	['or its beginning', [{ beginsAfter: 200 }, {}, {}], [0, 200, 200]],
	['nothing to cache holds nothing', [{ prefixes: [] }, { prefixes: [] }], [0, 0]],
	['another prefix is not held', [{}, { prefixes: ['b'] }], [0, 0]],
	['the next takes the place of one that fails', [{ ms: 50, fails: true }, {}, {}], [0, 50, 1_050]],
	[
		'a reply that began and then failed has written the entry',
		[{ beginsAfter: 20, ms: 50, fails: true }, {}, {}],
		[0, 20, 20],
	],
	['one that hangs is given up', [{ ms: 300_000 }, {}, {}], [0, LONGEST_HOLD_MS, LONGEST_HOLD_MS]],
	[
		'failures in a row share one limit',
		Array(5).fill({ ms: 2_000, fails: true }),
		[0, 2_000, 4_000, LONGEST_HOLD_MS, LONGEST_HOLD_MS],
	],
	[
		'each system prompt is written once, after the tools',
		['x', 'x', 'y', 'y'].map((system) => ({ prefixes: ['tools', system] })),
		[0, 1_000, 1_000, 2_000],
	],
])('%s', async (_name, requests, leftAt) => {
	expect(await sender().send(...requests)).toEqual(leftAt);
});

test('a request goes ahead again only when the entry has expired', async () => {
	const { clock, send } = sender();
	await send({});
	for (const minutes of [4, 4]) {
		await clock.run(clock.sleep(minutes * 60_000));
		expect(await send({}, {})).toEqual([0, 0]);
	}
	await clock.run(clock.sleep(5 * 60_000));
	expect(await send({}, {})).toEqual([0, 1_000]);
});
