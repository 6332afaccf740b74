import { isObject, type JsonObject, tryParseJson } from '../json';
import { propertiesOf, typesOf } from '../schema/walk';
import { withoutCodeFence } from '../text';
import type { ModelTool, RequestedCall } from './model';
import { endsInCode } from './writtenReasoning';

/** What models put before a call. A server without the matching parser leaves it in the text. */
export const CALL_MARKS = [
	'<tool_call>',
	'<tool_calls>',
	'<function_call>',
	'<function_calls>',
	'<function=',
	'<TOOLCALL>',
	'[TOOL_CALLS]',
	'<|python_tag|>',
	'<|tool_call|>',
	'<|tool_call_start|>',
	'<|tool_calls_section_begin|>',
	'<｜tool▁calls▁begin｜>',
];
/** How a reply that is a call without such a mark may begin. */
export const BARE_CALL_STARTS = ['{', '[{', '[\n', '```json', '```\n{'];

const BETWEEN_CALLS =
	/<\/?(?:tool_?call|function_call)s?>|<\/function>|\[TOOL_CALLS]|<\|(?:python_tag|tool_call|eom_id)\|>/i;
const NAME_FIRST = /^(?:<function=)?([\w.-]{1,128})(?:>|\[ARGS])?/;
const ARGUMENT_FIELDS = ['arguments', 'parameters', 'args', 'input'];
const CALL_FIELDS = ['name', 'id', 'type', ...ARGUMENT_FIELDS];

export type WrittenCalls =
	| { kind: 'none' }
	| { kind: 'unreadable' }
	| { kind: 'calls'; text: string; calls: RequestedCall[] };

/** Any other field, such as a description, shows that the object is data about a tool. */
function callInJson(value: unknown): RequestedCall | undefined {
	const call = isObject(value) && isObject(value.function) ? value.function : value;
	if (!isObject(call) || typeof call.name !== 'string') return undefined;
	if (Object.keys(call).some((key) => !CALL_FIELDS.includes(key))) return undefined;
	const field = ARGUMENT_FIELDS.find((key) => key in call);
	return { name: call.name, args: field && call[field] };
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
		entries.push([name, isText ? value : (tryParseJson(value) ?? value)]);
	}
	return Object.fromEntries(entries);
}

function callsInJson(text: string): Array<RequestedCall | undefined> {
	return [tryParseJson(text)].flat().map(callInJson);
}

function callsInSection(section: string, tools: ModelTool[]): Array<RequestedCall | undefined> {
	const [head, name] = NAME_FIRST.exec(section) ?? [];
	if (!head) return callsInJson(section);
	const rest = section.slice(head.length);
	const tool = tools.find((each) => each.name === name);
	const hasElements = head.startsWith('<') && !rest.trimStart().startsWith('{');
	const args = hasElements ? parametersIn(rest, tool) : tryParseJson(rest);
	return [isObject(args) ? { name, args } : undefined];
}

/** All of the calls, or none if anything else stands among them. */
function markedCalls(text: string, tools: ModelTool[]): RequestedCall[] {
	const calls: RequestedCall[] = [];
	const sections = text.split(BETWEEN_CALLS).map((section) => section.trim());
	for (const section of sections.filter(Boolean))
		for (const call of callsInSection(section, tools)) {
			if (!call) return [];
			calls.push(call);
		}
	return calls;
}

/** Finds the calls that end a text. After other words, only calls to offered tools count. */
export function findWrittenCalls(written: string, tools: ModelTool[]): WrittenCalls {
	const isOffered = (call?: RequestedCall): call is RequestedCall =>
		tools.some(({ name }) => name === call?.name);
	const bare = callsInJson(withoutCodeFence(written.trim()));
	if (bare.length > 0 && bare.every(isOffered) && bare.every(({ args }) => args !== undefined))
		return { kind: 'calls', text: '', calls: bare };

	const start = Math.min(
		...CALL_MARKS.map((mark) => written.indexOf(mark)).filter((at) => at >= 0),
	);
	if (start === Infinity || endsInCode(written.slice(0, start))) return { kind: 'none' };
	const text = written.slice(0, start).trim();
	const calls = markedCalls(written.slice(start), tools);
	if (calls.length > 0 && (!text || calls.every(isOffered))) return { kind: 'calls', text, calls };
	const isSentence = /^\S+ [a-z]/.test(written.trimStart());
	return { kind: text || isSentence ? 'none' : 'unreadable' };
}
