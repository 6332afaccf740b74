import { sendJson } from '../../scripts/standIns/http';
import { withBadHabits } from '../../scripts/standIns/models/habits';
import { followPlan, plan, sendEvents } from '../../scripts/standIns/models/scriptedModel';
import { caseOf, loopWith, memorySource, modelAt } from '../support/core';
import { httpServer, scriptedModel } from '../support/servers';

const SETTINGS = { model: 'a-model', maxOutputTokens: 500 };
const REQUEST = { system: 'Be brief.', messages: [{ role: 'user', text: 'Hi' }], tools: [] };
const FINE = { choices: [{ message: { content: 'Fine' } }] };

async function answerOf(url, { tools, stream, options, questions = ['Where is P7?'] }) {
	const source = memorySource('S', tools);
	const shown = [];
	const loop = await loopWith({
		api: 'openaiChat',
		model: modelAt('openaiChat', url),
		sources: [source],
		settings: { approval: 'never' },
		agent: options,
		questions,
		host: stream ? { stream: (_index, text) => shown.push(text) } : {},
	});
	await loop.pass();
	const calls = source.calls.map(({ tool, args }) => ({ name: tool, arguments: args }));
	return { answer: loop.answers()[0], calls, shown: shown.join('') };
}

const turnsOf = ({ messages }) => messages.filter(({ role }) => role === 'assistant');
const CONDITIONS = {
	bodyHasKey: (body, key) => key in body,
	historyLacksResults: ({ messages }) => messages.every(({ role }) => role !== 'tool'),
	historyLacksReasoning: (body, text) =>
		turnsOf(body).some((turn) => turn.reasoning_content !== text),
	historyHasInvalidArguments: (body) =>
		turnsOf(body).some((turn) => !turn.tool_calls[0].function.arguments.endsWith('}')),
};

test.each([
	'broken-arguments-replayed',
	'call-written-as-text',
	'content-as-list',
	'finish-reason-eos',
	'max-completion-tokens',
	'stream-calls-without-index',
	'stream-reasoning-content',
	'think-tags',
])('model-reply-%s', async (name) => {
	const { input, expected } = caseOf(`model-reply-${name}`);
	const server = await scriptedModel((_conversation, response, body) => {
		const rule = input.rules?.find(({ when }) =>
			Object.entries(when).every(([condition, value]) => CONDITIONS[condition](body, value)),
		);
		const reply = rule?.reply ?? input.replies.shift();
		if (Array.isArray(reply)) sendEvents(response, reply);
		else sendJson(response, reply.httpStatus ?? 200, reply.body ?? reply);
	});
	const { answer, calls } = await answerOf(server.url, input);
	const { output, serverCalls = [], modelRequests = 1 } = expected.anyOf?.[0] ?? expected;
	expect([answer.output, calls]).toEqual([output, serverCalls]);
	expect(server.requests).toHaveLength(modelRequests);
});

test.each([false, true])('a model with every bad habit (streamed: %s)', async (stream) => {
	const server = await scriptedModel(withBadHabits(followPlan, { writesCallsInTurn: 2 }));
	const act = (n) => ['act', { n }];
	const { answer, calls, shown } = await answerOf(server.url, {
		tools: [{ name: 'act' }],
		stream,
		questions: [plan([['act', '{"n": ']], [act(1), act(2)], [act(3)])],
	});
	expect(answer).toMatchObject({
		output: expect.stringMatching(/^Results: /),
		warnings: [expect.stringContaining('not a valid JSON')],
	});
	expect(calls.map((call) => call.arguments.n)).toEqual([1, 2, 3]);
	expect(shown).toBe(stream ? answer.output : '');
	expect(server.requests).toHaveLength(stream ? 5 : 4);
});

describe('an answer that looks like a call', () => {
	const call = { name: 'refund', arguments: { order: 7 } };
	const setup = { tools: [{ name: 'refund' }] };

	test('does not repeat the call that it shows', async () => {
		const server = await scriptedModel(() => ({ text: JSON.stringify(call) }));
		const { answer, calls } = await answerOf(server.url, setup);
		expect([answer.output, calls]).toEqual([JSON.stringify(call), [call]]);
	});

	test('is the answer if the Output Schema asks for its fields', async () => {
		const server = await scriptedModel(() => ({ text: JSON.stringify(call) }));
		const outputSchema = { type: 'object', properties: { name: {}, arguments: {} } };
		const { answer, calls } = await answerOf(server.url, { ...setup, options: { outputSchema } });
		expect([answer.structuredOutput, calls]).toEqual([call, []]);
	});
});

