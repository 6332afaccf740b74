import { Readable } from 'node:stream';
import nock from 'nock';
import { Pacer } from '../../core/models/pacer';
import { PROVIDERS } from '../../nodes/AiInsightAgent/providers';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { accepted, caseOf, loopWith, memorySource, modelAt, rejected } from '../support/core';
import { scriptedModel } from '../support/servers';

const APIS = ['openaiChat', 'openaiResponses', 'anthropic', 'gemini'];
const REQUEST = { system: 'Be brief.', messages: [{ role: 'user', text: 'Hi' }], tools: [] };
const SETTINGS = { model: 'a-model' };

describe("recorded replies, at each provider's own address", () => {
	const ROUTES = {
		openaiChat: ['openai', '/chat/completions'],
		openaiResponses: ['openai', '/responses'],
		anthropic: ['anthropic', '/v1/messages'],
		gemini: ['gemini', '/v1beta/models/a-model:generateContent'],
	};
	/** Through the global fetch, which nock intercepts. */
	const network = {
		async send(url, request) {
			const response = await fetch(url, request);
			return {
				statusCode: response.status,
				headers: Object.fromEntries(response.headers),
				body: Readable.from([Buffer.from(await response.text())]),
			};
		},
	};

	beforeAll(() => nock.disableNetConnect());
	afterEach(() => nock.cleanAll());
	afterAll(() => (nock.enableNetConnect(), nock.restore()));

	async function replaying(api, { tools = [], replies }) {
		const [provider, path] = ROUTES[api];
		const { defaultUrl } = PROVIDERS[provider];
		const bodies = [];
		nock(defaultUrl)
			.persist()
			.post(path, (body) => bodies.push(body))
			.reply(200, () => replies[Math.min(bodies.length, replies.length) - 1]);
		const source = memorySource('S', tools);
		return {
			bodies,
			source,
			loop: await loopWith({
				api,
				model: modelAt(api, defaultUrl, { network }),
				sources: [source],
				agent: { maxSteps: 2 },
			}),
		};
	}

	test('model-reply-anthropic-thinking', async () => {
		const { input } = caseOf('model-reply-anthropic-thinking');
		const { loop, bodies, source } = await replaying('anthropic', input);
		const [first, second] = await loop.pass();
		await loop.pass([accepted(second)]);
		await loop.pass([rejected(first), accepted(first)]);
		expect(bodies[1]).toMatchObject({
			cache_control: { type: 'ephemeral' },
			system: bodies[0].system,
			tools: bodies[0].tools,
		});
		expect(bodies[1].messages[1].content).toEqual(input.replies[0].content);
		expect(bodies[1].messages[2].content).toMatchObject([
			{ tool_use_id: 'toolu_1', content: expect.stringContaining('rejected') },
			{ tool_use_id: 'toolu_2' },
		]);
		expect(source.calls).toMatchObject([{ args: { id: 'T2' } }]);
	});

	test('model-reply-gemini-signature-parallel', async () => {
		const { input } = caseOf('model-reply-gemini-signature-parallel');
		const { loop, bodies, source } = await replaying('gemini', input);
		const [first, second] = await loop.pass();
		await loop.pass([accepted(first), rejected(second)]);
		expect(bodies[1].contents[1]).toEqual(input.replies[0].candidates[0].content);
		expect(
			bodies[1].contents[2].parts.map(({ functionResponse }) => functionResponse.response),
		).toEqual([{ output: 'close_ticket done' }, { error: expect.stringContaining('rejected') }]);
		expect(source.calls).toHaveLength(1);
	});

	test('model-reply-openai-reasoning', async () => {
		const { input } = caseOf('model-reply-openai-reasoning');
		const { loop, bodies } = await replaying('openaiResponses', input);
		await loop.pass((await loop.pass()).map(accepted));
		expect(bodies[1].store).toBe(false);
		expect(bodies[1].input.slice(1)).toEqual([
			...input.replies[0].output,
			{ type: 'function_call_output', call_id: 'call_1', output: 'close_ticket done' },
		]);
	});

	test('model-reply-odd-arguments', async () => {
		const { loop, bodies } = await replaying(
			'openaiChat',
			caseOf('model-reply-odd-arguments').input,
		);
		const approvals = await loop.pass();
		expect(approvals.map(({ args }) => args)).toEqual([
			{},
			{ id: '007', fields: { state: 'done' }, note: '{"keep":"as text"}' },
		]);
		await loop.pass(approvals.map(accepted));
		expect(bodies[1].messages.slice(3).map(({ content }) => content)).toEqual([
			'whoami done',
			expect.stringMatching(/required property "id"/),
			'close_ticket done',
			expect.stringContaining('unknown tool'),
		]);
	});

	const [malformed, cutOff, blocked] = caseOf('model-reply-gemini-no-parts').input.replies;
	const message = (content, phase) => ({
		status: 'completed',
		output: [{ type: 'message', role: 'assistant', phase, content: [content] }],
	});

	test.each([
		['gemini', malformed, /MALFORMED_FUNCTION_CALL/, 3],
		['gemini', cutOff, /cut off \(MAX_TOKENS\)/, 1],
		['gemini', blocked, /refused.*SAFETY/, 1],
		[
			'anthropic',
			{ content: [{ type: 'text', text: 'Half an' }], stop_reason: 'max_tokens' },
			/cut off/,
			1,
		],
		['anthropic', { content: [], stop_reason: 'end_turn' }, /empty/, 3],
		[
			'anthropic',
			{ content: [{ type: 'text', text: 'Wait' }], stop_reason: 'pause_turn' },
			/pause_turn/,
			3,
		],
		['anthropic', { content: [], stop_reason: 'refusal' }, /refused/, 1],
		[
			'openaiChat',
			{ choices: [{ finish_reason: 'stop', message: { refusal: 'I cannot' } }] },
			/refused.*I cannot/,
			1,
		],
		['openaiChat', { unexpected: true }, /cannot be read/, 1],
		['openaiResponses', message({ type: 'refusal', refusal: 'No' }), /refused/, 1],
	])('%s: %j is no answer', async (api, reply, reason, requests) => {
		const { loop, bodies } = await replaying(api, { replies: [reply] });
		await loop.pass();
		expect(loop.answers()).toMatchObject([
			{ finishReason: 'error', output: '', errorMessage: expect.stringMatching(reason) },
		]);
		expect(bodies).toEqual(Array(requests).fill(bodies[0]));
	});

	test('commentary is replayed, and the answer is what follows it', async () => {
		const replies = [
			message({ type: 'output_text', text: 'Let me see.' }, 'commentary'),
			message({ type: 'output_text', text: 'It is 4.' }, 'final_answer'),
		];
		const { loop, bodies } = await replaying('openaiResponses', { replies });
		await loop.pass();
		expect([loop.answers()[0].output, bodies[1].input[1]]).toEqual([
			'It is 4.',
			replies[0].output[0],
		]);
	});
});

