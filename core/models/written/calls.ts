import { isObject, type JsonObject, omit, tryParseJson } from '../../json';
import { propertiesOf, typesOf } from '../../schema/walk';
import { asText, withoutCodeFence } from '../../text';
import type { ModelRequest, ModelTool, RequestedCall } from '../model';
import { quotesResult } from './quotesResult';
import { endsInQuotation } from './reasoning';

/** What models put before a call. A server without the matching parser leaves it in the text. */
export const CALL_MARKS = [
	'<tool_call>',
	'<tool_calls>',
	'<tool_use>',
	'<function_call>',
	'<function_calls>',
	'<function=',
	'<TOOLCALL>',
	'[TOOL_CALLS]',
	'[TOOL_REQUEST]',
	'<|python_tag|>',
	'<|tool_call|>',
	'<|tool_call_start|>',
	'<|tool_calls_section_begin|>',
	'<｜tool▁calls▁begin｜>',
	'<｜DSML｜',
	'<|channel|>commentary to=',
	'<minimax:tool_call>',
	'<seed:tool_call>',
	'<start_function_call>',
];
/** How a reply that is a call without such a mark may begin. */
export const BARE_CALL_STARTS = ['{', '[{', '[\n', '```json', '```\n{'];

const BETWEEN_CALLS =
	/<\/?(?:tool_?call|tool_use|function_call)s?>|<\/function>|\[(?:TOOL_CALLS|(?:END_)?TOOL_REQUEST)]|<\|(?:python_tag|tool_call|eom_id)\|>/i;
/** Within one JSON text, a closing brace is never followed so, except inside a string. */
const BETWEEN_OBJECTS = /(?<=})[\s;]*(?=\{\s*"(?:name|type)")/;
const NAME_FIRST = /^(?:<function=)?([\w.-]{1,128})(?:>|\[ARGS])?/;
export const ARGUMENT_FIELDS = ['arguments', 'parameters', 'args', 'input'];
const CALL_FIELDS = ['name', 'id', 'type', ...ARGUMENT_FIELDS];

export type WrittenCalls =
	| { kind: 'none' }
	| { kind: 'unreadable' }
	| { kind: 'calls'; text: string; calls: RequestedCall[] };

/** Mending has to see that 2.0 was not written as 2. */
function keepSpelling(_key: string, value: unknown, context?: { source?: string }): unknown {
	const source = typeof value === 'number' && context?.source;
	return source && source !== String(value) ? JSON.rawJSON(source) : value;
}

function parseAsSpelt(text: string): unknown {
	return tryParseJson(text, keepSpelling);
}

/** Any other field, such as a description, shows that the object is data about a tool. */
function callInJson(value: unknown): RequestedCall | undefined {
	if (!isObject(value)) return undefined;
	const call = isObject(value.function)
		? { ...omit(value, ['function']), ...value.function }
		: value;
	if (typeof call.name !== 'string') return undefined;
	if (Object.keys(call).some((key) => !CALL_FIELDS.includes(key))) return undefined;
	const field = ARGUMENT_FIELDS.find((key) => key in call);
	return { name: call.name, args: field && asText(call[field]) };
}

/** Every value is written as text here, so only the schema knows which are not. */
function parametersIn(text: string, tool: ModelTool | undefined): JsonObject | undefined {
	const elements = text.split('</parameter>');
	if (elements.pop()?.trim()) return undefined;
	const schemas = propertiesOf(tool?.schema ?? {});
	const entries: Array<[string, unknown]> = [];
	for (const element of elements) {
		const [, name, lines] = /^<parameter=([^>]+)>\n?(.*)$/s.exec(element.trimStart()) ?? [];
		if (!name) return undefined;
		const value = lines.replace(/\n$/, '');
		const isText = typesOf(schemas[name]).includes('string');
		entries.push([name, isText ? value : (parseAsSpelt(value) ?? value)]);
	}
	return Object.fromEntries(entries);
}

function callsInJson(text: string): Array<RequestedCall | undefined> {
	const values = parseAsSpelt(text) ?? text.split(BETWEEN_OBJECTS).map(parseAsSpelt);
	return [values].flat().map(callInJson);
}

function callsInSection(section: string, tools: ModelTool[]): Array<RequestedCall | undefined> {
	const [head, name] = NAME_FIRST.exec(section) ?? [];
	if (!head) return callsInJson(withoutCodeFence(section));
	const rest = section.slice(head.length);
	const tool = tools.find((each) => each.name === name);
	const hasElements = head.startsWith('<') && !rest.trimStart().startsWith('{');
	const args = hasElements ? parametersIn(rest, tool) : parseAsSpelt(rest);
	return [isObject(args) ? { name, args: asText(args) } : undefined];
}

/** All of the calls, or none if anything else stands among them. */
function callsInAll(sections: string[], tools: ModelTool[]): RequestedCall[] {
	const calls: RequestedCall[] = [];
	for (const section of sections)
		for (const call of callsInSection(section, tools)) {
			if (!call) return [];
			calls.push(call);
		}
	return calls;
}

/** The calls of a reply that is nothing but JSON. It is easily an answer, so any doubt decides. */
function bareCalls(written: string, request: ModelRequest): RequestedCall[] {
	const json = withoutCodeFence(written);
	const calls = request.tools.some(({ name }) => json.includes(`"${name}"`))
		? callsInJson(json)
		: [];
	const isSure = (call?: RequestedCall): call is RequestedCall =>
		call !== undefined &&
		isOffered(call.name, request) &&
		isObject(tryParseJson(asText(call.args))) &&
		!request.couldBeAnswer?.(call);
	if (calls.length === 0 || !calls.every(isSure)) return [];
	return quotesResult(json, request.messages) ? [] : calls;
}

function isOffered(name: string | undefined, { tools }: ModelRequest): boolean {
	return tools.some((tool) => tool.name === name);
}

/** Whether the text ends in an attempt at a call to an offered tool. */
function endsInAttempt(sections: string[], request: ModelRequest): boolean {
	return isOffered(/^\{\s*"name": ?"([^"]+)/.exec(sections.at(-1) ?? '')?.[1], request);
}

/** Finds the calls that end a text. After other words, only calls to offered tools count. */
export function findWrittenCalls(written: string, request: ModelRequest): WrittenCalls {
	const bare = bareCalls(written, request);
	if (bare.length > 0) return { kind: 'calls', text: '', calls: bare };

	const start = Math.min(
		...CALL_MARKS.map((mark) => written.indexOf(mark)).filter((at) => at >= 0),
	);
	if (start === Infinity || endsInQuotation(written.slice(0, start))) return { kind: 'none' };
	const marked = written.slice(start);
	if (quotesResult(marked, request.messages)) return { kind: 'none' };
	const text = written.slice(0, start).trim();
	const sections = marked
		.split(BETWEEN_CALLS)
		.map((section) => section.trim())
		.filter(Boolean);
	const calls = callsInAll(sections, request.tools);
	if (calls.length > 0 && (!text || calls.every(({ name }) => isOffered(name, request))))
		return { kind: 'calls', text, calls };
	const isProse = text !== '' || /^\S+[>\]] [a-z]+\b(?![=[{])/.test(marked);
	return { kind: isProse && !endsInAttempt(sections, request) ? 'none' : 'unreadable' };
}
