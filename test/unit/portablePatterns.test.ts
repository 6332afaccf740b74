import fc from 'fast-check';
import { RE2JS } from 're2js';
import { migrateVersion1Run } from '../../core/run/migrations/version1Run';
import { violationOf } from '../../core/schema/check';
import { fitSchema } from '../../core/schema/fit';
import { outputFormatOf } from '../../core/schema/outputFormat';
import { isPortablePattern } from '../../core/schema/portablePatterns';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { caseOf, loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import { object, scriptedModel, text } from '../support/servers';

const LETTERS = '^\\p{L}+$';
const shown = (value) => fitSchema(object({ value })).schema.properties.value;

test.each([
	'^[a-z]+$',
	'^[A-Z]{2,5}-[0-9]+$',
	'^(asc|desc)$',
	'^v[0-9]+(\\.[0-9]+)*$',
	'^[^/]+/.*$',
])('%s is sent', (pattern) => expect(shown({ ...text, pattern })).toEqual({ ...text, pattern }));

test.each([
	...[LETTERS, '^\\d+$', '^[\\w-]+$', '[a-z]+', '^a|b$', '^(?!a).+$', '^(?<n>a)$', '^(a)\\1$'],
	...[
		'^a+?$',
		'^a{1,5000}$',
		'^(a{99}){99}$',
		'^[^]$',
		'^é$',
		'^\\u0041$',
		'^a\\$',
		'^a\\/b$',
		'^$',
	],
])('%s is told in words', (pattern) => {
	expect(shown({ ...text, description: 'A name.', pattern })).toEqual({
		...text,
		description: `A name. Must match the pattern ${pattern}`,
	});
});

test.each([
	[{ patternProperties: { [LETTERS]: text }, additionalProperties: false }, { é: 'a' }],
	[{ patternProperties: { [LETTERS]: text }, additionalProperties: { type: 'null' } }, { é: 'a' }],
	[{ patternProperties: { [LETTERS]: text }, unevaluatedProperties: false }, { é: 'a' }],
	[{ propertyNames: { pattern: LETTERS } }, { é: 'a' }],
	[{ not: { pattern: LETTERS } }, '1'],
	[{ if: { pattern: LETTERS }, then: { maxLength: 1 } }, '12'],
	[{ oneOf: [{ pattern: LETTERS }, { pattern: '^\\d$' }] }, '1'],
])('what is shown of %j still allows %j', (schema, value) => {
	expect(JSON.stringify(shown(schema))).not.toMatch(/"pattern(Properties)?":/);
	expect(violationOf(shown(schema), value)).toBeUndefined();
});

test('a parameter called pattern is kept', () => {
	expect(shown(object({ pattern: text })).properties).toEqual({ pattern: text });
});

test('an output format has no pattern', () => {
	expect(outputFormatOf(object({ a: { ...text, pattern: LETTERS } })).properties.a).toEqual(text);
	expect(
		outputFormatOf({ ...object({ a: text }), patternProperties: { [LETTERS]: text } }),
	).toBeUndefined();
});

test('RE2 compiles whatever counts as portable', () => {
	const part = fc.constantFrom(...'ab.()|*+?[]^$-\\', '{2}', '[a-z]', '(a|b)', '(?=', '\\1', '\\.');
	fc.assert(
		fc.property(fc.array(part, { maxLength: 6 }), (parts) => {
			const source = `^${parts.join('')}$`;
			const { pattern } = shown({ pattern: source });
			if (pattern)
				expect([isPortablePattern(source), RE2JS.compile(pattern).pattern()]).toEqual([
					true,
					source,
				]);
		}),
		{ ...SEEDED, numRuns: 1_000 },
	);
});

describe('model-reply-unicode-pattern', () => {
	const { tools, rules } = caseOf('model-reply-unicode-pattern').input;
	const sources = [memorySource('S', tools)];

	test.each(['openaiChat', 'openaiResponses', 'anthropic', 'gemini'])(
		'the pattern is kept from %s, and still checked',
		async (api) => {
			const server = await scriptedModel();
			const calls = ['Zoë 2', 'Zoë!'].map((name) => ['find_parcel', { code: 'P7', name }]);
			const model = modelAt(api, server.through(api).baseUrl);
			const loop = await loopWith({ api, model, sources, questions: [plan(calls)] });
			expect((await loop.pass()).map(({ args }) => args.name)).toEqual(['Zoë 2']);
			expect(loop.rows).toMatchObject([{ status: 'blocked' }]);
			expect(JSON.stringify(server.requests[0].body)).not.toMatch(
				new RegExp(rules[0].when.bodyMatches),
			);
		},
	);

	test('a run that version 1 parked keeps the tools that it sent', async () => {
		const { run } = await loopWith({ sources });
		const { setups } = migrateVersion1Run({ ...run, version: 1, questions: [] }, []);
		const [{ name, description, inputSchema: schema }] = tools;
		expect(JSON.stringify(setups[0].prompt.tools[0])).toBe(
			JSON.stringify({ name, description, schema }),
		);
	});
});
