import { isObject, mapValues } from '../json';
import type { ModelRequest, ModelTool } from '../models/model';
import type { SentPrompt } from '../run/state';
import type { Asked } from '../run/work';
import { outputFormatOf } from '../schema/outputFormat';
import { propertiesOf } from '../schema/walk';
import { type BuiltInTool, CALL_TOOL, DRAW_CHART, FIND_TOOLS } from '../tools/builtInTools';
import type { OfferedSkill, Toolbox } from '../tools/toolbox';
import { titleOf } from '../tools/toolSchemas';
import { WORDING, type Wording } from './wording';

/** Beyond this, the names would cost more than the searches that they save. */
const MOST_NAMES_LISTED = 300;

/** A server may list in another order each time, which would change the prefix that providers cache. */
function inFixedOrder<Entry extends { toolset: number; alias: string }>(entries: Entry[]): Entry[] {
	return entries.toSorted((a, b) => a.toolset - b.toolset || (a.alias < b.alias ? -1 : 1));
}

function describeServer(toolbox: Toolbox, index: number, wording: Wording): string {
	const { settings } = toolbox.setup.toolsets[index];
	const catalog = toolbox.catalogOf(index);
	const domains = settings.domains.map(({ id, name }) => `${name} (id: ${id})`).join(', ');
	const listsNames = toolbox.searches && toolbox.tools.length <= MOST_NAMES_LISTED;
	const names = listsNames
		? inFixedOrder(toolbox.tools)
				.filter(({ toolset }) => toolset === index)
				.map(({ alias }) => alias)
		: [];
	const lines = [
		catalog.description,
		settings.scope && wording.scope + settings.scope,
		domains && wording.domains + domains,
		settings.passInstructions &&
			catalog.instructions &&
			wording.instructions + catalog.instructions,
		names.length > 0 && wording.toolNames + names.join(', '),
	].filter(Boolean);
	return lines.length > 0 || toolbox.searches
		? [wording.serverHeading + titleOf(settings, catalog), ...lines].join('\n')
		: '';
}

function describeSkill({ alias, skill }: OfferedSkill): string {
	const args = skill.arguments.map(({ name, required }) => (required ? name : `${name}?`));
	return `- ${alias}(${args.join(', ')}): ${skill.description}`;
}

function describeBuiltIn({ name, schema }: BuiltInTool, wording: Wording): ModelTool {
	const properties = mapValues(propertiesOf(schema), (property, key) => {
		const description = wording.builtInParameters.get(`${name}.${key}`);
		return description && isObject(property) ? { ...property, description } : property;
	});
	return { name, description: wording.builtInTools[name], schema: { ...schema, properties } };
}

export function writePrompt(toolbox: Toolbox, wording: Wording): SentPrompt {
	const { setup, skills, searches, tools } = toolbox;
	const { mode, outputSchema } = setup.agent;
	const skillsHeading = searches ? wording.skillsWithToolSearch : wording.skills;
	const sections = [
		tools.length > 0 && wording.groundRules,
		mode !== 'agent' && wording.oneCall,
		searches && wording.toolSearch(tools.length),
		...setup.toolsets.map((_, index) => describeServer(toolbox, index, wording)),
		setup.leftOut.length > 0 && wording.leftOut(setup.leftOut.join(', ')),
		skills.length > 0 && skillsHeading + inFixedOrder(skills).map(describeSkill).join('\n'),
		outputSchema && wording.outputSchema + JSON.stringify(outputSchema),
	];
	const listed = searches ? [] : inFixedOrder(tools).map((entry) => toolbox.describe(entry));
	const searchTools = [FIND_TOOLS, CALL_TOOL, ...(toolbox.drawsCharts ? [DRAW_CHART] : [])];
	const builtIns = searches ? searchTools : toolbox.builtIns();
	return {
		defaultOpening: wording.defaultOpening,
		sections: sections.filter(Boolean).join('\n\n'),
		tools: [...listed, ...builtIns.map((builtIn) => describeBuiltIn(builtIn, wording))],
	};
}

/** The same for every request of a question, whichever release sends it. */
export function promptFor({
	question,
	toolbox,
}: Asked): Pick<ModelRequest, 'system' | 'tools' | 'outputFormat'> {
	const { outputSchema } = toolbox.setup.agent;
	const { defaultOpening, sections, tools, outputFormat } = (toolbox.setup.prompt ??= {
		...writePrompt(toolbox, WORDING),
		outputFormat: outputSchema && outputFormatOf(outputSchema),
	});
	const system = [question.systemPrompt || defaultOpening, sections].filter(Boolean).join('\n\n');
	return { system, tools, outputFormat };
}
