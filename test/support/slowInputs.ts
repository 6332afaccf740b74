import * as fc from 'fast-check';
import { answerHtml } from '../../core/answer/mail/answerHtml';
import { readToolResult, resultAsText } from '../../core/mcp/result';
import { argumentLabels } from '../../core/report/argumentLabels';
import { markedText } from '../../core/review/html';
import { codeBlock, inlineCode } from '../../core/review/markdown';
import { visibleJson } from '../../core/review/visible';
import { violationOf } from '../../core/schema/check';
import { fitSchema } from '../../core/schema/fit';
import { checkTemplate, renderTemplate } from '../../core/template';
import { excerpt, plainKey, splitList, withoutCodeFence } from '../../core/text';

export const WORDS = '^([a-zA-Z0-9]+\\s?)*$';
export const SENTENCE = 'Please close the ticket about the quarterly billing report today';
export const LOOPING =
	'{% assign r = (1..900) %}{% for a in r %}{% for b in r %}{% for c in r %}{{ nil }}{% endfor %}{% endfor %}{% endfor %}';
export const INTERNAL_URL = 'http://internalbillingreportingserviceproduction:8080/a';
export const COSTLY_ANSWERS = {
	'a long table': `|a|b|\n|-|-|\n${'|1|2|\n'.repeat(500_000)}`,
	'the largest table that is drawn': `|a|b|\n|-|-|\n${'|1|2|\n'.repeat(3_700)}`,
	'short rows': `${'|a'.repeat(250)}\n${'|-'.repeat(250)}\n${'x\n'.repeat(250)}\n`.repeat(40),
	'a repeated reference': `[r]: http://h/${'a'.repeat(20_000)}\n\n${'[r] '.repeat(7_000)}`,
	'open brackets': '[*'.repeat(25_000),
};

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const keyed = (length, make) => Object.fromEntries(times(length, (n) => [`key${n}`, make(n)]));
const ref = (name) => ({ $ref: `#/$defs/${name}` });
const rows = (length) => times(length, (id) => ({ id, name: `Customer number ${id}` }));
const samples = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 20270102, numRuns });
const joined = (parts, maxLength) =>
	fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((all) => all.join(''));

/** Each level uses the next one twice. */
export const doubling = (keyword, last) => ({
	...ref(0),
	$defs: { ...times(40, (n) => ({ [keyword]: [ref(n + 1), ref(n + 1)] })), 40: last },
});

const check = (schema, value) => () => violationOf(schema, value) ?? 'valid';
const fit = (schema) => () => fitSchema(schema) && 'fitted';
const render =
	(template, data = {}) =>
	async () =>
		`${(await renderTemplate('T', template, data)).length} characters`;
const read = (result) => () => `${resultAsText(readToolResult(result)).length} characters`;

const TOO_SLOW = /longer than the limit of 150 ms/;
const ANYTHING = /./;

