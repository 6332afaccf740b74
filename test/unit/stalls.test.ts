import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { violationOf } from '../../core/schema/check';
import { renderTemplate } from '../../core/template';
import { cpuMs, inTurn } from '../../core/timeLimit';
import { SEEDED } from '../support/core';
import { object, text } from '../support/servers';
import { LOOPING, SENTENCE, SLOW_INPUTS, WORDS } from '../support/slowInputs';
import { run } from '../support/tasks';

async function faultsOf(...names) {
	const program = ['--max-old-space-size=256', '--import=tsx', 'test/support/timeSlowInputs.ts'];
	const output = await run(process.execPath, [...program, ...names], { timeout: 200_000 });
	return output.split('\n').map((line) => {
		const { name, answers, stallMs } = JSON.parse(line);
		const isWrong = (answer) => answer.startsWith('Crashed') || !SLOW_INPUTS[name][0].test(answer);
		return [...answers.filter(isWrong), ...(stallMs > 250 ? [`Stalled for ${stallMs} ms`] : [])];
	});
}

describe('in a heap of 256 MB, an answer comes with no stall over 250 ms', () => {
	const names = Object.keys(SLOW_INPUTS);
	let faults;
	beforeAll(async () => (faults = await faultsOf(...names)));

	test.each(names)('%s', async (name) => {
		// The time limit itself is by the clock, so a burst of load can upset one measurement.
		if (faults[names.indexOf(name)].length > 0) expect(await faultsOf(name)).toEqual([[]]);
	});
});

test('the keywords that are rewritten for speed mean what Ajv takes them to', async () => {
	const words = ['', 'a', 'ab', 'b', 'A1', 'a\n', '\r', '\u00a0', 'é', '.'];
	const pattern = fc.constantFrom(
		...[
			'^a',
			'b$',
			'^.$',
			'^[.]$',
			'^\\.$',
			'^\\s$',
			'^\\p{L}+$',
			'^[^]$',
			'\\bb',
			'^\\w{1,2000}$',
		],
		...['^(?!a)', '(?<=a)b', '^(?=.*\\d)(?=.*[A-Z]).{2,}$', '^(.)\\1?$'],
	);
	const longEnum = ['a', ...Array.from({ length: 200 }, (_, n) => `v${n}`)];
	const { schema, value } = fc.letrec((tie) => {
		const child = fc.oneof(
			{ maxDepth: 2 },
			fc.constantFrom(true, false, text, { enum: longEnum }),
			tie('schema'),
		);
		const word = fc.constantFrom(...words);
		const entry = fc.oneof({ maxDepth: 2 }, fc.oneof(word, fc.nat(1)), tie('value'));
		const keywords = {
			pattern,
			patternProperties: fc.dictionary(pattern, child, { maxKeys: 2 }),
			properties: fc.dictionary(word, child, { maxKeys: 2 }),
			additionalProperties: child,
			propertyNames: child,
			items: child,
			uniqueItems: fc.boolean(),
		};
		return {
			schema: fc.record(keywords, { requiredKeys: [], noNullPrototype: true }),
			value: fc.oneof(
				word,
				fc.array(entry, { maxLength: 3 }),
				fc.dictionary(word, entry, { maxKeys: 3, noNullPrototype: true }),
			),
		};
	});
	const ajv = new Ajv({ strict: false });
	await fc.assert(
		fc.property(schema, fc.array(value, { minLength: 10 }), (rules, values) => {
			const isValid = ajv.compile(rules);
			expect(values.map((each) => !violationOf(rules, each))).toEqual(
				values.map((each) => isValid(each)),
			);
		}),
		SEEDED,
	);
});

test('a character beyond 16 bits counts as one', () => {
	expect([
		violationOf({ pattern: '^.$' }, '😀'),
		violationOf({ pattern: '^(?!a).$' }, '😀'),
	]).toEqual([undefined, undefined]);
});

test('a URL must still be one', () => {
	expect(violationOf({ format: 'url' }, 'http://a b')).toBe('String does not match format "url"');
});

test('1,000 ordinary checks take a fraction of a second', () => {
	const schema = object({ id: text, note: { pattern: WORDS }, link: { format: 'url' } }, ['id']);
	const args = { id: 'T1', note: SENTENCE, link: 'https://example.com/a' };
	violationOf(schema, args);
	const started = cpuMs();
	for (let count = 0; count < 1_000; count++) expect(violationOf(schema, args)).toBeUndefined();
	expect(cpuMs() - started).toBeLessThan(1_000);
});

test('a schema that was slow takes values again once the event loop has turned', async () => {
	const schema = { pattern: `^(?=.)${WORDS}` };
	expect(await inTurn(() => violationOf(schema, `${SENTENCE}.`))).toContain('limit');
	expect(await inTurn(() => violationOf(schema, SENTENCE))).toBeUndefined();
});

test('a short template does not wait for a long one', async () => {
	const long = renderTemplate('T', LOOPING, {}).catch(() => 'long');
	expect(await Promise.race([long, renderTemplate('T', 'short', {})])).toBe('short');
	await long;
});
