import type { IDataObject, ISupplyDataFunctions } from 'n8n-workflow';
import type { ToolsetSettings } from '../../core/run/settings';
import { TOOLSET_DEFAULTS } from '../../core/run/toolsetDefaults';
import { selectResourceTools } from '../../core/tools/resourceTools';
import { found } from '../shared/expressions';
import { readBoolean, readChoice, readList, readText } from '../shared/parameters';
import { readFixed, readHidden, rowsOf } from './parameterRows';

export interface ToolsetParameters {
	options: IDataObject;
	settings: ToolsetSettings;
	fixedValues: unknown[];
}

function isEnabled(context: ISupplyDataFunctions, item: number): boolean {
	// The fallback applies only when the option is absent. An expression that finds nothing means off.
	return readBoolean(
		context.getNodeParameter('options.enabled', item, true) || false,
		'Enabled',
		false,
	);
}

export function readsResources(options: IDataObject): boolean {
	return readBoolean(options.readResources || false, 'Read Resources', false);
}

/** Nothing, when the toolset is switched off for this item. */
export function readToolset(
	context: ISupplyDataFunctions,
	item: number,
): ToolsetParameters | undefined {
	if (!isEnabled(context, item)) return undefined;
	const options = context.getNodeParameter('options', item, {}) as IDataObject;
	const fixed = readFixed(context, item, options);
	const guardList = (value: unknown, path: string, label: string): string[] =>
		readList(found(context, item, value, { path, label, none: '[]' }));
	const include = readChoice(
		context.getNodeParameter('include', item, 'all') ?? '',
		'Enabled Tools',
		['all', 'selected', 'except'],
	);
	const tools = context.getNodeParameter('tools', item, []);
	const selection =
		include === 'except' ? guardList(tools, 'tools', 'Selected Tools') : readList(tools);
	const selectsResources = include === 'selected' && readsResources(options);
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
		alwaysAsk: guardList(options.alwaysAsk, 'options.alwaysAsk', 'Always Ask For'),
		neverAsk: readList(options.neverAsk),
		include,
		selection: selectsResources ? selectResourceTools(selection) : selection,
		hidden: readHidden(options),
		fixed: fixed.map(({ ref }) => ref),
		skills: readList(options.skills),
		passInstructions: isOn('passInstructions'),
		omitDescriptions: isOn('omitDescriptions'),
		skipChecks: isOn('skipChecks'),
		concurrentWrites: isOn('concurrentWrites'),
		leaveOutIfDown: isOn('leaveOutIfDown'),
		resultTemplate: readText(options.resultTemplate),
		progressTemplate: readText(options.progressTemplate ?? TOOLSET_DEFAULTS.progressTemplate),
	};
	return { options, settings, fixedValues: fixed.map(({ value }) => value) };
}
