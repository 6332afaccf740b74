import { isObject, type JsonObject, omit, tryParseJson } from '../json';
import { violationOf } from '../schema/check';
import { mendArguments } from '../schema/mend';
import { propertiesOf, typesOf } from '../schema/walk';
import type { Asked } from '../run/work';
import { appliesTo, concealedNames, fitted, parametersOfTool } from '../tools/toolSchemas';
import type { Call } from './call';
import type { OfferedTool, Toolbox } from '../tools/toolbox';

/** The arguments that the toolset sets for this question, which nobody may override. */
export function fixedArgs(
	{ question }: Asked,
	{ tool, settings, toolset }: OfferedTool,
): JsonObject {
	const values = question.fixedValues[toolset];
	const rows = [...settings.fixed.entries()].filter(([, ref]) => appliesTo(tool, ref));
	// A row that names the tool comes last, and so wins over one for every tool.
	rows.sort(([, a], [, b]) => a.tool.length - b.tool.length);
	return Object.fromEntries(
		rows.map(([index, { name }]) => [
			name,
			typed(values[index], propertiesOf(parametersOfTool(tool))[name]),
		]),
	);
}

/** The form holds every value as text, whatever the parameter's type. */
function typed(value: unknown, schema: unknown): unknown {
	const types = typesOf(schema);
	const takesNumbers = types.includes('number') || types.includes('integer');
	if (typeof value === 'number' && types.includes('string') && !takesNumbers) return String(value);
	const isText = types.length === 0 || types.includes('string');
	return typeof value === 'string' && !isText ? (tryParseJson(value) ?? value) : value;
}

/** The model's arguments in the server's terms. `written` is what the model sent. */
export function argsFromModel(
	asked: Asked,
	offered: OfferedTool,
	args: JsonObject,
	written: unknown,
): JsonObject {
	const { tool, settings } = offered;
	const concealed = concealedNames(settings, tool);
	const { restore } = fitted(tool, concealed);
	// A fixed argument may decide which branch of the schema holds.
	const whole = { ...omit(restore(args), concealed), ...fixedArgs(asked, offered) };
	const options = { written, restoreKeys: restore, isSchemaInDoubt: settings.skipChecks };
	return omit(mendArguments(tool.inputSchema, whole, options), concealed);
}

/** A call's arguments without those that the model must not see. */
export function visibleArgs(toolbox: Toolbox, call: Call): unknown {
	const offered = call.kind === 'tool' && call.toolset !== null ? toolbox.toolOf(call) : undefined;
	return offered && isObject(call.args)
		? omit(call.args, concealedNames(offered.settings, offered.tool))
		: call.args;
}

const ANY_OBJECT = { type: 'object' };

export function schemaToCheck({ tool, settings }: OfferedTool): JsonObject {
	return settings.skipChecks ? ANY_OBJECT : tool.inputSchema;
}

export function argumentProblem(offered: OfferedTool, args: unknown): string | undefined {
	const violation = violationOf(schemaToCheck(offered), args);
	return violation && `the arguments are invalid: ${violation}.`;
}

/** The model cannot see a fixed argument, so only the workflow's owner can correct one. */
export function fixedProblem(offered: OfferedTool, fixed: JsonObject): string | undefined {
	if (offered.settings.skipChecks) return undefined;
	const schemas = propertiesOf(parametersOfTool(offered.tool));
	for (const [name, value] of Object.entries(fixed)) {
		const violation = isObject(schemas[name]) && violationOf(schemas[name], value);
		if (violation) return `the toolset's fixed argument "${name}" is invalid: ${violation}.`;
	}
	return undefined;
}
