import { type IExecuteFunctions, type INode, SEND_AND_WAIT_OPERATION } from 'n8n-workflow';
import { zodToJsonSchema } from 'zod-to-json-schema';
import { Fault, toFault } from '../../core/fault';
import type { JsonObject } from '../../core/json';
import { type Catalog, readCatalog } from '../../core/mcp/catalog';
import { textResult, type ToolResult } from '../../core/mcp/result';
import { unsentFault } from '../../core/net/unsentFault';
import { asText } from '../../core/text';
import { outputOfChild, withoutParking } from '../shared/internals/subExecutions';
import { faultOf, readMcpError, readOutput } from './n8nToolErrors';

/** The part of a LangChain tool that n8n's tool sub-nodes all have. */
export interface N8nTool {
	name: string;
	description?: string;
	schema?: JsonObject;
	metadata?: { isFromToolkit?: boolean };
	func?(...parameters: unknown[]): Promise<unknown>;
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

interface ToolCall {
	node: INode;
	tool: string;
	args: JsonObject;
}

/** n8n's MCP tools return text for an error and data for a result, and `invoke` makes text of both. */
async function invokeMcpTool(tool: N8nTool, args: JsonObject): Promise<ToolResult> {
	const { func } = tool;
	let raw: unknown;
	tool.func = async (...parameters) => (raw = await func?.apply(tool, parameters));
	const text = asText(await tool.invoke(args));
	return typeof raw === 'string' ? readMcpError(text) : textResult(text);
}

async function invoke(tool: N8nTool, { node, args }: ToolCall): Promise<ToolResult> {
	try {
		if (tool.metadata?.isFromToolkit) return await invokeMcpTool(tool, args);
		return readOutput(node.type, asText(await tool.invoke(args)));
	} catch (error) {
		throw faultOf(error);
	}
}

function waitingFault({ name }: INode, effect: string): Fault {
	return new Fault(
		'rejected',
		`The tool "${name}" waits for a reply, which cannot reach the agent. ${effect}`,
		'Choose an operation that does not wait, or move it to a sub-workflow behind a Call Workflow tool.',
	);
}

/** Supplies a tool through a view that keeps the execution from parking, and calls it. */
export async function callTool(
	context: IExecuteFunctions,
	call: ToolCall,
	supply: (view: IExecuteFunctions) => Promise<N8nTool[]>,
): Promise<ToolResult> {
	if (call.node.parameters.operation === SEND_AND_WAIT_OPERATION)
		throw waitingFault(call.node, 'It sent no message');
	// n8n's tools turn what is thrown at them into text, so a fault is kept beside the call.
	let fault: Fault | undefined;
	const view = withoutParking(context, {
		ofParkedChild: (executionId) =>
			outputOfChild(context, executionId).catch((error: unknown) => {
				fault = toFault(error);
				throw fault;
			}),
		ofWaiting: () => (fault = waitingFault(call.node, 'Any message that it sent has gone out')),
	});
	const tools = await supply(view).catch((error: unknown) => {
		throw unsentFault(error);
	});
	const tool = tools.find(({ name }) => name === call.tool);
	if (!tool)
		throw new Fault(
			'rejected',
			`"${call.node.name}" no longer offers the tool ${call.tool}`,
			"Check the tool's server.",
		);
	const result = await invoke(tool, call).catch((error: unknown) => {
		throw fault ?? error;
	});
	if (fault) throw fault;
	return result;
}
