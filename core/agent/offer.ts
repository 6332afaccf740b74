import { Fault, messageOf } from '../fault';
import { type JsonObject, omit } from '../json';
import { describeSetAside, type Tool } from '../mcp/catalog';
import { memo } from '../memo';
import { type FittedSchema, fitSchema, parametersOf } from '../schema/fit';
import { mapSubschemas, propertiesOf, requiredOf } from '../schema/walk';
import { assertPinned, hasStalePin, isEnabled, sameName } from './policy';
import type { ParameterRef, ToolsetSettings } from './settings';
import type { StoredCatalog } from './state';

const fits = new WeakMap<Tool, Map<string, FittedSchema>>();

export function titleOf(settings: ToolsetSettings, catalog: Pick<StoredCatalog, 'name'>): string {
	return settings.title || catalog.name;
}

/** However many questions and setups use a tool, it is fitted once for each set of hidden names. */
export function fitted(tool: Tool, hidden: string[] = []): FittedSchema {
	const byHidden = memo(fits, tool, () => new Map<string, FittedSchema>());
	return memo(byHidden, hidden.join('\n'), () => fitSchema(tool.inputSchema, hidden));
}

const parameters = new WeakMap<Tool, JsonObject>();

export function parametersOfTool(tool: Tool): JsonObject {
	return memo(parameters, tool, () => parametersOf(tool.inputSchema));
}

export function appliesTo(tool: Tool, ref: ParameterRef): boolean {
	return ref.tool
		? ref.tool === tool.name
		: Object.hasOwn(propertiesOf(parametersOfTool(tool)), ref.name);
}

/** The parameters that the model neither sees nor sets. */
export function concealedNames({ hidden, fixed }: ToolsetSettings, tool: Tool): string[] {
	return [...hidden, ...fixed].filter((ref) => appliesTo(tool, ref)).map(({ name }) => name);
}

export function withoutDescriptions(schema: JsonObject): JsonObject {
	return mapSubschemas(omit(schema, ['description', 'title']), withoutDescriptions);
}

/** Only a schema that says so takes a parameter that it does not list, and then not a near miss of one. */
function takes(tool: Tool, name: string): boolean {
	const schema = parametersOfTool(tool);
	const names = Object.keys(propertiesOf(schema));
	const isOpen = Boolean(schema.additionalProperties ?? names.length === 0);
	return names.includes(name) || (isOpen && !names.some((each) => sameName(each, name)));
}

/** A misspelt fixed argument would quietly leave the real one to the model. */
function assertParametersExist(settings: ToolsetSettings, tools: Tool[], title: string): void {
	for (const ref of [...settings.fixed, ...settings.hidden]) {
		if (tools.some((tool) => appliesTo(tool, ref) && takes(tool, ref.name))) continue;
		const where = ref.tool ? `No tool ${ref.tool} of ${title}` : `No tool of ${title}`;
		throw new Fault(
			'setup',
			`${where} has a parameter "${ref.name}"`,
			"Correct its name, letter case included, in the toolset's fixed or hidden parameters.",
		);
	}
}

function assertNoneRequired({ hidden, fixed }: ToolsetSettings, tool: Tool): void {
	for (const ref of hidden.filter((each) => appliesTo(tool, each))) {
		const isFixed = fixed.some((each) => each.name === ref.name && appliesTo(tool, each));
		if (isFixed || !requiredOf(parametersOfTool(tool)).includes(ref.name)) continue;
		throw new Fault(
			'setup',
			`The parameter "${ref.name}" of ${tool.name} is required, so it cannot be hidden`,
			'Give it a value under Fixed Arguments, or stop hiding it.',
		);
	}
}

/** Moves the tools that no provider could be given out of a new catalog's list. */
export function setAsideUnfit(catalog: StoredCatalog): void {
	catalog.tools = catalog.tools.filter((tool) => {
		try {
			return Boolean(fitted(tool));
		} catch (error) {
			catalog.setAside.push({ name: tool.name, reason: messageOf(error) });
			return false;
		}
	});
}

/** Throws for settings that cannot hold for this server, and returns what is worth a warning. */
export function reviewOffer(settings: ToolsetSettings, catalog: StoredCatalog): string[] {
	const title = titleOf(settings, catalog);
	const tools = catalog.tools.filter(({ name }) => isEnabled(settings, name));
	assertPinned(settings, catalog.tools);
	assertParametersExist(settings, catalog.tools, title);
	for (const tool of tools) assertNoneRequired(settings, tool);
	const known = new Set([...catalog.tools, ...catalog.setAside].map(({ name }) => name));
	const named = [...(settings.include === 'all' ? [] : settings.selection), ...settings.alwaysAsk];
	return [
		...catalog.setAside
			.filter(({ name }) => isEnabled(settings, name))
			.map((tool) => describeSetAside(title, tool)),
		...named
			.filter((name) => !known.has(name))
			.map((name) => `${title} has no tool ${name}, which the toolset names.`),
		...settings.skills
			.filter((name) => !catalog.skills.some((skill) => skill.name === name))
			.map((name) => `${title} has no prompt ${name} to use as a skill.`),
		...tools
			.filter((tool) => hasStalePin(settings, tool))
			.map(
				({ name }) =>
					`The tool ${name} of ${title} has changed since it was exempted, so it asks for approval again.`,
			),
	];
}
