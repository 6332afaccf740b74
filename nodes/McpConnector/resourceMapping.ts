import type {
	FieldType,
	ILoadOptionsFunctions,
	ResourceMapperField,
	ResourceMapperFields,
} from 'n8n-workflow';
import { isObject, type JsonObject } from '../../core/json';
import { parametersOf } from '../../core/schema/fit';
import { propertiesOf, requiredOf, typesOf } from '../../core/schema/walk';
import { readLocator } from '../shared/parameters';
import { currentTools } from '../shared/pickers';

const FIELD_TYPES: Record<string, FieldType> = {
	string: 'string',
	number: 'number',
	integer: 'number',
	boolean: 'boolean',
	object: 'object',
	array: 'array',
};

function inputFor(schema: JsonObject): Pick<ResourceMapperField, 'type' | 'options'> {
	const choices = Array.isArray(schema.enum)
		? schema.enum.filter((choice) => choice !== null && typeof choice !== 'object')
		: [];
	if (choices.length > 0)
		return { type: 'options', options: choices.map((value) => ({ name: String(value), value })) };
	const types = typesOf(schema).filter((type) => type !== 'null');
	// With no type, n8n passes on whatever is typed or an expression gives.
	return { type: types.length === 1 ? FIELD_TYPES[types[0]] : undefined };
}

export async function getArgumentFields(
	context: ILoadOptionsFunctions,
): Promise<ResourceMapperFields> {
	const name = readLocator(context.getCurrentNodeParameter('tool'));
	const tool = name ? (await currentTools(context)).find((each) => each.name === name) : undefined;
	const schema = tool ? parametersOf(tool.inputSchema) : {};
	const fields = Object.entries(propertiesOf(schema)).map(([id, property]): ResourceMapperField => {
		const required = requiredOf(schema).includes(id);
		// Optional fields start removed, since an untouched switch or number would be sent as false or 0.
		return {
			id,
			displayName: id,
			required,
			removed: !required,
			display: true,
			defaultMatch: false,
			...inputFor(isObject(property) ? property : {}),
		};
	});
	return { fields };
}
