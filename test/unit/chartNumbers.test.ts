import fc from 'fast-check';
import { unfoundValues } from '../../core/report/numbers/unfoundValues';
import { SEEDED } from '../support/core';

const unfound = (values, result, args = {}, question = '') =>
	unfoundValues(values, [
		{ result: typeof result === 'string' ? result : JSON.stringify(result), args, question },
	]);

// Each result, values that it holds, and values that it only seems to hold.
test.each([
	[
		[
			{ id: 1, sum: 97470 },
			{ id: 2, sum: '96720.50' },
		],
		[97470, 96720.5],
		[1, 2, 3, 4],
	],
	[
		{
			columns: ['orderId', 'total'],
			rows: [
				[1, 20],
				[2, 30],
			],
		},
		[20, 30],
		[1, 2],
	],
	[
		{ year: 2026, month: 5, tickets_per_day: 7, week: 120, created_at: 99 },
		[7, 120],
		[2026, 5, 99],
	],
	[{ result: '{"rows":[120,340]}' }, [120, 340], [120340]],
	[
		['$1,200.50', '(300)', '−7', '12 %', '1 234 567', "9'876", '4.321,5 €'],
		[1200.5, -300, -7, 12, 1234567, 9876, 4321.5],
		[300, 7, 200.5],
	],
	[
		['12,34,567', '1.5e-7', '0,25', '007'],
		[1234567, 1.5e-7, 0.25],
		[7, 25],
	],
	['North: 97,470\nSouth: 96,720', [97470, 96720], [97, 470, 720]],
	['North sold 97,470, and South 96,720.\nIt took 12ms, or 3%.', [97470, 96720, 12, 3], [97, 470]],
	[
		'id,region,units,sum\n1,North,120,340\n2,"South, far",5,"96,720"',
		[120, 340, 5, 96720],
		[1, 2, 120340, 720],
	],
	['north,120,340\nsouth,150,360', [120, 340, 150, 360], [150360]],
	['Region;Summe\r\nNord;97.470,25\r\nSüd;3,5', [97470.25, 3.5], [25, 5]],
	['id\tn\n7\t41', [41], [7]],
	[
		'Sales:\n\n| # | Day | 2025 |\n|--|--|--:|\n| 1 | 2026-05-03 | **1,200** |\n| 2 | May 4 | -$8 |',
		[1200, -8],
		[1, 2, 3, 4, 5, 2025, 2026, 8],
	],
	["[{'id': 3, 'n': 41}, {'id': 4, 'n': Decimal('7.5')}]", [41, 7.5], [3, 4]],
	['Found:\n{"id":3,"n":[120,340]}\n{"id":4,"n":6}', [120, 340, 6], [3, 4]],
	['Found:\n{\n  "id": 3,\n  "n": 41,\n  "m": [\n    5,\n    6\n  ]\n}', [41, 5, 6], [3]],
	[
		'T1 INV-2 #3 a_4 10.0.0.5 v6.1 550e8400-e29b-41d4 https://x.test/?n=8 has 41',
		[41],
		[1, 2, -2, 3, 4, 5, 6.1, 8, 550],
	],
	[
		'2026-05-01T12:30:45Z, 07/08/2024, Jan 9, 2023 at 10:15 and 11 March 2022',
		[],
		[2026, 5, 1, 12, 30, 45, 7, 8, 9, 2023, 10, 15, 11, 2022],
	],
	['1. North 40\n2. South 50', [40, 50], [1, 2]],
])('reads the quantities of %j', (result, held, seeming) => {
	expect(unfound([...held, ...seeming], result)).toEqual(seeming);
});

test('what a result repeats of the call or the question vouches for nothing', () => {
	const args = { sql: 'SELECT "n" FROM t WHERE n > 30 LIMIT 5', limit: 10, least: 41 };
	const question = 'Show the top 3';
	const data = { ...args, asked: question, rows: [{ n: 41 }] };
	for (const result of [data, `Ran: ${JSON.stringify(data)}`, `${args.sql}\nlimit=10\nn: 41`])
		expect(unfound([30, 5, 10, 3, 41], result, args, question)).toEqual([30, 5, 10, 3]);
});

test('nor does a statement that DBHub repeats from a script', () => {
	const statements = ['SELECT n\nFROM t LIMIT 5', 'SELECT n FROM u WHERE n > 30'];
	const result = { statements: statements.map((sql) => ({ sql, rows: [{ n: 41 }] })) };
	expect(unfound([5, 30, 41], result, { sql: `${statements.join(';\n')};` })).toEqual([5, 30]);
});

test.each([
	[97470.26, [97470.3, 97470, 97500, 97000], [97471, 97470.2, 97400, 100000, 97.5, -97470]],
	[0.126, [0.13, 0.1], [0.12, 12.6]],
	[-99.7, [-100], [100, -99]],
	[14, [14], [10, 15]],
])('%d may be rounded', (value, near, far) => {
	expect(unfound([...near, ...far], [value])).toEqual(far);
});

test('a number is found however a locale writes it', () => {
	const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'sv-SE');
	const cents = fc.integer({ min: -1e12, max: 1e12 });
	fc.assert(
		fc.property(cents, locale, (amount, name) => {
			const written = (amount / 100).toLocaleString(name);
			for (const result of [
				{ n: written },
				`a,n\nx,"${written}"`,
				`|n|\n|-|\n|${written}|`,
				`It is ${written}.`,
			])
				expect([result, unfound([amount / 100], result)]).toEqual([result, []]);
		}),
		SEEDED,
	);
});

test('no text holds a value that has none of its digits', () => {
	const unit = fc.constantFrom(...'12,.;|"[]{}:\n -a');
	fc.assert(
		fc.property(fc.string({ unit, maxLength: 60 }), (text) => {
			expect(unfound([777], text)).toEqual([777]);
		}),
		SEEDED,
	);
});