describe('request fields', () => {
	const NEWER = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
	const refuse = (response) => sendJson(response, 400, { error: { message: NEWER } });

	test('a gateway that wants the newer name of the limit gets it from then on', async () => {
		const server = await scriptedModel((_conversation, response, body) =>
			body.max_tokens ? refuse(response) : { text: 'Fine' },
		);
		const model = modelAt('openaiChat', server.url);
		await model.reply(SETTINGS, REQUEST);
		await model.reply(SETTINGS, REQUEST);
		const limits = server.requests.map(({ body }) => body.max_completion_tokens);
		expect(limits).toEqual([undefined, 500, 500]);
	});

	test('a server that refuses both names is asked twice', async () => {
		const server = await scriptedModel((_conversation, response) => refuse(response));
		await expect(modelAt('openaiChat', server.url).reply(SETTINGS, REQUEST)).rejects.toThrow(NEWER);
		expect(server.requests).toHaveLength(2);
	});
});

const HALF = 'data: {"choices":[{"delta":{"content":"Fine"}}]}\n\n';

test.each([
	['application/json', JSON.stringify(FINE)],
	['text/event-stream', `: waiting\n\n${HALF}data: [DONE]\n\n`],
	['text/event-stream', `${HALF}data: [DONE]`],
])('%s is read whether or not a stream was asked for: %j', async (type, body) => {
	const server = await httpServer((_, response) =>
		response.setHeader('content-type', type).end(body),
	);
	const model = modelAt('openaiChat', server.url);
	const shown = [];
	await model.reply(SETTINGS, { ...REQUEST, beginText: () => (text) => shown.push(text) });
	expect([shown, (await model.reply(SETTINGS, REQUEST)).text]).toEqual([['Fine'], 'Fine']);
});

describe('a turn is stored in a form that its API takes back', () => {
	const reports = [{ id: 'used', name: 'f', text: 'done', isError: false, images: [] }];
	const NEW_ID = expect.stringMatching(/^[a-z0-9]{9}$/);

	async function replyOf(api, body) {
		const server = await httpServer((_, response) => sendJson(response, 200, body));
		const messages = [...REQUEST.messages, { role: 'results', reports }];
		return modelAt(api, server.url).reply(SETTINGS, { ...REQUEST, messages });
	}

	test('Responses', async () => {
		const call = { type: 'function_call', call_id: 'used', name: 'a.b', arguments: '{"a' };
		const output = [{ type: 'message', content: [] }, call, { type: 'reasoning', id: 'rs' }];
		const { native, calls } = await replyOf('openaiResponses', { status: 'incomplete', output });
		expect(calls).toEqual([{ id: NEW_ID, name: 'a.b', args: '{"a' }]);
		expect(native).toEqual([{ ...call, call_id: calls[0].id, name: 'a_b', arguments: '{}' }]);
	});

	test('Anthropic', async () => {
		const call = { type: 'tool_use', name: 'f', input: '{"a' };
		const content = [{ type: 'text', text: '\n\n' }, call];
		const { native, calls } = await replyOf('anthropic', { stop_reason: 'max_tokens', content });
		expect(calls).toEqual([{ id: NEW_ID, name: 'f', args: '{"a' }]);
		expect(native).toEqual([{ ...call, id: calls[0].id, input: {} }]);
	});

	test('Gemini', async () => {
		const signed = { text: '', thoughtSignature: 'c2ln' };
		const parts = [{ text: '' }, {}, { functionCall: { id: 'used', name: 'f' } }, signed];
		const candidates = [{ finishReason: 'STOP', content: { parts } }];
		const { native, calls } = await replyOf('gemini', { candidates });
		expect(calls).toEqual([{ id: NEW_ID, name: 'f' }]);
		expect(native.parts).toEqual([{ functionCall: { id: calls[0].id, name: 'f' } }, signed]);
	});
});
