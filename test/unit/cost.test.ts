import fc from 'fast-check';
import { providerUrlOf } from '../../core/models/chatModel/address';
import { meterNodeReply } from '../../core/models/chatModel/usage';
import { usageFrom } from '../../core/models/usage';
import { chargeFor, hasPrice, readPrices } from '../../core/report/costOfRequest';
import { newBudget } from '../../core/run/budget';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan, sendEvents } from '../../scripts/standIns/models/scriptedModel';
import {
	accepted,
	loopWith,
	memorySource,
	modelAt,
	networkLeadingTo,
	SEEDED,
} from '../support/core';
import { object, scriptedModel } from '../support/servers';

const APIS = ['openaiChat', 'openaiResponses', 'anthropic', 'gemini'];
const TOOLS = [
	{ name: 'read', annotations: { readOnlyHint: true }, inputSchema: object({}) },
	{ name: 'write', inputSchema: object({}) },
];
const PRICES = { 'a-model': { input: 2, cachedInput: 1, cacheWrite: 3, output: 10 } };
/** A stand-in's reply at those prices: 50 plain, 40 cached, 10 written and 10 of output. */
const REPLY_USD = 0.00027;
/** List prices change by date, and on this one Gemini 2.5 Pro charged more for a large request. */
const AT = Date.UTC(2026, 10, 15);

async function start({ api = 'openaiChat', script, budget = null, options, ...setup } = {}) {
	const server = await scriptedModel(script);
	const source = memorySource('S', TOOLS);
	const model = modelAt(api, server.through(api).baseUrl, { prices: PRICES, ...options });
	const loop = await loopWith({ api, model, sources: [source], ...setup });
	loop.run.budget = budget;
	return { loop, server, source };
}

