import type { JsonObject } from '../json';
import type { ModelTool } from '../models/model';

const object = (properties: JsonObject, required: string[]): JsonObject => ({
	type: 'object',
	properties,
	required,
});

export const FIND_TOOLS: ModelTool = {
	name: 'find_tools',
	description:
		'Searches the available tools, and returns the best matches with their input schemas.',
	schema: object(
		{
			query: { type: 'string', description: 'What the tool should do, in a few English keywords' },
		},
		['query'],
	),
};

export const CALL_TOOL: ModelTool = {
	name: 'call_tool',
	description: `Calls a tool by name. Get its input schema from ${FIND_TOOLS.name} first.`,
	schema: object(
		{
			name: { type: 'string' },
			arguments: { type: 'object', description: "The tool's arguments" },
		},
		['name'],
	),
};

export const READ_RESULT: ModelTool = {
	name: 'read_result',
	description: 'Reads on in a tool result that was cut. Use it only when a result says so.',
	schema: object({ id: { type: 'string' }, page: { type: 'integer', minimum: 1 } }, ['id', 'page']),
};

export const LOAD_SKILL: ModelTool = {
	name: 'load_skill',
	description: 'Fetches the instructions of one of the skills that the system prompt lists.',
	schema: object(
		{
			name: { type: 'string' },
			arguments: { type: 'object', description: "The skill's arguments, as strings" },
		},
		['name'],
	),
};

export const HELPER_TOOLS = [FIND_TOOLS, CALL_TOOL, READ_RESULT, LOAD_SKILL];
