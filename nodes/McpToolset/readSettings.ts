import type { IDataObject, ISupplyDataFunctions } from 'n8n-workflow';
import {
	type ParameterRef,
	TOOLSET_DEFAULTS,
	type ToolsetSettings,
} from '../../core/agent/settings';
import { Fault } from '../../core/fault';
import { readBoolean, readChoice, readList, readText } from '../shared/parameters';

export interface ToolsetParameters {
	options: IDataObject;
	settings: ToolsetSettings;
	fixedValues: unknown[];
}

const rowsOf = (collection: unknown): IDataObject[] =>
	(collection as { values?: IDataObject[] } | undefined)?.values ?? [];
const namedRowsOf = (collection: unknown): IDataObject[] =>
	rowsOf(collection).filter(({ name }) => readText(name));
const referenceIn = ({ tool, name }: IDataObject): ParameterRef => ({
	tool: readText(tool),
	name: readText(name),
});

/** An expression that finds nothing must not widen a call, as an empty row filter would. */
function fixedValueIn({ name, value }: IDataObject): unknown {
	if (readText(value)) return value;
	throw new Fault(
		'input',
		`The fixed argument "${name}" has no value for this question`,
		"Check its expression, and the question's item.",
	);
}

function isEnabled(context: ISupplyDataFunctions, item: number): boolean {
	// The fallback applies only when the option is absent. An expression that finds nothing means off.
	return readBoolean(
		context.getNodeParameter('options.enabled', item, true) || false,
		'Enabled',
		false,
	);
}

/** Nothing, when the toolset is switched off for this item. */
export function readToolset(
	context: ISupplyDataFunctions,
	item: number,
): ToolsetParameters | undefined {
	if (!isEnabled(context, item)) return undefined;
	const options = context.getNodeParameter('options', item, {}) as IDataObject;
	const fixed = namedRowsOf(options.fixedArguments);
	const isOn = (name: string): boolean => readBoolean(options[name], name, false);
	const settings: ToolsetSettings = {
		title: readText(options.title),
		scope: readText(options.scope),
		domains: rowsOf(options.domains).map(({ id, name }) => ({
			id: readText(id),
			name: readText(name),
		})),
		approval: readChoice(context.getNodeParameter('approval', item, 'always'), 'Ask for Approval', [
			'always',
			'unlessReadOnly',
			'never',
		]),
		alwaysAsk: readList(options.alwaysAsk),
		neverAsk: readList(options.neverAsk),
		include: readChoice(context.getNodeParameter('include', item, 'all') ?? '', 'Enabled Tools', [
			'all',
			'selected',
			'except',
		]),
		selection: readList(context.getNodeParameter('tools', item, [])),
		hidden: namedRowsOf(options.hiddenParameters).map(referenceIn),
		fixed: fixed.map(referenceIn),
		skills: readList(options.skills),
		passInstructions: isOn('passInstructions'),
		omitDescriptions: isOn('omitDescriptions'),
		skipChecks: isOn('skipChecks'),
		concurrentWrites: isOn('concurrentWrites'),
		leaveOutIfDown: isOn('leaveOutIfDown'),
		resultTemplate: readText(options.resultTemplate),
		progressTemplate: readText(options.progressTemplate ?? TOOLSET_DEFAULTS.progressTemplate),
	};
	return { options, settings, fixedValues: fixed.map(fixedValueIn) };
}
