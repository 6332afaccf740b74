import fc from 'fast-check';
import { questionFields } from '../../core/review/page/question/questionFields';
import { withOffset } from '../../core/review/page/question/wallClock';
import { reportList } from '../../core/review/page/standingPage';
import { standingInWords } from '../../core/review/standingInWords';
import { readVisitAddress } from '../../core/review/visitAddress';
import { close } from '../../core/waiting/board';
import { reportsOn } from '../../core/waiting/standing';
import { SEEDED } from '../support/core';
import { outsideText } from '../support/outsideText';
import { boardWith, BOOKING, call, form, json, question, slotsOn, visit } from '../support/review';

const mainOf = async (calls) => (await visit({ calls })).body.match(/<main>.*<\/main>/s)[0];
const submit = (calls, submission) => visit({ calls, submission, wantsJson: true });
const fieldOf = (schema) =>
	questionFields(slotsOn(boardWith([question('1', { v: schema })]))[0], 'UTC')[0];
const answer = (schema, typed, rest) =>
	submit(
		[question('1', { v: schema }, rest)],
		form({ submit: 'answer', 'answer0.0': typed, timeZone: 'Europe/Berlin' }),
	);

describe("a server's form", () => {
	test.each([
		[
			{ type: 'string', enum: ['a', 'b'], enumNames: ['A'], default: 'b' },
			'choice',
			'"b"',
			['A', 'b'],
		],
		[{ oneOf: [{ const: 1, title: 'One' }], default: 2 }, 'choice', '', ['One']],
		[
			{ anyOf: [{ type: 'boolean' }, { type: 'null' }], default: null },
			'choice',
			'',
			['Yes', 'No'],
		],
		[
			{ type: 'array', items: { enum: ['a', 'b'] }, default: ['b', 'c'] },
			'several',
			'"b"',
			['a', 'b'],
		],
		[{ type: 'integer', default: 'many' }, 'number', '', []],
		[
			{ type: 'string', format: 'date-time', default: '2030-01-01T10:00:00+01:00' },
			'dateTime',
			'2030-01-01T09:00',
			[],
		],
		[{ type: 'string', default: 'a\u202eb' }, 'json', '"a\\u202eb"', []],
		[{ type: 'object' }, 'json', '', []],
		[true, 'text', '', []],
	])('draws %j', (schema, kind, text, titles) => {
		const field = fieldOf(schema);
		expect([field.kind, field.text, field.options.map(({ title }) => title)]).toEqual([
			kind,
			text,
			titles,
		]);
	});

	test.each([
		[{ type: 'number' }, ' 0.5 ', { v: 0.5 }],
		[{ type: 'string' }, '', {}],
		[{ type: 'string', default: 'x' }, '', { v: '' }],
		[{ type: 'string', format: 'email' }, 'a@example.com ', { v: 'a@example.com' }],
		[
			{ type: 'string', format: 'date-time' },
			'2030-07-01T09:00',
			{ v: '2030-07-01T09:00:00+02:00' },
		],
		[{ type: 'array', items: { type: 'number' } }, '[1]', { v: [1] }],
		[{ type: 'array', items: { enum: ['a'] }, default: ['a'] }, '', { v: [] }],
	])('under %j reads %j', async (schema, typed, input) => {
		expect((await answer(schema, typed)).decisions).toEqual([
			{ callId: '1', decision: 'accept', input },
		]);
	});

	test.each([
		[{ type: 'integer' }, '1.5', 'must be a whole number'],
		[{ type: 'boolean' }, '', 'is required'],
		[{ type: 'string', format: 'uri' }, 'example', 'must be a full web address'],
		[{ type: 'string', format: 'date' }, '2030-02-30', 'must be a date, such as 2030-12-31'],
		[{ type: 'array', items: { enum: ['a'] }, minItems: 1 }, '', 'must have at least 1 item'],
	])('under %j refuses %j at its field', async (schema, typed, words) => {
		const { body, decisions } = await answer({ ...schema, title: 'It' }, typed, {
			required: ['v'],
		});
		expect([body.errors, decisions]).toEqual([{ 'answer0.0': `"It" ${words}.` }, []]);
	});

	test('of any shape is drawn, and answered or refused', async () => {
		const keyword = fc.constantFrom(
			'type',
			'enum',
			'enumNames',
			'oneOf',
			'anyOf',
			'items',
			'default',
			'title',
			'format',
			'const',
			'$ref',
		);
		const value = fc.oneof(
			fc.jsonValue({ maxDepth: 2 }),
			fc.constantFrom('string', 'array', 'boolean', 'date-time'),
		);
		await fc.assert(
			fc.asyncProperty(fc.dictionary(keyword, value), fc.string(), async (schema, typed) => {
				expect(await mainOf([question('1', { v: schema })])).toContain('answer0.0');
				expect([200, 400]).toContain((await answer(schema, typed)).status);
			}),
			{ ...SEEDED, numRuns: 500 },
		);
	});

	test('of a great size is drawn quickly, and can be answered', async () => {
		const many = (length, value) =>
			Object.fromEntries(Array.from({ length }, (_, n) => [`f${n}`, value]));
		const choice = { type: 'string', enum: Object.keys(many(500, 0)) };
		const started = performance.now();
		await mainOf([question('1', many(200, choice))]);
		expect(performance.now() - started).toBeLessThan(1_000);
		const whole = form({ submit: 'answer', 'answer0.0': '{"f7": 1}' });
		const { decisions } = await submit([question('1', many(201, { type: 'number' }))], whole);
		expect(decisions[0].input).toEqual({ f7: 1 });
	});

	test('gets no element from outside text', async () => {
		const tagsWith = async (text) => {
			const titled = [{ const: text, title: text }];
			const properties = {
				[text]: { type: 'string', description: text, default: text },
				one: { title: text, oneOf: titled },
				some: { type: 'array', title: text, items: { anyOf: titled } },
			};
			const calls = [
				question('1', properties, { message: text }),
				question('2', {}, { url: `https://a.example/${text}` }),
			];
			const progress = { progress: 1, message: text };
			const markup = (await mainOf(calls)) + reportList([{ state: 'working', progress }]).markup;
			return markup.match(/<(?!\/?mark)\/?\w+/g).join('');
		};
		const plain = await tagsWith('plain');
		await fc.assert(
			fc.asyncProperty(outsideText, async (text) => expect(await tagsWith(`x${text}`)).toBe(plain)),
			SEEDED,
		);
	});
});