describe.each(APIS)('through %s', (api) => {
	const modelFor = async (script, options) =>
		modelAt(api, (await scriptedModel(script)).through(api).baseUrl, options);

	test('a call in a reply that was cut off never runs, and the model is told', async () => {
		const source = memorySource('S', [{ name: 'act' }]);
		const model = await modelFor((conversation) => ({
			...followPlan(conversation),
			cutOff: conversation.turn === 0,
		}));
		const loop = await loopWith({
			api,
			model,
			sources: [source],
			settings: { approval: 'never' },
			questions: [plan([['act']])],
		});
		await loop.pass();
		expect(loop.answers()).toMatchObject([
			{ output: expect.stringContaining('cut off'), toolCalls: [{ status: 'blocked' }] },
		]);
		expect(source.calls).toEqual([]);
	});

	test('rate limits and overloads are retried, and other refusals are not', async () => {
		const statuses = [429, 529, 503, 200, 400];
		const script = (_conversation, response) => {
			const status = statuses.shift();
			return status === 200
				? { text: 'Fine' }
				: sendJson(
						response,
						status,
						{ error: { message: 'The request timed out' } },
						{ 'retry-after': '0' },
					);
		};
		const model = await modelFor(script, { retries: 4 });
		expect((await model.reply(SETTINGS, REQUEST)).text).toBe('Fine');
		await expect(model.reply(SETTINGS, REQUEST)).rejects.toThrow(/HTTP 400: The request timed out/);
	});

	test('a model that hangs meets its timeout', async () => {
		await expect(
			(await modelFor(() => {}, { timeoutMs: 200 })).reply(SETTINGS, REQUEST),
		).rejects.toMatchObject({ code: 'timeout' });
	});
});

describe('pacing', () => {
	function stoppedClock() {
		const clock = {
			time: 0,
			sleeps: [],
			now: () => clock.time,
			sleep: async (ms) => void (clock.sleeps.push(ms), (clock.time += ms)),
		};
		return clock;
	}

	test('requests are spaced by the limit', async () => {
		const clock = stoppedClock();
		const pacer = new Pacer(clock, 30);
		for (let n = 0; n < 3; n++) await pacer.turn();
		expect(clock.sleeps).toEqual([2_000, 2_000]);
	});

	test("one question's 429 holds back the next question too", async () => {
		const clock = stoppedClock();
		let isLimited = true;
		const server = await scriptedModel((_conversation, response) =>
			isLimited ? sendJson(response, 429, {}, { 'retry-after': '9' }) : { text: 'Fine' },
		);
		const model = modelAt('openaiChat', server.url, { clock });
		await expect(model.reply(SETTINGS, REQUEST)).rejects.toThrow(/429/);
		isLimited = false;
		await model.reply(SETTINGS, REQUEST);
		expect(clock.sleeps).toEqual([9_000]);
	});
});