describe('usage', () => {
	test.each(
		APIS.flatMap((api) => [
			[api, undefined],
			[api, () => {}],
		]),
	)('of %s has reasoning and cache writes, and is priced (%p)', async (api, stream) => {
		const { loop } = await start({ api, host: { stream } });
		await loop.pass();
		const isGemini = api === 'gemini';
		expect(loop.answers()[0]).toMatchObject({
			model: 'a-model',
			costUsd: isGemini ? 0.00026 : REPLY_USD,
			usage: {
				inputTokens: 100,
				cachedInputTokens: 40,
				cacheWriteTokens: isGemini ? 0 : 10,
				outputTokens: 10,
				reasoningTokens: 4,
			},
		});
	});

	test('of empty replies counts, though the question fails', async () => {
		const { loop } = await start({ script: () => ({ text: '' }) });
		await loop.pass();
		expect(loop.answers()[0]).toMatchObject({ finishReason: 'error', costUsd: 0.00081 });
	});

	const tokens = { input_tokens: 7, output_tokens: 0 };
	test.each(
		Object.entries({
			openaiChat: [{ choices: [{ delta: {} }], usage: { prompt_tokens: 7 } }],
			openaiResponses: [
				{
					type: 'response.failed',
					response: { usage: tokens, error: { code: 'server_error', message: 'Oops' } },
				},
			],
			anthropic: [
				{ type: 'message_start', message: { content: [], usage: tokens } },
				{ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
			],
			gemini: [{ usageMetadata: { promptTokenCount: 7 } }],
		}),
	)('of a stream from %s that broke off counts once, beside its retry', async (api, events) => {
		let count = 0;
		const { loop } = await start({
			api,
			script: (_, response) => (count++ === 0 ? sendEvents(response, events) : { text: 'Hi' }),
			options: { retries: 1 },
			host: { stream() {} },
		});
		await loop.pass();
		expect(loop.answers()[0]).toMatchObject({ output: 'Hi', usage: { inputTokens: 107 } });
	});

	test('has no part larger than its whole, whatever a server says', () => {
		const value = fc.oneof(fc.integer(), fc.constantFrom(null, 'x', '5', {}, Infinity));
		const keys = [...Object.keys(usageFrom({})), 'totalTokens'];
		fc.assert(
			fc.property(fc.record(Object.fromEntries(keys.map((key) => [key, value]))), (counts) => {
				const usage = usageFrom(counts);
				expect(Object.values(usage).every((n) => Number.isFinite(n) && n >= 0)).toBe(true);
				expect(usage.cachedInputTokens + usage.cacheWriteTokens).toBeLessThanOrEqual(
					usage.inputTokens,
				);
				expect(usage.reasoningTokens).toBeLessThanOrEqual(usage.outputTokens);
			}),
			SEEDED,
		);
	});

	test("of Bedrock's node has the cache as input, and not as output", () => {
		const { usage } = meterNodeReply({
			usage_metadata: { input_tokens: 50, output_tokens: 10, total_tokens: 110 },
			response_metadata: { usage: { cacheReadInputTokens: 40, cacheWriteInputTokens: 10 } },
		});
		expect(Object.values(usage)).toEqual([100, 40, 10, 10, 0]);
	});

	test("of Anthropic's node has the speed that it is priced by", () => {
		expect(meterNodeReply({ response_metadata: { usage: { speed: 'fast' } } }).speed).toBe('fast');
	});
});

describe('list prices', () => {
	const OPENAI = 'https://api.openai.com/v1';
	const GOOGLE = 'https://generativelanguage.googleapis.com';
	const cost = async (name, address, counts = { inputTokens: 100_000 }, rest = {}, prices = {}) =>
		(await chargeFor({ name, address }, { usage: usageFrom(counts), ...rest }, prices, AT)).costUsd;

	test("apply only on the provider's own host, and are not fetched", async () => {
		const fetch = jest.spyOn(globalThis, 'fetch');
		expect(await cost('gpt-5', OPENAI)).toBeCloseTo(0.125);
		expect(await cost('gpt-5', 'https://acme.openai.azure.com/openai/v1')).toBeCloseTo(0.125);
		expect(await cost('kimi-k2.5', 'https://api.moonshot.ai/v1')).toBeGreaterThan(0);
		for (const address of [
			undefined,
			'http://localhost:11434/v1',
			'https://llm.example.com/v1',
			'https://api.openai.com.example.com/v1',
			'https://llm.example.com/acme.openai.azure.com',
			'https://api.anthropic.com',
		])
			expect([address, await cost('gpt-5', address)]).toEqual([address, null]);
		expect(fetch).not.toHaveBeenCalled();
		fetch.mockRestore();
	});

	test("follow a request's size, tier and cache", async () => {
		expect(await cost('models/gemini-2.5-pro', GOOGLE)).toBeCloseTo(0.125);
		expect(await cost('gemini-2.5-pro', GOOGLE, { inputTokens: 300_000 })).toBeCloseTo(0.75);
		expect(await cost('gpt-5', OPENAI, undefined, { serviceTier: 'flex' })).toBeCloseTo(0.0625, 4);
		const written = [
			'claude-sonnet-4-5',
			'https://api.anthropic.com',
			{ inputTokens: 1e5, cacheWriteTokens: 1e5 },
		];
		expect(await cost(...written)).toBeCloseTo(0.375);
		expect(await cost(...written, { hourCacheWriteTokens: 1e5 })).toBeCloseTo(0.6);
	});

	test.each([undefined, () => {}])("are higher in Anthropic's fast mode (%p)", async (stream) => {
		const network = networkLeadingTo(await scriptedModel());
		const costAt = async (speed) => {
			const loop = await loopWith({
				api: 'anthropic',
				model: modelAt('anthropic', 'https://api.anthropic.com', { network }),
				sources: [memorySource('S', TOOLS)],
				agent: { model: 'claude-opus-4-8', extraBody: { speed } },
				host: { stream },
			});
			await loop.pass();
			return loop.answers()[0].costUsd;
		};
		expect((await costAt('fast')) / (await costAt('standard'))).toBeCloseTo(2, 1);
	});

	test('are those of the model that answered', async () => {
		const answeredBy = (model) => cost('gpt-5', OPENAI, undefined, { model });
		expect(await answeredBy('gpt-4o')).toBeCloseTo(0.25);
		expect(await answeredBy('gpt-5-2099-01-01')).toBeCloseTo(0.125);
		expect(await answeredBy('another')).toBeNull();
	});

	test("give way to the user's, which are checked", async () => {
		const prices = readPrices({ 'gpt-5': { input: 0, output: 0 } });
		expect(await cost('gpt-5', OPENAI, undefined, {}, prices)).toBe(0);
		expect(await hasPrice({ name: 'constructor' }, prices, AT)).toBe(false);
		for (const price of [
			{ input: 1 },
			{ input: -1, output: 1 },
			{ input: 1, output: 1, cached: 1 },
			2,
		])
			expect(() => readPrices({ m: price })).toThrow(/Model Prices cannot be used \(m/);
	});

	test.each([
		['openai', 'gpt-5', { clientConfig: {} }, true],
		['openai', 'gpt-5', { clientConfig: { baseURL: 'http://localhost:8000/v1' } }, false],
		['ollama', 'gpt-5', {}, false],
		['azure_openai', 'gpt-5', { lc_kwargs: { azureOpenAIApiInstanceName: 'acme' } }, true],
		['googlegenerativeai', 'gemini-2.5-pro', {}, true],
		['google', 'gemini-2.5-pro', {}, true],
		['chat_bedrock_converse', 'amazon.nova-pro-v1:0', { region: 'us-east-1' }, true],
	])('for a Chat Model node of type %s with %s and %j: %p', async (type, name, fields, isKnown) => {
		const address = providerUrlOf({ _llmType: () => type, ...fields });
		expect(await hasPrice({ name, address }, {}, AT)).toBe(isKnown);
	});
});

describe('a budget', () => {
	const reasons = (loop) => loop.answers().map((each) => each.errorMessage ?? each.finishReason);
	const usedUp = expect.stringMatching(/budget of .* is used up/);

	test.each([
		[
			newBudget(0.0005),
			"The run's budget of $0.0005 is used up ($0.00054 spent). Raise the Budget in Dollars",
		],
		[
			newBudget(undefined, 220),
			"The run's budget of 220 tokens is used up (220 tokens spent). Raise the Budget in Tokens",
		],
	])('keeps finished answers, and the rest say why', async (budget, words) => {
		const { loop, server } = await start({
			budget,
			questions: ['a', 'b', 'c'],
			host: { concurrency: 1 },
		});
		await loop.pass();
		expect(reasons(loop)).toEqual(['answered', 'answered', expect.stringContaining(words)]);
		expect(server.requests).toHaveLength(2);
		expect(loop.answers()[2]).toMatchObject({ model: null, costUsd: 0 });
	});

	test('is passed by at most one request for each question that advances at once', async () => {
		const questions = Array(20).fill(plan([['read']], [['read']]));
		const { loop, server } = await start({
			budget: newBudget(undefined, 1),
			questions,
			host: { concurrency: 4 },
		});
		await loop.pass();
		expect(server.requests).toHaveLength(4);
	});

	test('holds across waits, keeps the calls that ran, and asks nobody in vain', async () => {
		const questions = [plan([['write']], [['write']])];
		const { loop, source } = await start({ budget: newBudget(undefined, 200), questions });
		expect(await loop.pass((await loop.pass()).map(accepted))).toBeUndefined();
		expect(source.calls).toHaveLength(1);
		expect(loop.answers()[0]).toMatchObject({
			errorMessage: usedUp,
			toolCalls: [{ outcome: 'success' }, { status: 'blocked' }],
		});
	});

	test("takes back a call that was waiting when another question's reply used it up", async () => {
		const questions = [plan([['write']]), 'b'];
		const { loop } = await start({
			budget: newBudget(undefined, 200),
			questions,
			host: { concurrency: 1 },
		});
		expect(await loop.pass()).toBeUndefined();
		expect(reasons(loop)).toEqual([usedUp, 'answered']);
	});

	test('lets a call run whose result is shown without a model', async () => {
		const setup = { questions: [plan([['write']])], agent: { mode: 'oneShot' } };
		const { loop } = await start({ budget: newBudget(undefined, 1), ...setup });
		await loop.pass((await loop.pass()).map(accepted));
		expect(loop.answers()[0].output).toBe('write done');
	});

	test('is named as the cause when it blocks the call of Single Tool mode', async () => {
		const { loop } = await start({
			budget: newBudget(undefined, 0),
			sources: [memorySource('S', [TOOLS[0]])],
			agent: { mode: 'singleTool', comment: true },
		});
		await loop.pass();
		expect(loop.answers()[0]).toMatchObject({
			errorMessage: expect.stringMatching(/^The run's budget.*Raise the Budget in Tokens/),
			toolCalls: [{ tool: 'read', status: 'blocked' }],
		});
	});

	test('stops a request that was waiting to be repeated', async () => {
		const { loop, server } = await start({
			budget: newBudget(undefined, 1),
			questions: ['a', 'b'],
			options: { retries: 3 },
			script: (conversation, response) =>
				conversation.question === 'a'
					? sendJson(response, 503, { error: { message: 'Busy' } }, { 'retry-after': '1' })
					: followPlan(conversation),
		});
		await loop.pass();
		expect(reasons(loop)).toEqual([usedUp, 'answered']);
		expect(server.requests).toHaveLength(2);
	});

	test.each([
		[{}, /did not report its tokens/],
		[{ usage: { prompt_tokens: 5 } }, /price of a-model is not known/],
	])('stops the run after a reply that cannot be counted', async (fields, words) => {
		const choices = [{ message: { content: 'Hi' }, finish_reason: 'stop' }];
		const { loop } = await start({
			budget: newBudget(5),
			questions: ['a', 'b'],
			options: { prices: {} },
			host: { concurrency: 1 },
			script: (_, response) => sendJson(response, 200, { choices, ...fields }),
		});
		await loop.pass();
		expect(reasons(loop)).toEqual(['answered', expect.stringMatching(words)]);
		expect(loop.answers()[0].costUsd).toBeNull();
	});
});
