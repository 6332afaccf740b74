import fc from 'fast-check';
import { fieldsOf } from '../../core/review/page/fields';
import { loadDiffer } from '../../core/review/page/textDiff';
import { riskOf } from '../../core/review/risk';
import { visible } from '../../core/review/visible';
import { problemsOf } from '../../core/schema/check';
import { SEEDED } from '../support/core';
import { boardWith, call, form, json, slotsOn, visit } from '../support/review';

const withSchema = (args, properties = {}, rest = {}) =>
	call('1', { args, inputSchema: { type: 'object', properties, ...rest } });
const fieldsFor = (shown) => fieldsOf(slotsOn(boardWith([shown]))[0]);

/** Accepts as a browser would: with every field, and Windows line ends. */
function acceptWith(shown, typed) {
	const fields = fieldsFor(shown).map(({ name, path, text }) => [
		name,
		(new Map(Object.entries(typed)).get(path.join('.')) ?? text).replaceAll('\n', '\r\n'),
	]);
	return visit({
		calls: [shown],
		wantsJson: true,
		submission: form([['submit', 'accept'], ...fields]),
	});
}

test.each([
	[{}, 'possiblyDestructive'],
	[{ readOnlyHint: false }, 'possiblyDestructive'],
	[{ destructiveHint: false }, 'writes'],
	[{ readOnlyHint: true }, 'readOnly'],
	[{ readOnlyHint: true, destructiveHint: true }, 'destructive'],
])('a tool with the annotations %j is %s', (annotations, risk) => {
	expect(riskOf({ annotations })).toBe(risk);
});

describe('unseen characters', () => {
	test.each([
		'❤\ufe0f 1\ufe0f\u20e3 👩🏽\u200d💻 🏳\ufe0f\u200d🌈',
		'🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}',
		'می\u200cخواهم',
		'क्\u200dष',
	])('%s gets no badge', (text) => expect(visible(`${text}\r\n`)).toBe(`${text}\n`));

	test.each([
		'a\u202eb',
		'a\u200db',
		'a\u200cb',
		'a\rb',
		'a\ufe0f',
		'❤\ufe0f\ufe0f',
		'🏴\u{e0068}\u{e007f}',
		'ی\u200c\u200cخ',
	])('%j gets one', (text) => expect(visible(text)).toContain('⟨U+'));
});

describe('a diff', () => {
	test('marks the changed word of a nested pair of texts', async () => {
		const edits = [{ oldText: 'Refund up to 50 euros.', newText: 'Refund up to 500 euros.' }];
		const { body } = await visit({ calls: [call('1', { args: { edits } })] });
		expect(body).toContain('Refund up to <del>50</del><ins>500</ins> euros.');
	});

	test('gives up on texts that would take too long, however many there are', async () => {
		const words = (letter) => Array.from({ length: 12_000 }, (_, n) => letter + n).join(' ');
		const [differ, before, after] = [await loadDiffer(), words('a'), words('b')];
		const started = performance.now();
		for (let pairs = 0; pairs < 100; pairs++) expect(differ(before, after)).toBeUndefined();
		expect(performance.now() - started).toBeLessThan(1_000);
	});
});

