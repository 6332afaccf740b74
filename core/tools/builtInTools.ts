import type { JsonObject } from '../json';
import { CHART_TYPES } from '../report/chartKinds';

/** A tool of the agent's own. Its descriptions are part of the prompt's wording. */
export interface BuiltInTool {
	name: 'find_tools' | 'call_tool' | 'read_result' | 'load_skill' | 'draw_chart';
	schema: JsonObject;
}

const object = (properties: JsonObject, required: string[]): JsonObject => ({
	type: 'object',
	properties,
	required,
});

const nameAndArguments = object({ name: { type: 'string' }, arguments: { type: 'object' } }, [
	'name',
]);

export const FIND_TOOLS: BuiltInTool = {
	name: 'find_tools',
	schema: object({ query: { type: 'string' } }, ['query']),
};

export const CALL_TOOL: BuiltInTool = { name: 'call_tool', schema: nameAndArguments };

export const READ_RESULT: BuiltInTool = {
	name: 'read_result',
	schema: object({ id: { type: 'string' }, page: { type: 'integer', minimum: 1 } }, ['id', 'page']),
};

export const LOAD_SKILL: BuiltInTool = { name: 'load_skill', schema: nameAndArguments };

const text = { type: 'string' };
const list = (items: JsonObject): JsonObject => ({ type: 'array', items });
const dataset = object({ label: text, data: list({ type: ['number', 'null'] }) }, [
	'label',
	'data',
]);

export const DRAW_CHART: BuiltInTool = {
	name: 'draw_chart',
	schema: object(
		{
			type: { type: 'string', enum: [...CHART_TYPES] },
			title: text,
			xTitle: text,
			yTitle: text,
			labels: list(text),
			datasets: list(dataset),
		},
		['type', 'title', 'labels', 'datasets'],
	),
};

/** Their names are taken in every run. That of `draw_chart` is taken only where it is offered. */
export const BUILT_IN_TOOLS = [FIND_TOOLS, CALL_TOOL, READ_RESULT, LOAD_SKILL];
