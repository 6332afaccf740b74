import { Fault } from '../../core/fault';
import { isObject, type JsonObject, objectsIn, omit, readJsonObject } from '../../core/json';
import { lazy } from '../../core/memo';
import { found } from '../shared/expressions';
import { readText } from '../shared/parameters';
import { EMPTY_EXPRESSION } from './argumentFields';
import type { Item } from './item';
import { ARGUMENT_PARAMETERS, type Subject } from './properties';

function jsonArguments({ context, index }: Item): JsonObject {
	const [path, label] = ['argumentsJson', 'Arguments'];
	const value = context.getNodeParameter(path, index, '{}');
	return readJsonObject(found(context, index, value, { path, label, none: '{}' }), label);
}

/** The fields for long text that nobody filled in. To n8n they hold an expression, and so are not blank. */
function untouchedFields({ context }: Item, parameter: string): JsonObject[] {
	const stored: unknown = context.getNode().parameters[parameter];
	const { schema, value } = isObject(stored) ? stored : {};
	if (!isObject(value)) return [];
	return objectsIn(schema).filter(
		({ id, defaultValue }) =>
			defaultValue === EMPTY_EXPRESSION && value[String(id)] === EMPTY_EXPRESSION,
	);
}

function fieldArguments(item: Item, parameter: string): JsonObject {
	const untouched = untouchedFields(item, parameter);
	const missing = untouched.find(({ required }) => required);
	if (missing)
		throw new Fault('input', `The required argument "${missing.id}" is empty`, 'Fill it in.');
	const read = (skipValidation: boolean): JsonObject =>
		(item.context.getNodeParameter(`${parameter}.value`, item.index, null, { skipValidation }) ??
			{}) as JsonObject;
	// n8n's validation turns blank text in a number field into 0.
	const unconverted = lazy(() => read(true));
	const given = Object.entries(read(false)).filter(([name, value]) =>
		value === 0 ? readText(unconverted()[name]) : value !== null && value !== undefined,
	);
	return omit(
		Object.fromEntries(given),
		untouched.map(({ id }) => String(id)),
	);
}

export function readArguments(item: Item, subject: Subject): JsonObject {
	const { mode, fields } = ARGUMENT_PARAMETERS[subject];
	const isJson = item.context.getNodeParameter(mode, item.index, 'fields') === 'json';
	return isJson ? jsonArguments(item) : fieldArguments(item, fields);
}
