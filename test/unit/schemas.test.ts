import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { modelNames } from '../../core/models/toolNames';
import { violationOf } from '../../core/schema/check';
import { fitSchema } from '../../core/schema/fit';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { caseOf, casesOf, loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import { object, scriptedModel, text } from '../support/servers';

const APIS = ['openaiChat', 'openaiResponses', 'anthropic', 'gemini'];
const ajv = new Ajv({ strict: false, validateFormats: false });
const fittedCase = (name) => fitSchema(caseOf(name).input.inputSchema);

describe.each(casesOf('schema'))('%s', (name) => {
	const { validArguments, invalidArguments, ...tool } = caseOf(name).input;

	test.each(APIS)(
		'is taken by %s, and only valid arguments reach an approver, with their own keys',
		async (api) => {
			const aliases = Object.keys(fitSchema(tool.inputSchema).schema.properties);
			const originals = Object.keys(tool.inputSchema.properties ?? {});
			const aliased = (args) =>
				Object.fromEntries(
					Object.entries(args).map(([key, value]) => [
						aliases[originals.indexOf(key)] ?? key,
						value,
					]),
				);
			const question = plan(
				[...validArguments, ...invalidArguments].map((args) => [tool.name, aliased(args)]),
			);
			const model = modelAt(api, (await scriptedModel()).through(api).baseUrl);
			const loop = await loopWith({
				api,
				model,
				sources: [memorySource('S', [tool])],
				questions: [question],
			});
			expect((await loop.pass()).map(({ args }) => args)).toEqual(validArguments);
			expect(loop.rows.map(({ status }) => status)).toEqual(invalidArguments.map(() => 'blocked'));
		},
	);
});

test('what the model is shown of each case', () => {
	expect(fittedCase('schema-bare-array-and-object').schema).toEqual(
		object({ cells: { type: 'array', items: {} }, meta: { type: 'object' }, sheet: text }, [
			'cells',
		]),
	);
	expect(fittedCase('schema-gemini-keywords').schema.properties).toMatchObject({
		format: text,
		additionalProperties: { type: 'boolean' },
	});
	expect(fittedCase('schema-refs-and-cycle').schema.properties).toMatchObject({
		root: { properties: { title: text, children: { items: { type: 'object' } } } },
		end: { type: 'integer' },
	});
	expect(fittedCase('schema-root-union')).toMatchObject({
		schema: object({ book: text, text, link: text }, ['book']),
		note: expect.stringMatching(/exactly one.*\(book, text\) or \(book, link\)/),
	});
	const { properties, required } = fittedCase('schema-illegal-property-keys').schema;
	expect([Object.keys(properties).length, properties[required[0]]]).toEqual([
		5,
		{ type: 'integer' },
	]);
});

test.each([
	['a draft-04 bound', { type: 'number', minimum: 0, exclusiveMinimum: true }, 1, 0],
	['a draft-07 tuple', { type: 'array', items: [text], additionalItems: false }, ['a'], ['a', 'b']],
	["OpenAPI's nullable", { type: 'string', nullable: true }, null, 1],
	[
		'a draft-03 required flag',
		{ type: 'object', properties: { a: { ...text, required: true } } },
		{ a: 'x' },
		{},
	],
	["a pattern in Python's syntax", { type: 'string', pattern: '(?P<n>a)\\_' }, 'a_', 1],
	['a property named like a method', object({ constructor: text }), {}, { constructor: 1 }],
	['an id too large to be exact', { type: 'integer' }, 2 ** 53 - 1, 2 ** 60],
])('%s means what it meant', (_name, value, valid, invalid) => {
	const schema = object({ value });
	expect([violationOf(schema, { value: valid }), violationOf(schema, { value: invalid })]).toEqual([
		undefined,
		expect.any(String),
	]);
	expect(ajv.validateSchema(fitSchema(schema).schema)).toBe(true);
});

test('a tool that cannot be fitted is set aside and named, and the others work', async () => {
	const $defs = Object.fromEntries(
		Array.from({ length: 30 }, (_, n) => [
			n,
			n === 29
				? text
				: object({ a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } }),
		]),
	);
	const tools = [
		{ name: 'bomb', inputSchema: { $ref: '#/$defs/0', $defs } },
		{ name: 'remote', inputSchema: object({ a: { $ref: 'https://example.com/a.json' } }) },
		{ name: 'fine' },
	];
	const model = modelAt('gemini', (await scriptedModel()).url);
	const loop = await loopWith({
		api: 'gemini',
		model,
		sources: [memorySource('S', tools)],
		settings: { approval: 'never' },
		questions: [plan([['fine']])],
	});
	await loop.pass();
	expect(loop.answers()).toMatchObject([
		{
			output: 'Results: fine done',
			warnings: [expect.stringMatching(/bomb.*1 MB/), expect.stringMatching(/remote.*example.com/)],
		},
	]);
});

