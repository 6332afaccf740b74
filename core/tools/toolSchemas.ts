import { messageOf } from '../fault';
import { type JsonObject, omit } from '../json';
import type { Tool } from '../mcp/catalog';
import { memo } from '../memo';
import { type FittedSchema, fitSchema, parametersOf } from '../schema/fit';
import { mapSubschemas, propertiesOf } from '../schema/walk';
import type { ParameterRef, ToolsetSettings } from '../run/settings';
import type { StoredCatalog } from '../run/state';
import { inTurn } from '../timeLimit';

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

/** Moves the tools that no provider could be given out of a new catalog's list. */
export async function setAsideUnfit(catalog: StoredCatalog): Promise<void> {
	const fit: Tool[] = [];
	for (const tool of catalog.tools) {
		try {
			await inTurn(() => fitted(tool));
			fit.push(tool);
		} catch (error) {
			catalog.setAside.push({ name: tool.name, reason: messageOf(error) });
		}
	}
	catalog.tools = fit;
}
