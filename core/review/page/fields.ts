import { isObject, type JsonObject } from '../../json';
import { propertiesOf, typesOf } from '../../schema/walk';
import { shorten } from '../../text';
import { visible, visibleJson } from '../visible';
import type { Slot } from './slots';

export interface Option {
	/** Its value as JSON. */
	text: string;
	title: string;
}

/** One value of a call's arguments or of an answer, as the page offers it. */
export interface Field {
	/** Its name in the form. */
	name: string;
	path: string[];
	label: string;
	kind: 'text' | 'number' | 'choice' | 'json' | 'several' | 'email' | 'url' | 'date' | 'dateTime';
	/** The argument, or the server's default. Undefined if there is none. */
	value: unknown;
	/** What its control holds until it is touched. For `several`, a line for each tick. */
	text: string;
	options: Option[];
	hint: string;
	isRequired: boolean;
}

const MOST_FIELDS = 60;
const MOST_OPTIONS = 100;
const DEEPEST_FIELD = 4;
const LONGEST_HINT = 200;

export const withPlainLineEnds = (text: string): string => text.replaceAll('\r\n', '\n');
export const pathInWords = (path: string[]): string => path.join('.');
export const checkboxName = ({ name }: Field, place: number): string => `${name}.${place}`;
export const typeOf = (schema: JsonObject): string | undefined =>
	typesOf(schema).find((type) => type !== 'null');

/** Looks through a local reference and through "or null", which is how generators write an optional value. */
export function plainSchema(schema: unknown, root: JsonObject, hops = 3): JsonObject {
	if (!isObject(schema)) return {};
	const forms = Array.isArray(schema.anyOf)
		? schema.anyOf.filter((form) => form?.type !== 'null')
		: [];
	const [, section, name] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String(schema.$ref)) ?? [];
	const definitions = root[section];
	const inner = isObject(definitions) ? definitions[name] : forms.length === 1 && forms[0];
	return inner && hops > 0 ? { ...plainSchema(inner, root, hops - 1), ...schema } : schema;
}

/** A text box would hide unseen characters, and make mixed line ends alike. */
function survivesTextBox(text: string): boolean {
	const hasMixedLineEnds = text.includes('\r\n') && /(?<!\r)\n/.test(text);
	return !hasMixedLineEnds && visible(text) === withPlainLineEnds(text);
}

export function controlFor(
	value: unknown,
	schema: JsonObject,
): Pick<Field, 'kind' | 'text' | 'options'> {
	const type = value === undefined ? typeOf(schema) : typeof value;
	const text = value === undefined ? '' : visibleJson(value);
	const listed = schema.enum ?? (type === 'boolean' && [true, false]);
	if (Array.isArray(listed) && listed.length <= MOST_OPTIONS) {
		const options = listed.map(visibleJson);
		const isChoice =
			(!text || options.includes(text)) && !options.some((option) => option.includes('\n'));
		if (isChoice)
			return {
				kind: 'choice',
				text,
				options: options.map((each) => ({ text: each, title: each })),
			};
	}
	if (type === 'string' && survivesTextBox(String(value ?? '')))
		return { kind: 'text', text: withPlainLineEnds(String(value ?? '')), options: [] };
	return { kind: type === 'number' || type === 'integer' ? 'number' : 'json', text, options: [] };
}

/** A field for each value that the call has, and each that its schema offers. None, if there would be too many. */
export function fieldsOf({ call, position }: Slot): Field[] {
	const root = call.inputSchema ?? {};
	const fields: Field[] = [];
	const addWithin = (parent: object, schema: JsonObject, parentPath: string[]): void => {
		const values = new Map(Object.entries(parent));
		const properties = new Map(Object.entries(Array.isArray(parent) ? {} : propertiesOf(schema)));
		for (const key of new Set([...values.keys(), ...properties.keys()])) {
			if (fields.length > MOST_FIELDS) return;
			if (parentPath.length === 0 && call.fixedArgNames?.includes(key)) continue;
			const path = [...parentPath, key];
			const value: unknown = values.get(key);
			const own = plainSchema(Array.isArray(parent) ? schema.items : properties.get(key), root);
			const hasParts = typeof value === 'object' && value !== null && Object.keys(value).length > 0;
			if (hasParts && path.length < DEEPEST_FIELD) {
				addWithin(value, own, path);
				continue;
			}
			fields.push({
				name: `field${position}.${fields.length}`,
				path,
				label: pathInWords(path),
				value,
				...controlFor(value, own),
				hint: typeof own.description === 'string' ? shorten(own.description, LONGEST_HINT) : '',
				isRequired:
					Array.isArray(parent) ||
					(Array.isArray(schema.required) && schema.required.includes(key)),
			});
		}
	};
	if (isObject(call.args)) addWithin(call.args, plainSchema(root, root), []);
	return fields.length > MOST_FIELDS ? [] : fields;
}

/** What the form holds for a control, if that is not what the control started with. */
export function changeTo(
	{ name, text }: Pick<Field, 'name' | 'text'>,
	form: Map<string, string>,
): string | undefined {
	const typed = withPlainLineEnds(form.get(name) ?? text);
	return typed === text ? undefined : typed;
}

/** The box that holds the whole arguments. */
export function jsonBoxOf({ call, position }: Slot): Pick<Field, 'name' | 'text'> {
	return { name: `args${position}`, text: visibleJson(call.args) };
}
