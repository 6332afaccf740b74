import { Fault, findFault, messageOf } from '../../core/fault';
import { textResult, type ToolResult } from '../../core/mcp/result';
import { excerpt } from '../../core/text';

const REMEDY = "Open the tool's node to see why.";

/** How the Code, Call Workflow and older HTTP Request tools report a failure, in place of throwing. */
const REPORTED_ERROR = /^(?:HTTP (\d+) )?There was an error: |^Error during node execution: /;
const STOPPED = /execution was cancelled/i;
/** The Call Workflow tool counts a sub-workflow that ends without items as an error. */
const NO_OUTPUT = 'The workflow did not return a response';
const INVALID_ARGUMENTS = 'Received tool input did not match expected schema';

/** n8n's MCP tools keep only an error's message. These mean that no verdict of the tool arrived. */
const MCP_CALL_MAY_HAVE_RUN = [
	/^MCP error -?\d+: .*(timed out|timeout|connection closed|cancelled|aborted)/i,
	/^MCP error -?\d+: .*(output schema|output validation|structured content)/i,
	/^(Streamable HTTP error|SSE error|Error POSTing to endpoint|Failed to reconnect)/,
	/^(fetch failed|terminated|Not connected|Execution was cancelled)$/,
	/^(This|The) operation was aborted/,
	// The messages of JSON.parse and of zod, for a reply that cannot be read.
	/^(Unexpected (token|end of JSON)|.* JSON at position \d)/,
	/^\[\s+\{\s+"(code|expected)":/,
];

/** Only a 4xx says that the service did not act, and a 408 is a timeout. */
const isRefusal = (status = ''): boolean => /^4\d\d$/.test(status) && status !== '408';

const errorResult = (text: string): ToolResult => ({ ...textResult(text), isError: true });
const mayHaveRun = (text: string): Fault => new Fault('unexpected', excerpt(text), REMEDY);

/** For what a tool throws. Unless it was refused, the outcome is unknown. */
export function faultOf(error: unknown): Fault {
	type Http = { httpCode?: string; cause?: Http };
	const { httpCode, cause } = error as Http;
	const message = messageOf(error);
	const didNotAct = isRefusal(httpCode ?? cause?.httpCode) || message.startsWith(INVALID_ARGUMENTS);
	return findFault(error) ?? new Fault(didNotAct ? 'rejected' : 'unexpected', message, REMEDY);
}

/** Reads what a tool returns, and throws if it reports an error after which it may have run. */
export function readOutput(nodeType: string, text: string): ToolResult {
	const report = REPORTED_ERROR.exec(text);
	if (!report) return textResult(text);
	if (text.includes(NO_OUTPUT)) return textResult('The workflow ran, and gave no output.');
	const isOpenRequest = nodeType.endsWith('.toolHttpRequest') && !isRefusal(report[1]);
	if (isOpenRequest || STOPPED.test(text)) throw mayHaveRun(text);
	return errorResult(text);
}

/** Gives the tool's own error as a result, and throws any other. */
export function readMcpError(text: string): ToolResult {
	const start = text.slice(0, 1_000);
	if (MCP_CALL_MAY_HAVE_RUN.some((pattern) => pattern.test(start))) throw mayHaveRun(text);
	return errorResult(text);
}
