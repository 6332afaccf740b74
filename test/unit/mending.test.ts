import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { violationOf } from '../../core/schema/check';
import { fitSchema } from '../../core/schema/fit';
import { mendArguments } from '../../core/schema/mend';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { accepted, caseOf, loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import { object, scriptedModel, text } from '../support/servers';
import { doubling } from '../support/slowInputs';

const [integer, number, boolean, nothing] = ['integer', 'number', 'boolean', 'null'].map(
	(type) => ({ type }),
);
const list = (items, more) => ({ type: 'array', items, ...more });
const either = (...anyOf) => ({ anyOf });
const required = (schema, value) =>
	mendArguments(object({ value: schema }, ['value']), { value }).value;

test.each([
	[integer, ' 5 ', 5],
	[integer, '5.0', 5],
	[number, '-2.50', -2.5],
	[number, '1e3', 1000],
	[boolean, 'True', true],
	[boolean, 'false', false],
	[text, 42, '42'],
	[{ enum: [1, 2] }, '2', 2],
	[{ enum: ['1', '2'] }, 2, '2'],
	[{ enum: ['true', 'false'] }, false, 'false'],
	[{ enum: ['open', 'in_progress'] }, ' In Progress', 'in_progress'],
	[{ enum: Array.from({ length: 200 }, (_, n) => `v${n}`) }, 'V7', 'v7'],
	[either(integer, nothing), 'None', null],
	[either({ const: 'auto' }, integer), '5', 5],
	[either(integer, list(integer)), '5', 5],
	[list(text), 'bug', ['bug']],
	[list(integer), '5', [5]],
	[list({ enum: ['none', 'all'] }), 'None', ['none']],
	[list(integer), '["1", 2]', [1, 2]],
	[list(object({ n: integer })), '{"n":"1"}', [{ n: 1 }]],
	[
		{ allOf: [object({ a: integer }), object({ b: boolean })] },
		{ a: '1', b: 'true' },
		{ a: 1, b: true },
	],
	[
		{
			oneOf: [
				object({ kind: { const: 'a' }, n: integer }),
				object({ kind: { const: 'b' }, n: text }),
			],
		},
		{ kind: 'a', n: '1' },
		{ kind: 'a', n: 1 },
	],
	[list({ type: 'object' }, { prefixItems: [text] }), ['{"a":1}', '{}'], ['{"a":1}', {}]],
	[list([text, integer], { additionalItems: boolean }), ['1', '1', 'true'], ['1', 1, true]],
	[
		{
			properties: { a: text },
			patternProperties: { '^n_': integer },
			additionalProperties: boolean,
		},
		{ a: '1', n_a: '1', constructor: 'true' },
		{ a: '1', n_a: 1, constructor: true },
	],
])('under %j, %j becomes %j', (schema, value, mended) => {
	expect(required(schema, value)).toEqual(mended);
});

test.each([
	...['1,000', '007', '0x10', '', '5 kg', '1e999', '1e-999', '0.12345678901234567891'].map(
		(value) => [number, value],
	),
	[integer, '9007199254740993'],
	[integer, '1.5'],
	[integer, null],
	[{ ...integer, maximum: 3 }, '5'],
	[boolean, 'yes'],
	[boolean, 1],
	[text, 1.1],
	[text, 2 ** 60],
	[text, false],
	[text, 'null'],
	[either(text, integer), '5'],
	[either({ ...integer, maximum: 3 }, text), 5],
	[{ enum: ['Mb', 'MB'] }, 'mb'],
	[{ enum: ['date'] }, '-date'],
	[{ type: 'array' }, 5],
	[object({ a: { type: 'object' } }), { a: [] }],
	[list(text), 'a, b'],
	[list(text), "['a']"],
	[list(text), 'None'],
	[list({ type: 'object' }, { prefixItems: [text] }), ['{"a":1}', {}]],
	[{ additionalProperties: text }, { label: null }],
	[{ allOf: [object({ a: integer }), { required: ['a'] }] }, { a: null }],
	[either(object({ a: integer, b: integer }), object({ a: text, b: text })), { a: '1', b: 2 }],
])('under %j, %j is left as it is', (schema, value) => {
	expect(required(schema, value)).toEqual(value);
});

test('an optional parameter loses a non-value only if its schema forbids that', () => {
	const forbidden = {
		a: [text, null],
		b: [integer, ''],
		c: [boolean, 'None'],
		d: [{ ...text, format: 'date' }, ' '],
		e: [{ ...text, pattern: '^\\d+$' }, 'N/A'],
		f: [list(text), 'null'],
		g: [list(text, { minItems: 1 }), []],
		h: [object({ id: text }, ['id']), {}],
	};
	const kept = { x: [text, ''], y: [either(text, nothing), null], z: [{ minimum: 1 }, 0] };
	const part = (rows, index) =>
		Object.fromEntries(Object.entries(rows).map(([key, row]) => [key, row[index]]));
	const all = { ...forbidden, ...kept };
	expect(required(list(object(part(all, 0))), [part(all, 1)])).toEqual([part(kept, 1)]);
});

test('references are followed to any depth, and one that leads nowhere changes nothing', () => {
	const tree = object({ n: integer, next: { $ref: '#' } });
	expect(mendArguments(tree, { next: { next: { next: { n: '1', next: null } } } })).toEqual({
		next: { next: { next: { n: 1 } } },
	});
	for (const $ref of ['#/properties/a', '#/missing'])
		expect(mendArguments(object({ a: { $ref } }), { a: '1' })).toEqual({ a: '1' });
});

test('the work on a schema with countless combinations ends', () => {
	const allOf = Array.from({ length: 40 }, () => either(text, { minLength: 1 }));
	expect(required({ allOf }, 'a')).toBe('a');
});

describe('in a question', () => {
	async function asking(tools, calls, setup) {
		const source = memorySource('S', tools);
		const model = modelAt('openaiChat', (await scriptedModel()).through('openaiChat').baseUrl);
		const loop = await loopWith({ model, sources: [source], questions: [plan(calls)], ...setup });
		return { loop, source, approvals: await loop.pass() };
	}
	const tool = (properties) => [{ name: 'find', inputSchema: object(properties) }];

	test('model-reply-scalars-as-strings: what is shown is what runs', async () => {
		const { input, expected } = caseOf('model-reply-scalars-as-strings');
		const { name, arguments: written } = input.replies[0].choices[0].message.tool_calls[0].function;
		const { loop, source, approvals } = await asking(input.tools, [[name, written]]);
		await loop.pass(approvals.map(accepted));
		const args = expected.serverCalls[0].arguments;
		expect([approvals[0].args, source.calls]).toEqual([args, [{ tool: name, args }]]);
	});

	test("a rule's edit is not mended", async () => {
		const { loop, source, approvals } = await asking(tool({ n: integer }), [['find', { n: 1 }]]);
		await loop.pass([{ ...accepted(approvals[0]), editedArgs: { n: '2' } }]);
		expect([source.calls, loop.rows.at(-1).status]).toEqual([[], 'blocked']);
	});

	test('a number becomes a text only as it was spelt', async () => {
		const calls = ['2.0', '1.10', '12e3', '7'].map((tag) => ['find', `{"tag":${tag}}`]);
		const { approvals } = await asking(tool({ tag: text }), calls);
		expect(approvals.map(({ args }) => args)).toEqual([{ tag: '7' }]);
	});

	test('renamed keys are found in an object that was written as text', async () => {
		const tools = tool({ query: object({ $top: integer }) });
		const [alias] = Object.keys(fitSchema(tools[0].inputSchema).schema.properties.query.properties);
		const { approvals } = await asking(tools, [['find', { query: `{"${alias}":"5"}` }]]);
		expect(approvals[0].args).toEqual({ query: { $top: 5 } });
	});

	test('calls through call_tool, and the built-in tools, are mended', async () => {
		const calls = [
			['call_tool', { name: 'find', arguments: '{"n":"5"}' }],
			['call_tool', { name: 'find', arguments: 'None' }],
			['call_tool', { name: 'read_result', arguments: { id: 1, page: '2' } }],
			['find_tools', { query: 404 }],
		];
		const { loop, approvals } = await asking(tool({ n: integer }), calls, {
			agent: { toolSearch: 'on' },
		});
		expect(approvals.map(({ args }) => args)).toEqual([{ n: 5 }, {}]);
		expect(loop.run.questions[0].turns[0].calls.slice(2)).toMatchObject([
			{ args: { id: '1', page: 2 }, end: { kind: 'ran' } },
			{ args: { query: '404' }, end: { kind: 'ran' } },
		]);
	});

	test('with Skip Argument Checks, only JSON text is read', async () => {
		const { approvals } = await asking(
			tool({ a: integer, b: text, c: list(text), d: list(text) }),
			[['find', { a: '5', b: null, c: 'x', d: '[1]' }]],
			{ settings: { skipChecks: true } },
		);
		expect(approvals[0].args).toEqual({ a: '5', b: null, c: 'x', d: [1] });
	});
});

describe('properties', () => {
	const key = fc.constantFrom('a', 'b', 'n1');
	const { schema, value } = fc.letrec((tie) => {
		const leaf = fc.constantFrom(
			text,
			integer,
			number,
			boolean,
			nothing,
			{ enum: ['on', 'none'] },
			{ ...text, minLength: 2 },
		);
		const child = fc.oneof({ maxDepth: 2 }, leaf, tie('schema'));
		const some = fc.array(child, { minLength: 1, maxLength: 2 });
		const scalar = fc.constantFrom(
			0,
			5,
			1.5,
			true,
			null,
			'',
			'5',
			'007',
			'1.5',
			'True',
			'None',
			'ON',
			'on',
		);
		const entry = fc.oneof({ maxDepth: 2 }, scalar, tie('value'));
		const record = (model, requiredKeys) =>
			fc.record(model, { requiredKeys, noNullPrototype: true });
		return {
			schema: fc.oneof(
				record({ type: fc.constant('array'), items: child, prefixItems: some }, ['type']),
				record(
					{
						type: fc.constant('object'),
						properties: fc.dictionary(key, child),
						required: fc.uniqueArray(key, { maxLength: 1 }),
						patternProperties: fc.dictionary(fc.constant('^n'), child),
						additionalProperties: child,
					},
					['type', 'properties'],
				),
				fc.dictionary(fc.constantFrom('anyOf', 'oneOf', 'allOf'), some, { minKeys: 1, maxKeys: 1 }),
			),
			value: fc.oneof(
				scalar,
				fc.array(entry, { maxLength: 2 }),
				fc.dictionary(key, entry, { noNullPrototype: true }),
				fc.array(scalar, { maxLength: 2 }).map((items) => JSON.stringify(items)),
			),
		};
	});
	const forAll = (check) =>
		fc.assert(
			fc.property(schema, fc.array(value, { minLength: 20 }), (rules, values) => {
				const whole = object({ value: rules }, ['value']);
				for (const each of values) check(whole, { value: each });
			}),
			SEEDED,
		);

	test('valid arguments are never changed', () => {
		const ajv = new Ajv({ strict: false });
		forAll((rules, args) => {
			if (ajv.validate(rules, args) && !violationOf(rules, args))
				expect(mendArguments(rules, args)).toEqual(args);
		});
	});

	test('mending twice is mending once', () => {
		forAll((rules, args) => {
			const once = mendArguments(rules, args);
			expect(mendArguments(rules, once)).toEqual(once);
		});
	});

	test('mended arguments say what the written ones said', () => {
		/** Each thing that a value says, under the keys that lead to it. */
		function statements(said, path = '') {
			if (typeof said === 'string' && said.startsWith('['))
				return statements(JSON.parse(said), path);
			if (Array.isArray(said)) return said.flatMap((item) => statements(item, path));
			if (said && typeof said === 'object')
				return Object.entries(said).flatMap(([name, item]) => statements(item, `${path}/${name}`));
			const word = String(said).toLowerCase();
			return ['', 'null', 'none'].includes(word) ? [] : [`${path}=${word}`];
		}
		forAll((rules, args) => {
			const mended = mendArguments(rules, args);
			expect(statements(mended)).toEqual(statements(args));
			expect(mended).toHaveProperty('value');
		});
	});

	test('any number that is written as text is read back exactly', () => {
		fc.assert(
			fc.property(fc.double({ min: -1e15, max: 1e15, noNaN: true }), (amount) => {
				expect(String(required(number, String(amount)) + 0)).toBe(String(amount));
			}),
			SEEDED,
		);
	});
});

test('mending slow values leaves the time for checks unspent', () => {
	const { $defs, ...slow } = doubling('anyOf', text);
	const schema = { ...object({ slow, name: text }), $defs };
	for (const value of [true, false])
		expect(mendArguments(schema, { slow: value })).toEqual({ slow: value });
	expect(violationOf(schema, { name: 'Ada' })).toBeUndefined();
});
