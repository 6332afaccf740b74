import { zodToJsonSchema } from 'zod-to-json-schema';
import { Fault, messageOf } from '../../core/fault';
import { isObject, type JsonObject } from '../../core/json';
import { type Catalog, readCatalog } from '../../core/mcp/catalog';
import { textResult, type ToolResult } from '../../core/mcp/result';

/** The part of a LangChain tool that n8n's tool sub-nodes all have. */
export interface N8nTool {
	name: string;
	description?: string;
	schema?: JsonObject;
	invoke(args: JsonObject): Promise<unknown>;
}

/** A sub-node supplies one tool, or a toolkit of several. */
export function toolsIn(supplied: unknown): N8nTool[] {
	const { tools = supplied } = supplied as { tools?: unknown };
	return [tools].flat() as N8nTool[];
}

export function catalogOf(tools: N8nTool[]): Catalog {
	const definitions = tools.map(({ name, description, schema }) => ({
		name,
		description,
		// Its schema is one of the host's zod 3, or JSON Schema. The round trip drops undefined values.
		inputSchema: JSON.parse(
			JSON.stringify(schema?._def ? zodToJsonSchema(schema as never) : (schema ?? {})),
		),
	}));
	return readCatalog(definitions, (text) => text);
}

export async function invoke(tool: N8nTool, args: JsonObject): Promise<ToolResult> {
	const output = await tool
		.invoke(args)
		.catch((error: unknown) =>
			Promise.reject(new Fault('rejected', messageOf(error), "Open the tool's node to see why.")),
		);
	return textResult(
		isObject(output) || Array.isArray(output) ? JSON.stringify(output) : String(output ?? ''),
	);
}
