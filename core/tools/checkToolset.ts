import { Fault } from '../fault';
import { type JsonObject, omit } from '../json';
import { describeSetAside, type Tool } from '../mcp/catalog';
import { mapSubschemas, propertiesOf, requiredOf } from '../schema/walk';
import { plainKey } from '../text';
import { appliesTo, concealedNames, parametersOfTool, titleOf } from './toolSchemas';
import { assertPinned, hasStalePin, isEnabled, sameName } from '../calls/policy';
import type { ToolsetSettings } from '../run/settings';
import type { StoredCatalog } from '../run/state';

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

function namesWithin(schema: JsonObject, names: string[] = []): string[] {
	names.push(...Object.keys(propertiesOf(schema)));
	mapSubschemas(schema, (subschema) => namesWithin(subschema, names));
	return names;
}

/** An argument that is fixed for every tool must not be left to the model where one spells or nests it differently. */
function assertNoneEscapes(settings: ToolsetSettings, tool: Tool): void {
	for (const ref of settings.fixed.filter((each) => !each.tool)) {
		const open = omit(propertiesOf(parametersOfTool(tool)), concealedNames(settings, tool));
		const escape = Object.keys(open).find((name) =>
			namesWithin({ properties: { [name]: open[name] } })
				.map(plainKey)
				.includes(plainKey(ref.name)),
		);
		if (!escape) continue;
		throw new Fault(
			'setup',
			`The fixed argument "${ref.name}" does not cover ${tool.name}, which takes it as or within "${escape}"`,
			`Fix "${escape}" for that tool too, or turn the tool off. If it means something else there, name the tools that "${ref.name}" is for.`,
		);
	}
}

/** Throws for settings that cannot hold for this server, and returns what is worth a warning. */
export function checkToolset(settings: ToolsetSettings, catalog: StoredCatalog): string[] {
	const title = titleOf(settings, catalog);
	const tools = catalog.tools.filter(({ name }) => isEnabled(settings, name));
	assertPinned(settings, catalog.tools);
	assertParametersExist(settings, catalog.tools, title);
	for (const tool of tools) {
		assertNoneRequired(settings, tool);
		assertNoneEscapes(settings, tool);
	}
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