test.each(['names-collisions', 'names-long-and-illegal'])(
	'%s: every alias leads back to its server and name',
	async (name) => {
		const { servers } = caseOf(name).input;
		const script = (conversation) =>
			conversation.turn
				? followPlan(conversation)
				: { calls: conversation.tools.slice(0, -1).map(({ name }) => ({ name, args: {} })) };
		const sources = servers.map(({ name, tools }) =>
			memorySource(
				name,
				tools.map((name) => ({ name })),
			),
		);
		const loop = await loopWith({
			api: 'anthropic',
			model: modelAt('anthropic', (await scriptedModel(script)).url),
			sources,
		});
		expect((await loop.pass()).map(({ server, tool }) => [server, tool]).toSorted()).toEqual(
			servers.flatMap(({ name, tools }) => tools.map((tool) => [name, tool])).toSorted(),
		);
	},
);

test('names-too-many-tools', async () => {
	const sources = caseOf('names-too-many-tools').input.servers.map(({ name, tools }) =>
		memorySource(
			name,
			tools.map((name) => ({ name })),
		),
	);
	await expect(
		loopWith({ api: 'openaiChat', sources, agent: { toolSearch: 'off' } }),
	).rejects.toThrow(/130 tools \(mail: 65, drive: 65\).*limit of 128/);
	const script = ({ turn, results }) => ({
		calls:
			turn === 0
				? sources.flatMap(({ name }) =>
						Array.from({ length: 65 }, (_, n) => ({
							name: 'find_tools',
							args: { query: `${name} op_${n}` },
						})),
					)
				: results.map((found) => ({
						name: 'call_tool',
						args: { name: JSON.parse(found)[0].name },
					})),
	});
	const loop = await loopWith({
		api: 'openaiChat',
		model: modelAt('openaiChat', (await scriptedModel(script)).url),
		sources,
	});
	expect(new Set((await loop.pass()).map(({ server, tool }) => server + tool)).size).toBe(130);
});

describe('properties', () => {
	test('aliases are legal, distinct and independent of order', async () => {
		const named = fc.record({
			toolset: fc.string({ maxLength: 2 }),
			name: fc.oneof(
				fc.string({ unit: 'binary', minLength: 1, maxLength: 80 }),
				fc.constantFrom('a', 'a.b', 'a_b', 'own'),
			),
		});
		await fc.assert(
			fc.property(
				fc.uniqueArray(named, { selector: (tool) => JSON.stringify(tool) }),
				(entries) => {
					const tools = entries.map((tool) => ({ ...tool, server: tool.toolset }));
					const aliases = modelNames(tools, ['own']);
					expect(aliases.filter((alias) => !/^[A-Za-z_][\w-]{0,63}$/.test(alias))).toEqual([]);
					expect(new Set([...aliases, 'own']).size).toBe(tools.length + 1);
					expect(modelNames(tools.toReversed(), ['own'])).toEqual(aliases.toReversed());
				},
			),
			SEEDED,
		);
	});

	test('keys at any depth are mapped back', async () => {
		await fc.assert(
			fc.property(fc.string(), fc.string({ unit: 'grapheme', maxLength: 80 }), (outer, inner) => {
				const { schema, restore } = fitSchema(
					object({ [outer]: { type: 'array', items: object({ [inner]: text }) } }),
				);
				const [[outerAlias, { items }]] = Object.entries(schema.properties);
				const [innerAlias] = Object.keys(items.properties);
				expect(outerAlias + innerAlias).toMatch(/^[\w.-]{2,128}$/);
				expect(restore({ [outerAlias]: [{ [innerAlias]: 'v' }] })).toEqual({
					[outer]: [{ [inner]: 'v' }],
				});
			}),
			SEEDED,
		);
	});

	test('any mix of keywords fits into valid JSON Schema 2020-12, and the original is untouched', async () => {
		const { schema } = fc.letrec((tie) => {
			const child = fc.oneof(
				{ maxDepth: 3 },
				fc.constantFrom({}, true, { $ref: '#' }),
				tie('schema'),
			);
			const list = fc.array(child, { maxLength: 2 });
			const keywords = {
				type: fc.constantFrom('object', 'array', 'int', 'any', ['string', 'null']),
				items: fc.oneof(child, list),
				properties: fc.dictionary(fc.constantFrom('a', '$b', 'type'), child),
				required: fc.constantFrom(true, ['a', 'a'], []),
				anyOf: list,
				allOf: list,
				exclusiveMinimum: fc.constantFrom(true, 1),
				nullable: fc.boolean(),
			};
			return { schema: fc.record(keywords, { requiredKeys: [] }) };
		});
		await fc.assert(
			fc.property(schema, (original) => {
				const before = JSON.stringify(original);
				const { schema: fitted } = fitSchema(original);
				expect(ajv.validateSchema(fitted) || ajv.errors).toBe(true);
				expect(JSON.stringify(fitted)).not.toContain('"$ref"');
				expect([fitted.type, fitted.anyOf, fitted.allOf, JSON.stringify(original)]).toEqual([
					'object',
					undefined,
					undefined,
					before,
				]);
			}),
			SEEDED,
		);
	});
});
