import fc from 'fast-check';
import { embeddedFault, replyFault } from '../../core/models/modelFault';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { loopWith, memorySource, modelAt } from '../support/core';
import { scriptedModel } from '../support/servers';

const APIS = ['openaiChat', 'openaiResponses', 'anthropic', 'gemini'];
const REQUEST = { system: 'Be brief.', messages: [{ role: 'user', text: 'Hi' }], tools: [] };
const SETTINGS = { model: 'a-model' };

function jumpingClock() {
	const clock = { time: 0, now: () => clock.time, sleep: async (ms) => void (clock.time += ms) };
	return clock;
}

async function modelFor(api, script, options) {
	const server = await scriptedModel(script);
	const defaults = { retries: undefined, clock: jumpingClock() };
	return { server, model: modelAt(api, server.through(api).baseUrl, { ...defaults, ...options }) };
}

const refusing = (status, error, headers) => (_conversation, response) =>
	sendJson(response, status, { error }, headers);

const geminiQuota = (quotaId) => ({
	code: 429,
	status: 'RESOURCE_EXHAUSTED',
	message: 'You exceeded your current quota, please check your plan and billing details.',
	details: [{ violations: [{ quotaId }] }, { retryDelay: '20s' }],
});

test.each([
	['quota', /Add credit/, 429, { code: 'credit_balance_exhausted' }],
	['quota', /Add credit/, 429, { code: 'project_spend_limit_exceeded' }],
	['quota', /Add credit/, 429, { code: 'organization_usage_limit_exceeded' }],
	['quota', /Add credit/, 429, { type: 'insufficient_quota' }],
	['quota', /Add credit/, 429, { details: { error_code: 'enforced_spend_limit_reached' } }],
	['quota', /Add credit/, 400, { message: 'Your credit balance is too low to access the API' }],
	['quota', /Add credit/, 402, 'Pay up'],
	['quota', /renewed/, 429, geminiQuota('GenerateRequestsPerDayPerProjectPerModel-FreeTier')],
	['quota', /renewed/, 429, { message: 'Rate limit exceeded: free-models-per-day' }],
	['rateLimited', /fewer/, 429, geminiQuota('GenerateRequestsPerMinutePerProjectPerModel')],
	['rateLimited', /fewer/, 429, { message: 'Too many tokens, please wait. Reduce the length.' }],
	['contextFull', /Max Result Characters/, 400, { code: 'context_length_exceeded' }],
	['contextFull', /Max Result/, 400, { message: 'The input token count (9) exceeds the maximum' }],
	['contextFull', /Max Result/, 500, { message: 'the request exceeds the available context size' }],
	['contextFull', /Max Result/, 429, { message: 'Request too large for gpt-4o on tokens per min' }],
	['contextFull', /Max Result/, 413, { type: 'request_too_large' }],
	['model', /Temperature option/, 400, { message: "Unsupported parameter: 'temperature'" }],
	['model', /Reasoning Effort/, 400, { message: "Unsupported parameter: 'reasoning.effort'" }],
	['model', /Max Output Tokens/, 400, { message: 'max_tokens: 16000 > 8192, the maximum' }],
	['formatRefused', /Output Schema/, 400, { message: "Invalid schema for response_format 'x'" }],
	['fileRefused', /images/, 400, { details: { error_code: 'image_dimensions_too_large' } }],
	['fileRefused', /images/, 400, { message: 'Multimodal function responses are not supported' }],
	['fileRefused', /images/, 404, { message: 'No endpoints found that support image input' }],
	['garbled', /again/, 400, { code: 'tool_use_failed' }],
	['garbled', /again/, 400, { code: 'tool_use_failed', message: 'No tool get_credit_balance' }],
	['rejected', /Correct/, 400, { message: "Invalid schema for function 'set_spend_limit'" }],
	['rejected', /Correct/, 400, { message: "Invalid schema for function 'set_context_size'" }],
	['rejected', /Correct/, 400, { message: 'tools.3.input_schema: image and temperature clash' }],
	['rejected', /Correct/, 400, { message: 'Invalid `signature` in `thinking` block' }],
	['unauthorized', /API key/, 400, { details: [{ reason: 'API_KEY_INVALID' }] }],
])('%s, %s: HTTP %i with %j', async (code, remedy, status, error) => {
	const { model } = await modelFor('openaiChat', refusing(status, error), { retries: 0 });
	await expect(model.reply(SETTINGS, REQUEST)).rejects.toMatchObject({
		code,
		remedy: expect.stringMatching(remedy),
	});
});

describe.each(APIS)('through %s', (api) => {
	test('an error inside a 200 keeps its words, and its code counts as the status', async () => {
		const error = { code: 402, message: 'The balance is too low for this model.' };
		const { model, server } = await modelFor(api, refusing(200, error));
		await expect(model.reply(SETTINGS, REQUEST)).rejects.toThrow(/balance is too low/);
		expect(server.requests).toHaveLength(1);
	});

	const streaming = (error) => (_conversation, response) => {
		response.writeHead(200, { 'content-type': 'text/event-stream' });
		const name = api === 'anthropic' ? 'event: error\n' : '';
		response.end(`${name}data: ${JSON.stringify({ type: 'error', error })}\n\n`);
	};

	test.each([
		['contextFull', 1, { code: 400, message: 'prompt is too long: 9 tokens' }],
		['unavailable', 3, { code: 503, type: 'overloaded_error', message: 'Overloaded' }],
	])('an error inside a stream is %s, after %i requests', async (code, requests, error) => {
		const { model, server } = await modelFor(api, streaming(error), { retries: 2 });
		await expect(
			model.reply(SETTINGS, { ...REQUEST, beginText: () => () => {} }),
		).rejects.toMatchObject({ code, message: expect.stringContaining(error.message) });
		expect(server.requests).toHaveLength(requests);
	});
});