/** For each input: the answer that it must get, and the steps that ask, with a pause after each. */
export const SLOW_INPUTS = {
	'a sentence that matches': [/^valid$/, () => check({ pattern: WORDS }, SENTENCE)],
	'a sentence that does not': [
		/does not match the pattern \^\(\[a-zA-Z0-9/,
		() => check({ pattern: WORDS }, `${SENTENCE}.`),
	],
	'a sentence that matches only the second choice': [
		/^valid$/,
		() => check({ pattern: `${WORDS}|\\.$` }, `${SENTENCE}.`),
	],
	'a pattern that needs backtracking, 1,000 times': [
		/the pattern \^\(\?=\.\).*limit of 150 ms/,
		() => {
			const step = check({ pattern: `^(?=.)${WORDS}` }, `${SENTENCE}.`);
			return () => times(1_000, step)[0];
		},
	],
	'a pattern that is slow to compile': [
		/^valid$/,
		() => check({ pattern: `(?=.)${'(?:a?|b?)'.repeat(20)}cdef` }, 'cdef'),
	],
	'a pattern that is slow to parse': [
		/^valid$/,
		() => check({ format: 'regex' }, '[\\p{L}\\p{N}]'.repeat(1_500)),
	],
	patternProperties: [
		/^valid$/,
		() => check({ patternProperties: { [WORDS]: false } }, { [`${SENTENCE}.`]: 1 }),
	],
	propertyNames: [
		/does not match the pattern/,
		() => check({ propertyNames: { pattern: WORDS } }, { [`${SENTENCE}.`]: 1 }),
	],
	'an internal URL': [/^valid$/, () => check({ format: 'url' }, INTERNAL_URL)],
	'every format': [
		ANYTHING,
		async () => {
			const { format } = await import('@cfworker/json-schema');
			const texts = ['a', 'a.', '/a', 'é', '{a', '1:'].map((unit) => `a:${unit.repeat(50_000)} `);
			return Object.keys(format).flatMap((name) =>
				texts.map((text) => check({ format: name }, text)),
			);
		},
	],
	'50,000 unique items': [/^valid$/, () => check({ uniqueItems: true }, times(50_000, String))],
	'5,000 unique objects': [/^valid$/, () => check({ uniqueItems: true }, rows(5_000))],
	'a long enum': [
		/^valid$/,
		() =>
			check(
				{ items: { enum: times(20_000, (n) => `v${n}`) } },
				times(5_000, (n) => `v${19_999 - n}`),
			),
	],
	'200,000 wrong items': [
		/0: Instance type "number"|limit of 150 ms/,
		() => check({ items: { type: 'string' } }, times(200_000, Number)),
	],
	'allOf that doubles': [TOO_SLOW, () => check(doubling('allOf', {}), 1)],
	'anyOf that doubles its errors': [
		/cannot be checked/,
		() => check(doubling('anyOf', { type: 'string' }), 1),
	],
	'a reference to itself': [/cannot be checked/, () => check({ $ref: '#' }, 1)],
	'a long description, referred to often': [
		/limit of 1 MB/,
		() =>
			fit({
				properties: keyed(2_000, () => ref('a')),
				$defs: { a: { description: 'a'.repeat(500_000) } },
			}),
	],
	'a long key above many subschemas': [
		/limit of/,
		() => fit({ properties: { ['a'.repeat(200_000)]: { properties: keyed(20_000, () => ({})) } } }),
	],
	'a union with long lists of required names': [
		/^fitted$/,
		() => fit({ anyOf: times(2, () => ({ required: times(20_000, (n) => `k${n}`) })) }),
	],
	'many keys under many branches': [
		/^20000$/,
		() => {
			const anyOf = times(500, (n) => ({ properties: { [`p${n}`]: {} } }));
			const { restore } = fitSchema({ properties: { a: { anyOf } } });
			return () => Object.keys(restore({ a: keyed(20_000, Number) }).a).length;
		},
	],
	'a deep list written as a string': [
		/^string$/,
		() => () =>
			typeof fitSchema({ properties: { a: { type: 'array' } } }).restore({
				a: '['.repeat(50_000) + ']'.repeat(50_000),
			}).a,
	],
	'random patterns': [
		ANYTHING,
		async () => {
			const parts = [
				'a?',
				'(a|b?)',
				'(?:a?|b?)',
				'(a+)+',
				'(|)',
				'(?:\\S|)(?:\\S|)(?:\\S|)',
				'\\p{L}?',
				'\\b',
				'.{1,900}',
				'(?=a*)',
				'(?<!b)',
				'(a?)\\1',
				'(\\S?\\S?a){3}',
				'$',
				'[',
			];
			return (await samples(joined(parts, 12), 120)).map((pattern) =>
				check({ pattern }, `${'a'.repeat(24)}ā!`),
			);
		},
	],
	'random schemas': [
		/^(?!.*(TypeError|not a function|not iterable|Cannot read))/,
		async () => {
			const { schema } = fc.letrec((tie) => {
				const child = fc.oneof(
					{ maxDepth: 3 },
					fc.constantFrom({}, false, ref('a')),
					tie('schema'),
				);
				const list = fc.array(child, { maxLength: 3 });
				const map = fc.dictionary(fc.constantFrom('a', WORDS, '(', '__proto__'), child, {
					maxKeys: 2,
				});
				const keywords = {
					allOf: list,
					oneOf: list,
					items: child,
					not: child,
					properties: map,
					patternProperties: map,
					uniqueItems: fc.boolean(),
				};
				return { schema: fc.record(keywords, { requiredKeys: [] }) };
			});
			return (await samples(fc.tuple(schema, schema, fc.jsonValue()), 60)).flatMap(
				([root, a, value]) => [
					check({ ...root, $defs: { a } }, value),
					fit({ ...root, $defs: { a } }),
				],
			);
		},
	],

	'a template that loops': [
		/runs for longer than the limit of 1,000 ms.*loop less/,
		() => render(LOOPING),
	],
	'a huge range': [/longer than the limit of 1,000,/, () => render('{{ (1..99999999) | size }}')],
	'a text that doubles': [
		/longer than the limit of 1,000,/,
		() =>
			render(
				'{% assign s = "ā" %}{% for n in (1..28) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}{{ s[9] }}',
			),
	],
	'a list that doubles': [
		/limit|Invalid string length/,
		() =>
			render(
				'{% assign a = (1..2) %}{% for n in (1..40) %}{% assign a = a | push: a %}{% endfor %}{{ a }}',
			),
	],
	'many large ranges at once': [
		/^0 characters$/,
		() => {
			const step = render('{% for a in (1..900000) limit: 3000 %}{% endfor %}');
			return async () => (await Promise.all(times(24, step)))[0];
		},
	],
	'an honest template over 20,000 rows': [
		/^\d{6} characters$/,
		() =>
			render(
				'{% assign all = data | sort: "name" %}{% for row in all %}{{ row.id }}: {{ row.name | upcase }}\n{% endfor %}',
				{ data: rows(20_000) },
			),
	],
	'a report built with append': [
		/^\d{5} characters$/,
		() =>
			render('{% for row in data %}{% assign s = s | append: row.name %}{% endfor %}{{ s }}', {
				data: rows(3_000),
			}),
	],
	'a long template': [ANYTHING, () => () => checkTemplate('T', '{{ a }} '.repeat(200_000))],
	'random templates': [
		/characters$|^T: /,
		async () => {
			const parts = [
				'{% for a in (1..50) %}',
				'{% endfor %}',
				'{{ text',
				' | split: ""',
				' | json',
				' | strip_html',
				' | date: "%9999999d"',
				' | replace: "", text',
				' }}',
				'{% raw %}',
				'{% if',
				'%}',
				'"',
				'((',
			];
			const data = { text: '<a '.repeat(20_000) };
			return (await samples(joined(parts, 8), 150)).map((template) => render(template, data));
		},
	],

	'an unclosed code fence': [
		/^80003$/,
		() => () => withoutCodeFence(`\`\`\`${'a'.repeat(80_000)}`).length,
	],
	'random long texts': [
		ANYTHING,
		async () => {
			const readers = [
				withoutCodeFence,
				excerpt,
				splitList,
				plainKey,
				inlineCode,
				codeBlock,
				markedText,
				visibleJson,
			];
			const units = await samples(
				joined(['`', 'a', ' ', '\n', '\0', '\u202e', '\ud800', '<', ','], 3),
				12,
			);
			return units.flatMap((unit) =>
				readers.map((reader) => () => typeof reader(unit.repeat(200_000 / unit.length))),
			);
		},
	],
	'many short blocks beside large structured data': [
		/characters$/,
		() =>
			read({
				content: times(2_000, () => ({ type: 'text', text: '{}' })),
				structuredContent: keyed(5_000, Number),
			}),
	],
	'many files of one length': [
		/characters$/,
		() =>
			read({
				content: times(1_200, (n) => ({
					type: 'image',
					data: Buffer.from(String(n).padStart(17_000, 'A')).toString(),
				})),
			}),
	],
	'many long file names': [
		/characters$/,
		() =>
			read({
				content: times(10_000, () => ({ resource: { blob: 'AA', uri: `${'a.'.repeat(99)}!` } })),
			}),
	],

	'costly answers, as HTML': [
		/^<div/,
		() =>
			Object.values(COSTLY_ANSWERS).map(
				(output) => () => answerHtml({ output, finishReason: 'answered' }, []),
			),
	],
	"10,000 calls' arguments in a summary": [
		/^10000$/,
		() => {
			const allArgs = times(10_000, (n) => ({ sql: `${'x'.repeat(100)}${n}` }));
			return () => new Set(argumentLabels(allArgs)).size;
		},
	],
};
