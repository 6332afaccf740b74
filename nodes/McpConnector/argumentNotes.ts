import { isObject, type JsonObject } from '../../core/json';
import { markup } from '../../core/review/html';
import { propertiesOf, requiredOf } from '../../core/schema/walk';
import { excerpt, shorten } from '../../core/text';
import { alternativesOf, shapeOf } from './valueShape';

const LONGEST_PART = 300;

function noteOn(name: string, schema: JsonObject, isRequired: boolean): string {
	const description = [schema, ...alternativesOf(schema)].find(
		(each) => typeof each.description === 'string',
	)?.description;
	const hasDefault = schema.default !== undefined && schema.default !== null;
	const facts = [
		shorten(shapeOf(schema), LONGEST_PART),
		isRequired && 'required',
		hasDefault && `default ${shorten(JSON.stringify(schema.default), LONGEST_PART)}`,
	].filter(Boolean);
	const words = description ? `: ${excerpt(String(description), LONGEST_PART)}` : '';
	return markup`<b>${name}</b> (${facts.join(', ')})${words}`.markup;
}

/** HTML with a line for each argument: its shape, its default and its description. */
export function argumentNotes(schema: JsonObject): string {
	const required = new Set(requiredOf(schema));
	return Object.entries(propertiesOf(schema))
		.map(([name, property]) => noteOn(name, isObject(property) ? property : {}, required.has(name)))
		.join('<br>');
}