test('a time that is picked means that time in the zone of the form', () => {
	const times = fc.date({
		min: new Date('1980-01-01'),
		max: new Date('2100-01-01'),
		noInvalidDate: true,
	});
	fc.assert(
		fc.property(times, (date) => {
			const picked = date.toISOString().slice(0, 16);
			expect(withOffset(picked, 'Asia/Kolkata')).toBe(`${picked}:00+05:30`);
		}),
		SEEDED,
	);
});

describe('no answer is sent unseen', () => {
	const confirm = question('q', { sure: { type: 'boolean', default: true } });

	test.each([
		['one click', [confirm], form({ submit: 'accept' })],
		['one click on a mixed round', [call('1'), confirm], form({ submit: 'accept' })],
		['one word for several', [confirm, question('2')], form({ submit: 'answer' })],
		[
			'a round with no mark on it',
			[call('1'), confirm],
			form({ submit: 'choices', choice0: 'accept' }),
		],
		['JSON with no input', [confirm], json({ decisions: [{ callId: 'q', decision: 'accept' }] })],
	])('by %s', async (_name, calls, submission) => {
		expect(await submit(calls, submission)).toMatchObject({ status: 400, decisions: [] });
	});

	test('by marking all calls', async () => {
		const { body } = await visit({
			calls: [call('1'), confirm],
			submission: form({ mark: 'accept all' }),
		});
		expect(body.match(/name="choice\d" value="\w+" checked/g)).toEqual([
			'name="choice0" value="accept" checked',
		]);
	});

	test('and one click declines', async () => {
		const { body, decisions } = await submit([BOOKING], form({ submit: 'reject' }));
		expect([body.title, decisions]).toEqual([
			'Declined',
			[{ callId: 'booking', decision: 'reject' }],
		]);
	});
});

describe('the JSON API', () => {
	const input = { name: 'Guest', seats: 2, room: 'a' };
	const send = (shown, fields) =>
		submit([shown], json({ decisions: [{ callId: shown.callId, decision: 'accept', ...fields }] }));

	test('takes an answer', async () => {
		expect((await send(BOOKING, { input })).decisions[0].input).toEqual(input);
	});

	test.each([
		[BOOKING, { input: { ...input, seats: '2' } }, '"seats" must be a whole number'],
		[BOOKING, { input: { ...input, seat: 2 } }, '"seat" was not asked for'],
		[BOOKING, { input: [] }, '"input" is not a JSON object'],
		[BOOKING, { input, editedArgs: { id: 'b' } }, 'cannot be edited'],
		[call('1'), { input: {} }, 'asks for no "input"'],
	])('refuses what does not fit (%#)', async (shown, fields, words) => {
		const { status, body, decisions } = await send(shown, fields);
		expect([status, body.reason, decisions]).toEqual([400, expect.stringContaining(words), []]);
	});
});

describe('an address to visit', () => {
	test.each([
		['https://pay.example.com.au/a', []],
		['https://pаypal.com/', [/imitate.*pаypal\.com/]],
		['https://bank.com@evil.example/', [/before the @/]],
		['https://bank.com.evil.example/', [/starts like/]],
		['http://0x7f.1/', [/number/, /not encrypted/]],
	])('%s has its warnings', (url, warnings) => {
		expect(readVisitAddress(url).warnings).toEqual(
			warnings.map((each) => expect.stringMatching(each)),
		);
	});

	test('is shown in full, with its host set apart', async () => {
		expect(
			await mainOf([question('1', {}, { url: 'https://a.example@b.example/c?d=@#e' })]),
		).toContain('noreferrer">https://a.example@<b>b.example</b>/c?d=@#e</a>');
	});

	test.each([
		'javascript:alert(1)',
		' JaVa\nScript:alert(1)',
		'data:text/html,x',
		'//a.example',
		'',
	])('%j is no link', async (url) => {
		const main = await mainOf([question('1', {}, { url })]);
		expect([main.includes('<a '), main.includes('not a web address')]).toEqual([false, true]);
	});
});

test.each([
	['answer', 'The question was answered by ops.'],
	['decline', 'The question was declined by ops.'],
	[undefined, 'The question expired.'],
])('after the mark %s, the ending of a question says so', async (mark, words) => {
	const board = boardWith([question('q'), call('1')]);
	const said = (phase) => standingInWords(reportsOn(board, board.requests.r, phase)[0]);
	expect(said('parked')).toBe('It has begun, and the server is waiting for an answer.');
	expect(said('failed')).not.toMatch(/not run|expired/);
	if (mark) await visit({ board, submission: form({ submit: 'choices', choice0: mark }) });
	else close(board, board.entries.q, { kind: 'expired' });
	expect(said('running')).toBe(`${words} The call goes on.`);
	delete board.entries.q;
	board.outcomes.q = { status: 'accepted', outcome: 'success', approver: 'lead' };
	expect(said('ended')).toBe(`${words} It ran and succeeded.`);
});
