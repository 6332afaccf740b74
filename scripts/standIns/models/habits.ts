import { isObject, tryParseJson } from '../../../core/json';
import { sendJson } from '../http';
import { type Body, demand, halves, sign, type Step, written } from './dialect';
import { type Script, sendEvents } from './scriptedModel';

const REASONING = 'I should use a tool.';
const MESSAGE_FIELDS = ['role', 'content', 'tool_calls', 'reasoning_content'];
const SIGNATURE = { google: { thought_signature: sign(REASONING) } };

function checkRequest(body: Body, retoldTurn: number | undefined): void {
	for (const field of ['max_completion_tokens', 'stream_options'])
		demand(!(field in body), `Extra inputs are not permitted: ${field}`);
	const turns: Body[] = body.messages.filter(({ role }: Body) => role === 'assistant');
	const calls: Body[] = turns.flatMap((turn) => turn.tool_calls ?? []);
	demand(new Set(calls.map(({ id }) => id)).size === calls.length, 'Duplicate tool call id');
	for (const call of calls)
		demand(call.id && isObject(tryParseJson(call.function.arguments)), 'Invalid tool call');
	for (const [index, turn] of turns.entries()) {
		const extra = Object.keys(turn).find((key) => !MESSAGE_FIELDS.includes(key));
		demand(!extra, `Extra inputs are not permitted: ${extra}`);
		demand(turn.content !== '', 'Text content must not be empty');
		if (!turn.tool_calls || index === retoldTurn) continue;
		demand(turn.reasoning_content === REASONING, 'The reasoning_content must be passed back');
		demand(turn.tool_calls[0].extra_content, 'A function call is missing its thought_signature');
	}
}

function asText({ text = '', calls = [] }: Step): Step {
	const tags = calls.map(
		({ name, args }) =>
			`<tool_call>\n{"name": "${name}", "arguments": ${written(args)}}\n</tool_call>`,
	);
	return { text: text + tags.join('\n') };
}

/** Each reply's first call has the same id, and the others have none. */
function toolCalls({ calls = [] }: Step): Body[] {
	return calls.map(({ name, args }, index) => ({
		...(index === 0 && { id: 'call_0', extra_content: SIGNATURE }),
		function: { name, arguments: args },
	}));
}

const parts = (text: string): Body[] => [{ type: 'text', text }];

function chunks(text: string, calls: Body[], finish: string): Body[] {
	const deltas = [
		...halves(REASONING).map((piece) => ({ reasoning_content: piece, channel: 'analysis' })),
		...(text.match(/.{1,5}/gs) ?? []).map((piece) => ({ content: parts(piece) })),
		...calls.flatMap(({ function: { name, arguments: args }, ...rest }) =>
			halves(written(args)).map((piece) => ({
				reasoning_content: null,
				tool_calls: [{ ...rest, function: { name, arguments: piece } }],
			})),
		),
	];
	return [
		...deltas.map((delta) => ({ choices: [{ delta }] })),
		{ choices: [{ finish_reason: finish }] },
	];
}

/**
 * Gives a script, for Chat Completions, the habits that users have reported of compatible servers
 * and local models, all at once.
 */
export function withBadHabits(
	script: Script,
	{ writesCallsInTurn }: { writesCallsInTurn?: number } = {},
): Script {
	return async (conversation, response, body) => {
		checkRequest(body, writesCallsInTurn);
		const planned = await script(conversation, response, body);
		if (!planned) return;
		const step = conversation.turn === writesCallsInTurn ? asText(planned) : planned;
		const text = `<think>\nLet me see.\n</think>\n\n${step.text ?? ''}`;
		const calls = toolCalls(step);
		const finish = planned.cutOff ? 'model_length' : 'eos';
		if (body.stream) return sendEvents(response, chunks(text, calls, finish));
		const content = [{ type: 'thinking', thinking: parts(REASONING) }, ...parts(text)];
		const message = { content, reasoning_content: REASONING, tool_calls: calls, refusal: null };
		sendJson(response, 200, { choices: [{ message, finish_reason: finish }] });
	};
}
