import fc from 'fast-check';
import { parseFragment } from 'parse5';
import { answerHtml } from '../../core/answer/mail/answerHtml';
import { argumentLabels } from '../../core/report/argumentLabels';
import { SEEDED } from '../support/core';
import { COSTLY_ANSWERS } from '../support/slowInputs';

const htmlOf = (output, rest = {}, images = []) =>
	answerHtml(
		{ output, finishReason: 'answered', errorMessage: null, summary: '', ...rest },
		images,
	);
const within = (node) => (node.childNodes ?? []).flatMap((child) => [child, ...within(child)]);
const elements = (html) => within(parseFragment(html)).filter(({ tagName }) => tagName);
const textOf = (node) =>
	within(node)
		.map(({ value }) => value ?? '')
		.join('');
const attribute = ({ attrs }, wanted) => attrs.find(({ name }) => name === wanted)?.value;

describe("an Answer's HTML", () => {
	test('sets columns of numbers flush right, in each table', () => {
		const html = htmlOf(
			[
				'| Team | Sales | Change | Day | State |\n|:--|:--|--|--|:-:|',
				'| 3M | **$97,470.50** | −3.5 % | 2027-01-04 | ok |',
				'| Print | 1 200 € | n/a | 2027-01-05 | ok |\n',
				'| Count | Name |\n|--|--|\n| 12 ms | x |',
			].join('\n'),
		);
		const alignments = (tag) =>
			elements(html)
				.filter(({ tagName }) => tagName === tag)
				.map((cell) => /text-align:(\w+)/.exec(attribute(cell, 'style'))[1]);
		const row = ['left', 'right', 'right', 'left', 'center'];
		expect(alignments('th')).toEqual([...row, 'right', 'left']);
		expect(alignments('td')).toEqual([...row, ...row, 'right', 'left']);
	});

	test('runs and fetches nothing, whatever the text', async () => {
		const pieces = fc.constantFrom(
			...[
				'![a](http://h/a)',
				'![r]',
				'\n\n[r]: http://h/r "t"\n\n',
				'[a](javascript:x)',
				'[a](',
				')',
			],
			...['<img src=http://h/b>', '<script>', '<style>', '<http://h/c>', '<br>', '<br onload=x>'],
			...['[a](data:image/png;base64,AA)', '[a](//h)', '\n```"><b>\n', '\n|a|b|\n|-|-|\n', '|'],
			...['"', '`', '\n', '# ', '> ', '- ', '7. ', '*', '&lt;', '\\', 'x'],
		);
		const allowed =
			/^(div|p|a|br|hr|em|strong|s|code|pre|h[3-6]|[uo]l|li|blockquote|t(able|head|body|r|h|d))$/;
		await fc.assert(
			fc.property(fc.array(pieces, { maxLength: 25, size: 'max' }), (parts) => {
				for (const { tagName, attrs } of elements(htmlOf(parts.join('')))) {
					expect(tagName).toMatch(allowed);
					for (const { name, value } of attrs)
						expect(`${name}=${value}`).toMatch(/^(style=[^(]*$|start=\d+$|href=http:\/\/)/);
				}
			}),
			SEEDED,
		);
	});

	test('keeps JSON as it is, and breaks a line in a cell', () => {
		const json = JSON.stringify({ sql: 'a *b* \\ <c>' });
		expect(textOf(parseFragment(htmlOf(json)))).toBe(json);
		expect(htmlOf('|a|\n|-|\n|b<br/>c|')).toContain('b<br>c');
	});

	test('says that a question failed or ran out of steps, and what it had done', () => {
		const summary = '- `close_ticket`: accepted, success';
		const failed = htmlOf('', { finishReason: 'error', errorMessage: 'It is down.', summary });
		expect(textOf(parseFragment(failed))).toMatch(/not be answered.*It is down.*close_ticket/s);
		expect(htmlOf('So far', { finishReason: 'maxSteps' })).toMatch(/incomplete.*So far/s);
	});

	test.each(Object.keys(COSTLY_ANSWERS))('stays small with %s', (name) => {
		expect(htmlOf(COSTLY_ANSWERS[name]).length).toBeLessThan(2_000_000);
	});
});

describe("the arguments in a summary's lines", () => {
	test('keep the part in which long ones differ', () => {
		const sql = (month) =>
			`SELECT region, product, SUM(amount) AS total FROM sales JOIN products USING (id) WHERE month = '${month}' GROUP BY region, product ORDER BY total`;
		expect(argumentLabels([{ sql: sql('2026-11') }, { sql: sql('2026-12') }])).toEqual([
			expect.stringMatching(/^sql: "SELECT region.*….*'2026-11'.*…$/),
			expect.stringMatching(/^sql: "SELECT region.*….*'2026-12'.*…$/),
		]);
	});

	test('differ whenever the arguments do, and split no character', async () => {
		const part = fc.constantFrom('a', 'b', '😀', '😁', 'x'.repeat(70), 'y'.repeat(31));
		const text = fc.array(part, { maxLength: 6 }).map((parts) => parts.join(''));
		await fc.assert(
			fc.property(fc.uniqueArray(text, { maxLength: 8 }), (texts) => {
				const labels = argumentLabels(texts.map((q) => ({ q })));
				expect(new Set(labels).size).toBe(texts.length);
				expect(labels.every((label) => label.isWellFormed())).toBe(true);
			}),
			SEEDED,
		);
	});
});
