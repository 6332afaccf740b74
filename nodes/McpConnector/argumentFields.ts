import { type FieldType, isExpression, type ResourceMapperField } from 'n8n-workflow';
import { isObject, type JsonObject, objectsIn } from '../../core/json';
import { propertiesOf, requiredOf, typesOf } from '../../core/schema/walk';
import { alternativesOf, choicesOf } from './valueShape';

/**
 * A plain field has one line, and joins the lines that are pasted into it. The only other input that
 * the editor has for text is that of an expression, so a field for long text starts as an empty one.
 */
export const EMPTY_EXPRESSION = '=';

const LONG_TEXT_NAME =
	/(^code|body|comment|contents?|description|diff|html|markdown|message|notes?|patch|prompt|query|script|sql|text)$/i;
const LONGEST_LINE = 255;

const FIELD_TYPES: Record<string, FieldType> = {
	string: 'string',
	number: 'number',
	integer: 'number',
	boolean: 'boolean',
	object: 'object',
	array: 'array',
};

type Input = Pick<ResourceMapperField, 'type' | 'options'>;

function inputFor(schema: JsonObject): Input {
	const choices = choicesOf(schema);
	// n8n would evaluate a choice that starts with "=".
	if (choices.length > 0 && !choices.some(isExpression))
		return { type: 'options', options: choices.map((value) => ({ name: String(value), value })) };
	const types = [...new Set(typesOf(schema))].filter((type) => type !== 'null');
	// With no type, n8n passes on whatever is typed or an expression gives.
	return { type: types.length === 1 ? FIELD_TYPES[types[0]] : undefined };
}

function isLongText(name: string, schema: JsonObject): boolean {
	const [{ format, pattern, contentMediaType, maxLength } = schema] = alternativesOf(schema);
	if (format || pattern || choicesOf(schema).length > 0) return false;
	if (typeof maxLength === 'number') return maxLength > LONGEST_LINE;
	return Boolean(contentMediaType) || LONG_TEXT_NAME.test(name);
}

/** The server's default, if the input can hold it. */
function defaultFor({ type, options }: Input, value: unknown): ResourceMapperField['defaultValue'] {
	if (options) return options.find((option) => option.value === value)?.value;
	if (type === 'object' || type === 'array')
		return typeof value === 'object' && value !== null ? JSON.stringify(value) : undefined;
	if (typeof value === 'number' || typeof value === 'boolean')
		return typeof value === type ? value : undefined;
	// A server's text must never become an expression.
	const isText = type === 'string' && typeof value === 'string' && !isExpression(value);
	return isText && value ? value : undefined;
}

/** A field for each property of a schema. */
export function argumentFields(schema: JsonObject): ResourceMapperField[] {
	const required = new Set(requiredOf(schema));
	return Object.entries(propertiesOf(schema)).map(([name, declared]) => {
		const property = isObject(declared) ? declared : {};
		const input = inputFor(property);
		const takesLines = input.type === 'string' && isLongText(name, property);
		return {
			id: name,
			displayName: name,
			required: required.has(name),
			// Optional fields start removed, since an untouched switch or number would be sent as false or 0.
			removed: !required.has(name),
			display: true,
			defaultMatch: false,
			...input,
			defaultValue:
				defaultFor(input, property.default) ?? (takesLines ? EMPTY_EXPRESSION : undefined),
		};
	});
}

/** A prompt lists its arguments, which are all text, in place of a schema. */
export function schemaOfPrompt(prompt: JsonObject): JsonObject {
	const declared = objectsIn(prompt.arguments).filter(({ name }) => typeof name === 'string');
	return {
		properties: Object.fromEntries(
			declared.map(({ name, description }) => [name, { type: 'string', description }]),
		),
		required: declared.filter(({ required }) => required === true).map(({ name }) => name),
	};
}
