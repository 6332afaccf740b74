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

/** How the Code and Call Workflow tools report a failure, in place of throwing. */
const REPORTED_ERROR = /^(HTTP \d+ )?There was an error: /;

/** Only a 4xx says that the service did not act. After any other error the outcome is unknown. */
function faultOf(error: unknown): Fault {
	type Http = { httpCode?: string; cause?: Http };
	const { httpCode, cause } = error as Http;
	const isRefusal = /^4\d\d$/.test(httpCode ?? cause?.httpCode ?? '');
	return new Fault(
		isRefusal ? 'rejected' : 'unexpected',
		messageOf(error),
		"Open the tool's node to see why.",
	);
}

export async function invoke(tool: N8nTool, args: JsonObject): Promise<ToolResult> {
	const output = await tool.invoke(args).catch((error: unknown) => Promise.reject(faultOf(error)));
	const text =
		isObject(output) || Array.isArray(output) ? JSON.stringify(output) : String(output ?? '');
	return { ...textResult(text), isError: REPORTED_ERROR.test(text) };
}
