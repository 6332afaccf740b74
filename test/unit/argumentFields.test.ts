import { argumentFields, schemaOfPrompt } from '../../nodes/McpConnector/argumentFields';
import { argumentNotes } from '../../nodes/McpConnector/argumentNotes';
import { shapeOf } from '../../nodes/McpConnector/valueShape';

const text = { type: 'string' };
const nullable = (schema, rest) => ({ anyOf: [schema, { type: 'null' }], ...rest });
const fieldFor = (property, name = 'a') => argumentFields({ properties: { [name]: property } })[0];
const noteOn = (property) => argumentNotes({ properties: { a: property } });

test.each([
	[text, '(string)'],
	[true, '(any)'],
	[{ ...text, description: 'The\n  ticket.' }, '(string): The ticket.'],
	[{ type: 'integer', description: 'How many', default: 0 }, '(integer, default 0): How many'],
	[nullable({ ...text, description: 'Inner' }, { default: null }), '(string): Inner'],
	[{ type: 'array', items: { enum: [1, 2] }, default: [1] }, '([1 | 2, …], default [1])'],
	[{ type: ['string', 'number'] }, '(string | number)'],
])('the note on %j is %j', (property, note) => {
	expect(noteOn(property)).toBe(`<b>a</b> ${note}`);
});

test("a note keeps a server's text short, and as text", () => {
	const long = '<img> '.repeat(1_000);
	const note = argumentNotes({
		properties: { '<img>': { enum: [long], description: long, default: long } },
	});
	expect(note).not.toContain('<img');
	expect(note.length).toBeLessThan(2_500);
});

test.each([
	[{ enum: ['x', 'y', null] }, ['x', 'y']],
	[nullable({ ...text, enum: ['x', 'y'] }), ['x', 'y']],
	[{ oneOf: [{ const: 1 }, { const: 2 }, { const: null }] }, [1, 2]],
	[{ anyOf: [{ enum: ['x'] }, text] }, undefined],
	[{ ...text, enum: ['x', '={{ $env.SECRET }}'] }, undefined],
])('the choices of %j are %j', (property, choices) => {
	expect(fieldFor(property).options?.map(({ value }) => value)).toEqual(choices);
});

test.each([
	[{ type: 'boolean', default: true }, true],
	[nullable({ type: 'boolean' }, { default: true }), true],
	[{ type: 'integer', default: 20 }, 20],
	[{ ...text, default: 'x' }, 'x'],
	[{ enum: ['x', 'y'], default: 'y' }, 'y'],
	[{ type: 'object', default: { b: 1 } }, '{"b":1}'],
	[{ enum: ['x', 'y'], default: 'z' }, undefined],
	[{ type: 'integer', default: 'many' }, undefined],
	[{ ...text, default: '={{ $env.SECRET }}' }, undefined],
])('a field for %j starts as %j', (property, value) => {
	expect(fieldFor(property).defaultValue).toBe(value);
});

test.each([
	['body', text, '='],
	['commitMessage', nullable(text), '='],
	['a', { ...text, maxLength: 4_000 }, '='],
	['a', { ...text, contentMediaType: 'text/csv' }, '='],
	['country_code', text, undefined],
	['note', { ...text, maxLength: 80 }, undefined],
	['content', { ...text, format: 'uri' }, undefined],
])('only long text starts as an expression: %s, %j', (name, property, value) => {
	expect(fieldFor(property, name).defaultValue).toBe(value);
});

test('a shape marks optional keys, and ends at the third level', () => {
	const nested = (property) => ({ type: 'object', properties: { b: property }, required: ['b'] });
	const properties = {
		state: nullable({ enum: ['open', 'closed'] }),
		rows: { type: 'array', items: nested(nested(nested(text))) },
	};
	expect(shapeOf({ type: 'object', properties, required: ['rows'] })).toBe(
		'{"state"?: "open" | "closed", "rows": [{"b": {"b": {…}}}, …]}',
	);
});

test("a prompt's arguments become text fields", () => {
	const declared = [
		{ name: 'city', description: 'Where', required: true },
		{ name: 'state' },
		null,
	];
	expect(argumentFields(schemaOfPrompt({ arguments: declared }))).toMatchObject([
		{ id: 'city', type: 'string', required: true, removed: false },
		{ id: 'state', required: false, removed: true },
	]);
	expect(argumentFields(schemaOfPrompt({ arguments: null }))).toEqual([]);
});
