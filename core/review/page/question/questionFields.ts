import { isObject, type JsonObject } from '../../../json';
import { branchesOf, propertiesOf, requiredOf } from '../../../schema/walk';
import { visibleJson } from '../../visible';
import { controlFor, type Field, type Option, plainSchema, typeOf } from '../fields';
import type { Slot } from '../slots';
import { wallClockOf } from './wallClock';

/** Past these, the form is one box of JSON, and a choice is typed. */
const MOST_FIELDS = 200;
const MOST_OPTIONS_A_FORM = 3_000;

const KIND_OF_FORMAT = new Map<unknown, Field['kind']>([
	['email', 'email'],
	['uri', 'url'],
	['date', 'date'],
	['date-time', 'dateTime'],
]);

type Control = Pick<Field, 'kind' | 'value' | 'text' | 'options'>;

const textOr = (text: unknown, fallback: string): string =>
	typeof text === 'string' && text.trim() ? text : fallback;

/** MCP lists choices in three ways: `enum`, `enum` with `enumNames`, and branches with `const` and `title`. */
function choicesOf(schema: JsonObject): JsonObject[] {
	const titles = Array.isArray(schema.enumNames) ? schema.enumNames : [];
	if (Array.isArray(schema.enum))
		return schema.enum.map((value, place) => ({ const: value, title: titles[place] }));
	if ('const' in schema) return [{ const: schema.const }];
	if (typeOf(schema) === 'boolean') return [{ const: true }, { const: false }];
	const branches = branchesOf(schema, 'oneOf', 'anyOf').filter(({ type }) => type !== 'null');
	return branches.every((branch) => 'const' in branch) ? branches : [];
}

function optionsOf(schema: JsonObject, room: number): Option[] {
	if (Array.isArray(schema.enum) && schema.enum.length > room) return [];
	const choices = choicesOf(schema).filter((choice) => choice.const !== null);
	if (choices.length > room || choices.some((choice) => typeof choice.const === 'object'))
		return [];
	return choices.map(({ const: value, title }) => {
		const plain = typeof value === 'boolean' ? (value ? 'Yes' : 'No') : String(value);
		return { text: visibleJson(value), title: textOr(title, plain || '(empty)') };
	});
}

/** A default that its control could not show is left out, so that nothing is sent unseen. */
function controlOf(schema: JsonObject, root: JsonObject, room: number, timeZone: string): Control {
	const type = typeOf(schema);
	const value = schema.default ?? undefined;
	const isList = type === 'array';
	const options = optionsOf(isList ? plainSchema(schema.items, root) : schema, room);
	if (options.length > 0) {
		const offered = new Set(options.map(({ text }) => text));
		const chosen = [value ?? []].flat().map(visibleJson);
		const texts = chosen.filter((text) => offered.has(text));
		const text = isList ? texts.join('\n') : (texts.at(0) ?? '');
		return { kind: isList ? 'several' : 'choice', value, text, options };
	}
	const isOfType = type !== 'string' ? typeof value !== 'string' : typeof value === 'string';
	const fitting = isOfType ? value : undefined;
	const plain = { ...controlFor(fitting, { type: type ?? 'string' }), value: fitting };
	const kind = plain.kind === 'text' ? KIND_OF_FORMAT.get(schema.format) : undefined;
	if (!kind) return plain;
	return {
		...plain,
		kind,
		text: kind === 'dateTime' ? wallClockOf(plain.text, timeZone) : plain.text,
	};
}

/** The names that an answer may have. */
export function askedNames(schema: JsonObject): string[] {
	const required = requiredOf(schema).filter((name) => typeof name === 'string');
	return [...new Set([...Object.keys(propertiesOf(schema)), ...required])];
}

export function formSchemaOf({ call }: Slot): JsonObject {
	return isObject(call.inputSchema) ? call.inputSchema : {};
}

/** A field for each value that the server asks for. A field with an empty path holds the whole answer. */
export function questionFields(slot: Slot, timeZone: string): Field[] {
	const root = formSchemaOf(slot);
	const names = askedNames(root);
	const nameAt = (place: number): string => `answer${slot.position}.${place}`;
	if (names.length > MOST_FIELDS) {
		const whole = { label: 'The whole answer', hint: JSON.stringify(names), isRequired: true };
		return [
			{ ...whole, name: nameAt(0), path: [], value: undefined, ...controlFor(undefined, {}) },
		];
	}
	const properties = new Map(Object.entries(propertiesOf(root)));
	const required = new Set(requiredOf(root));
	let room = MOST_OPTIONS_A_FORM;
	return names.map((key, place) => {
		const schema = plainSchema(properties.get(key), root);
		const control = controlOf(schema, root, room, timeZone);
		room -= control.options.length;
		return {
			...control,
			name: nameAt(place),
			path: [key],
			label: textOr(schema.title, key),
			hint: textOr(schema.description, ''),
			isRequired: required.has(key),
		};
	});
}
