import fc from 'fast-check';
import { readStreamedReply, readWholeReply } from '../../core/models/openai/chatReply';
import { replyFault } from '../../core/models/modelFault';
import { callIds } from '../../core/models/replayable';
import { SEEDED } from '../support/core';

const whole = (message, finish = 'stop') =>
	readWholeReply({ choices: [{ message, finish_reason: finish }] }, callIds([]));
const delta = (fields) => ({ choices: [{ delta: fields }] });
const STOP = { choices: [{ finish_reason: 'stop' }] };

function streamed(chunks, onText?) {
	async function* events() {
		for (const chunk of chunks)
			yield { event: null, data: typeof chunk === 'string' ? chunk : JSON.stringify(chunk) };
	}
	return readStreamedReply(events(), callIds([]), onText);
}

const piece = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const _ = undefined;
const [A, B] = ['{"a":1}', '{"b":2}'];

test.each([
	['no index or id', [piece(_, _, 'f', A), piece(_, _, 'f', B)], [`f${A}`, `f${B}`]],
	['one index', [piece(0, 'x', 'f', A), piece(0, 'y', 'f', A)], [`f${A}`, `f${A}`]],
	['one index and id', [piece(0, 'x', 'f', A), piece(0, 'x', 'f', B)], [`f${A}`, `f${B}`]],
	['one id', [piece(0, 'x', 'f', A), piece(1, 'x', 'f', B)], [`f${A}`, `f${B}`]],
	['a new id each time', [piece(0, 'x', 'f', '{"a"'), piece(0, 'y', 'f', ':1}')], [`f${A}`]],
	['a new index each time', [piece(0, 'x', 'f', '{"a"'), piece(1, _, _, ':1}')], [`f${A}`]],
	['a name in pieces', [piece(0, 'x', 'f', ''), piece(0, _, 'g', A)], [`fg${A}`]],
	['a late name', [piece(0, 'x', _, A), piece(0, '', 'f', null)], [`f${A}`]],
	['a call sent twice', [piece(0, 'x', 'f', A), piece(0, 'x', 'f', A)], [`f${A}`]],
	['a call sent again at a new index', [piece(0, 'x', 'f', A), piece(1, 'x', 'f', A)], [`f${A}`]],
	[
		'a call sent again, respaced',
		[piece(0, 'x', 'f', A), piece(0, 'x', 'f', '{"a": 1}')],
		[`f${A}`],
	],
	['arguments encoded twice', [piece(0, 'x', 'f', JSON.stringify(A))], [`f${A}`]],
	['empty braces first', [piece(0, 'x', 'f', '{}'), piece(0, _, _, A)], [`f${A}`]],
	['empty braces last', [piece(0, 'x', 'f', A), piece(0, _, _, '{}')], [`f${A}`]],
	['an object', [piece(0, 'x', 'f', { a: 1 })], [`f${A}`]],
	['no arguments', [piece(_, 'x', 'f', _), piece(_, 'y', 'f', _)], ['f', 'f']],
	['an empty entry', [piece(0, 'x', 'f', A), piece(1, '', '', '')], [`f${A}`]],
	[
		'calls that take turns',
		[piece(_, 'x', 'f', '{"a"'), piece(_, 'y', 'g', B), piece(_, 'x', _, ':1}')],
		[`f${A}`, `g${B}`],
	],
])('streamed calls with %s', async (_name, pieces, expected) => {
	const { calls } = await streamed([...pieces.map((each) => delta({ tool_calls: [each] })), STOP]);
	expect(calls.map(({ name, args }) => name + args)).toEqual(expected);
	expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(expected.length);
});

test('a legacy function_call goes back as a tool call, without the fields that servers refuse', () => {
	const { native, calls } = whole({
		content: '',
		refusal: null,
		annotations: [],
		tool_calls: [],
		function_call: { name: 'f', arguments: '' },
	});
	expect(native).toEqual({
		role: 'assistant',
		content: null,
		tool_calls: [{ id: calls[0].id, type: 'function', function: { name: 'f', arguments: '{}' } }],
	});
});

test.each([
	['eos_token', 'complete'],
	['end_turn', 'complete'],
	[null, 'complete'],
	['MAX_TOKENS', 'cutOff'],
	['model_length', 'cutOff'],
	['content_filter', 'refused'],
	['error', 'garbled'],
	['insufficient_system_resource', 'garbled'],
	['model_context_window_exceeded', 'contextFull'],
])('the finish reason %s is %s', (finish, ending) => {
	expect(whole({ content: 'Hi' }, finish).ending).toBe(ending);
});

