import { isObject, type JsonObject, omit, tryParseJson } from '../json';
import { violationOf } from '../schema/check';
import { propertiesOf, typesOf } from '../schema/walk';
import type { Work } from './host';
import { appliesTo, concealedNames, parametersOfTool } from './offer';
import type { Call } from './state';
import type { OfferedTool, Toolbox } from './toolbox';

/** The arguments that the toolset sets for this question, which nobody may override. */
export function fixedArgs(
	{ question }: Work,
	{ tool, settings, toolset }: OfferedTool,
): JsonObject {
	const values = question.fixedValues[toolset];
	return Object.fromEntries(
		settings.fixed.flatMap((ref, index) =>
			appliesTo(tool, ref)
				? [[ref.name, typed(values[index], propertiesOf(parametersOfTool(tool))[ref.name])]]
				: [],
		),
	);
}

/** The form holds every value as text, whatever the parameter's type. */
function typed(value: unknown, schema: unknown): unknown {
	const types = typesOf(schema);
	if (typeof value === 'number' && types.length === 1 && types[0] === 'string')
		return String(value);
	const isText = types.length === 0 || types.includes('string');
	return typeof value === 'string' && !isText ? (tryParseJson(value) ?? value) : value;
}

/** A call's arguments without those that the model must not see. */
export function visibleArgs(toolbox: Toolbox, call: Call): unknown {
	const offered = call.kind === 'tool' ? toolbox.toolOf(call) : undefined;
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