test('a response that fails inside its stream is sorted by its error', async () => {
	const error = { code: 'insufficient_quota', message: 'No credit is left' };
	const { model } = await modelFor('openaiResponses', (_conversation, response) => {
		const event = { type: 'response.failed', response: { status: 'failed', output: [], error } };
		response.writeHead(200, { 'content-type': 'text/event-stream' });
		response.end(`data: ${JSON.stringify(event)}\n\n`);
	});
	await expect(
		model.reply(SETTINGS, { ...REQUEST, beginText: () => () => {} }),
	).rejects.toMatchObject({ code: 'quota', message: expect.stringContaining(error.message) });
});

test.each([
	[429, 'false', 'quota', 1],
	[500, 'false', 'unavailable', 1],
	[409, 'true', 'unavailable', 3],
])(
	'HTTP %i with x-should-retry: %s is %s, after %i requests',
	async (status, advice, code, sent) => {
		const script = refusing(status, { message: 'No' }, { 'x-should-retry': advice });
		const { model, server } = await modelFor('anthropic', script, { retries: 2 });
		await expect(model.reply(SETTINGS, REQUEST)).rejects.toMatchObject({ code });
		expect(server.requests).toHaveLength(sent);
	},
);

test("a quota that is used up stops the run's requests, and every question names it", async () => {
	const script = refusing(429, { code: 'credit_balance_exhausted', message: 'No credit is left' });
	const { model, server } = await modelFor('openaiResponses', script);
	const loop = await loopWith({
		api: 'openaiResponses',
		model,
		sources: [memorySource('S', [{ name: 'act' }])],
		questions: Array(50).fill('Hello'),
		host: { concurrency: 2 },
	});
	await loop.pass();
	expect(loop.answers()).toMatchObject(
		Array(50).fill({ errorMessage: expect.stringMatching(/No credit is left.*Add credit/) }),
	);
	expect(server.requests).toHaveLength(2);
});

test("the token of a credential's own header is masked", async () => {
	const script = refusing(401, 'The token gw-123456 has expired');
	const headers = { 'x-gateway': 'Bearer gw-123456' };
	const { model } = await modelFor('openaiChat', script, { headers });
	await expect(model.reply(SETTINGS, REQUEST)).rejects.toThrow('The token [secret] has expired');
});

test("one model's quota does not stop another's requests", async () => {
	const script = (conversation, response) =>
		server.requests.at(-1).body.model === 'spent'
			? refusing(402, 'Spent')(conversation, response)
			: { text: 'Fine' };
	const { model, server } = await modelFor('openaiChat', script);
	await expect(model.reply({ model: 'spent' }, REQUEST)).rejects.toThrow(/Spent/);
	expect((await model.reply(SETTINGS, REQUEST)).text).toBe('Fine');
});

test('a call that the provider could not parse counts as a malformed reply', async () => {
	const failed = refusing(400, { code: 'tool_use_failed', message: 'It could not be parsed.' });
	const { model, server } = await modelFor('openaiChat', (conversation, response) =>
		server.requests.length === 1 ? failed(conversation, response) : followPlan(conversation),
	);
	const loop = await loopWith({
		api: 'openaiChat',
		model,
		sources: [memorySource('S', [{ name: 'act' }])],
		settings: { approval: 'never' },
		questions: [plan([['act']])],
	});
	await loop.pass();
	expect([loop.answers()[0].output, server.requests.length]).toEqual(['Results: act done', 3]);
});

test('with a fallback, a model that is down is given seconds and not a minute', async () => {
	const clock = jumpingClock();
	const { model } = await modelFor('openaiChat', refusing(503, 'Down'), {
		clock,
		hasFallback: true,
	});
	await expect(model.reply(SETTINGS, REQUEST)).rejects.toThrow(/Down/);
	expect(clock.time).toBeLessThan(10_000);
});

test("an SDK's error is found under what n8n wraps around it", () => {
	const sdkError = Object.assign(new Error('429'), {
		status: 429,
		error: { code: 'insufficient_quota', message: 'Nothing left' },
	});
	const thrown = new Error('Bad request', { cause: new Error('Rate limit', { cause: sdkError }) });
	expect(replyFault('Model', thrown, 0)).toMatchObject({
		code: 'quota',
		message: 'Model answered HTTP 429: Nothing left',
	});
});

test('an error of any shape gives a fault with a short message and a remedy', () => {
	const field = fc.constantFrom(
		'error',
		'message',
		'code',
		'status',
		'details',
		'metadata',
		'detail',
	);
	const shapes = fc.oneof(fc.jsonValue(), fc.object({ key: field, maxDepth: 3 }));
	fc.assert(
		fc.property(shapes, (error) => {
			const { message, remedy } = replyFault('Model', embeddedFault(error), 0);
			expect(message).toMatch(/^Model .{1,340}$/);
			expect(message).not.toContain('[object Object]');
			expect(remedy).not.toBe('');
		}),
		{ seed: 13, numRuns: 500 },
	);
});