describe('an edit by fields', () => {
	const anyText = fc.oneof(
		fc.string({ unit: 'binary' }),
		fc.string({ unit: fc.constantFrom('\r', '\n', '\r\n', 'a', ' ', '\0', '\u202e') }),
	);

	test('changes only the field that was touched', async () => {
		await fc.assert(
			fc.asyncProperty(
				fc.array(
					fc.oneof(
						anyText,
						fc.integer(),
						fc.boolean(),
						fc.constant(null),
						fc.dictionary(anyText, anyText, { maxKeys: 3 }),
					),
					{ maxLength: 5 },
				),
				async (others) => {
					const args = { z: others, amount: 120, a: others };
					const [untouched] = (await acceptWith(withSchema(args), {})).decisions;
					const [touched] = (await acceptWith(withSchema(args), { amount: '60' })).decisions;
					expect(untouched).toEqual({ callId: '1', decision: 'accept' });
					expect(JSON.stringify(touched.editedArgs)).toBe(JSON.stringify({ ...args, amount: 60 }));
				},
			),
			SEEDED,
		);
	});

	test('reads a number as it was typed, or refuses it', async () => {
		await fc.assert(
			fc.asyncProperty(
				fc.string({ unit: fc.constantFrom(...'0129.-+ex, '), maxLength: 6 }),
				async (typed) => {
					const { status, decisions } = await acceptWith(
						withSchema({ n: 7 }, {}, { required: ['n'] }),
						{ n: typed },
					);
					if (status === 200) expect(decisions[0].editedArgs.n).toBe(parseFloat(typed));
					else expect([status, decisions]).toEqual([400, []]);
				},
			),
			{ ...SEEDED, numRuns: 500 },
		);
	});

	test("keeps a text's line ends, and can add and leave out optional values", async () => {
		const shown = withSchema(
			{ dos: 'a\r\nb', unix: 'a\nb', limit: 5 },
			{ urgent: { anyOf: [{ type: 'boolean' }, { type: 'null' }] } },
		);
		const { decisions } = await acceptWith(shown, {
			dos: 'a\nc',
			unix: 'a\nc',
			limit: '',
			urgent: 'true',
		});
		expect(decisions[0].editedArgs).toEqual({ dos: 'a\r\nc', unix: 'a\nc', urgent: true });
	});

	test('has no field for what the workflow fixed', () => {
		const shown = call('1', { args: { id: 'a', team: 'b' }, fixedArgNames: ['team'] });
		expect(fieldsFor(shown).map(({ path }) => path)).toEqual([['id']]);
	});

	test.each([
		['-1e999', '"n" is too large.'],
		['1,5', '"n" must be a number, such as 12 or 0.5.'],
		['0', '"n" must be at least 1.'],
	])('refuses %s at its field', async (typed, error) => {
		const { body } = await acceptWith(withSchema({ id: 'a', n: 2 }, { n: { minimum: 1 } }), {
			n: typed,
		});
		expect(body.errors).toEqual({ 'field0.1': error });
	});

	test('is refused beside an edit of the JSON', async () => {
		const submission = form({ submit: 'accept', 'field0.0': 'b', args0: '{"id": "c"}' });
		expect((await visit({ submission, wantsJson: true })).body.reason).toMatch(
			/both the fields and the JSON/,
		);
	});
});

test.each([null, 1])('-1e999 is refused in JSON, in the place of %j', async (n) => {
	const submission = form({ submit: 'accept', args0: '{"n": -1e999}' });
	const { body } = await visit({ calls: [withSchema({ n })], submission, wantsJson: true });
	expect(body.reason).toMatch(/too large/);
});

test.each([
	[{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 1, 'v must be text or null'],
	[{ anyOf: [{ type: 'integer', maximum: 9 }, { type: 'null' }] }, 10, 'v must be at most 9'],
	[{ oneOf: [{ const: 'a' }, { const: 'b' }] }, 'c', 'v must be "a" or "b"'],
	[{ oneOf: [{}, {}] }, 1, 'v does not fit what the tool takes'],
	[{ enum: ['low', 'high'] }, 'x', 'v must be one of "low", "high"'],
	[{ exclusiveMinimum: 0 }, 0, 'v must be more than 0'],
	[
		{ minLength: 2, pattern: '^T' },
		'x',
		'v must match the pattern ^T and must have at least 2 characters',
	],
	[{ format: 'email' }, 'x', 'v must be an email address'],
	[{ items: { required: ['a/b'] } }, [{}], 'v.0.a/b is required'],
	[{ additionalProperties: false }, { 'é/': 1 }, 'v.é/ is not something that the tool takes'],
])('under %j, %j is told in plain words', (schema, v, words) => {
	const problems = problemsOf({ properties: { v: schema }, additionalProperties: false }, { v });
	expect(problems.map(({ path, message }) => `${path.join('.')} ${message}`)).toEqual([words]);
});

test('the JSON API gives the same plain words', async () => {
	const submission = json({
		decisions: [{ callId: '1', decision: 'accept', editedArgs: { id: 7 } }],
	});
	expect((await visit({ submission, wantsJson: true })).body.reason).toContain('"id" must be text');
});

test('a reason is stored only with a rejection', async () => {
	const submission = form({ submit: 'choices', choice0: 'accept', reason0: 'No', reason: 'Later' });
	const { decisions } = await visit({ calls: [call('1'), call('2')], submission });
	expect(decisions.map(({ reason }) => reason)).toEqual([undefined, 'Later']);
});

test.each([{ mark: 'accept all' }, { open: '0' }, { mark: 'accept all', submit: 'accept' }])(
	'the form %j decides nothing',
	async (fields) => {
		const { status, decisions } = await visit({
			calls: [call('1'), call('2')],
			submission: form(fields),
		});
		expect([status, decisions]).toEqual([200, []]);
	},
);

test('a request that is decided in Slack shows its calls and no control', async () => {
	const board = boardWith([call('1'), call('2'), call('3')], { excludedIds: ['requester'] });
	board.requests.r.voters = 'members';
	const [main] = (await visit({ board })).body.match(/<main>.*<\/main>/s);
	expect(main).toMatch(/close.*buttons in the Slack message/s);
	expect(main).not.toMatch(/<(form|input|button|textarea)/);
});