test('calls in a choice of their own belong to the reply', () => {
	const said = { message: { content: 'I will look.' } };
	const called = { message: { tool_calls: [piece(_, 'x', 'f', A)] } };
	expect(readWholeReply({ choices: [said, called, called] }, callIds([]))).toMatchObject({
		text: 'I will look.',
		calls: [{ name: 'f', args: A }],
	});
});

test.each([
	{ code: 402, message: 'Pay up' },
	{ detail: 'Pay up' },
	{ choices: null, msg: 'Pay up' },
])('%j is an error, whole or streamed', async (body) => {
	const isKept = (thrown) => expect(replyFault('Model', thrown, 0).message).toContain('Pay up');
	isKept(await Promise.try(readWholeReply, body, callIds([])).catch((error) => error));
	isKept(await streamed([delta({ content: 'It is' }), body, '[DONE]']).catch((error) => error));
});

test('a stream needs a finish reason or its last event', async () => {
	const half = delta({ content: 'The refund is' });
	await expect(streamed([half])).rejects.toMatchObject({ code: 'dropped' });
	expect((await streamed([half, '[DONE]'])).ending).toBe('complete');
});

test("an error on a choice keeps the provider's words", async () => {
	const error = { message: 'Overloaded' };
	await expect(streamed([{ choices: [{ error }] }, '[DONE]'])).rejects.toMatchObject({ error });
});

test('any chunking of a stream gives the same reply as the whole', async () => {
	const cutUp = (texts) =>
		fc.tuple(texts, fc.array(fc.nat(), { maxLength: 5 })).map(([text, cuts]) => {
			const ends = [0, ...cuts.map((cut) => cut % (text.length + 1)), text.length];
			ends.sort((a, b) => a - b);
			return ends.slice(1).map((end, index) => text.slice(ends[index], end));
		});
	const args = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 });
	const call = fc.record({
		name: fc.constantFrom('f', 'g'),
		pieces: cutUp(args.map((each) => JSON.stringify(each))),
	});
	const habits = fc.record({
		index: fc.constantFrom('own', 'zero', 'none'),
		repeats: fc.boolean(),
	});
	const detail = (fields) => ({ type: 'reasoning.text', index: 0, ...fields });
	const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'abc' };
	await fc.assert(
		fc.asyncProperty(
			cutUp(fc.string()),
			cutUp(fc.string()),
			fc.array(call, { maxLength: 3 }),
			habits,
			async (text, thought, calls, { index, repeats }) => {
				const callPieces = calls.flatMap(({ name, pieces }, at) =>
					pieces.map((each, n) => {
						const [id, named] = n === 0 || repeats ? [`c${at}`, name] : [];
						return piece({ own: at, zero: 0 }[index], id, named, each);
					}),
				);
				const deltas = [
					...thought.map((each) => ({
						reasoning_content: each,
						reasoning_details: [detail({ text: each, signature: null })],
					})),
					{ reasoning_details: [detail({ signature: 'sig' }), encrypted] },
					...text.map((content) => ({ content, reasoning_content: null })),
					...callPieces.map((each) => ({ tool_calls: [each], reasoning_details: [] })),
				];
				let shown = '';
				expect(await streamed([...deltas.map(delta), STOP], (each) => (shown += each))).toEqual(
					whole({
						content: text.join(''),
						reasoning_content: thought.join(''),
						reasoning_details: [detail({ text: thought.join(''), signature: 'sig' }), encrypted],
						tool_calls: calls.map(({ name, pieces }, at) =>
							piece(_, `c${at}`, name, pieces.join('')),
						),
					}),
				);
				expect(shown).toBe(text.join(''));
			},
		),
		SEEDED,
	);
});

test('fields of any shape give a turn that can be sent back', () => {
	const any = fc.jsonValue({ maxDepth: 2 });
	const call = fc.record({ id: any, function: fc.record({ name: any, arguments: any }) });
	fc.assert(
		fc.property(any, fc.oneof(any, fc.array(call)), (content, calls) => {
			const { text, native } = whole({ content, tool_calls: calls });
			expect(text).not.toContain('[object');
			expect(native.tool_calls).not.toEqual([]);
			for (const { id, function: called } of native.tool_calls ?? []) {
				expect(id).not.toBe('');
				expect(called.name).toMatch(/^[\w-]+$/);
				expect(called.arguments.trim()).toMatch(/^{.*}$/s);
			}
		}),
		SEEDED,
	);
});
