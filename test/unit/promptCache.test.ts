import { setTimeout } from 'node:timers/promises';
import { sendJson } from '../../scripts/standIns/http';
import { MINUTE, PromptCache } from '../../scripts/standIns/models/promptCache';
import {
	followPlan,
	MODEL_KEY,
	plan,
	sendEvents,
} from '../../scripts/standIns/models/scriptedModel';
import { anthropic } from '../../scripts/standIns/models/anthropic';
import { systemClock } from '../../core/clock';
import { Pacer } from '../../core/models/pacer';
import { accepted, loopWith, memorySource, modelAt, networkLeadingTo } from '../support/core';
import { object, scriptedModel, text } from '../support/servers';

const ANTHROPIC = 'https://api.anthropic.com';
const OPENAI = 'https://api.openai.com/v1';
/** About 5,500 tokens. */
const TOOLS = Array.from({ length: 20 }, (_, n) => ({
	name: `tool_${n}`,
	description: 'Does its work. '.repeat(70),
	inputSchema: object({ z: text, a: text }),
}));
const TOOL_TOKENS = 5_000;
const questionsOf = (count, ...turns) =>
	Array.from({ length: count }, (_, n) => plan(...turns.map((name) => [[name, { a: `${n}` }]])));

async function slowly(conversation) {
	await setTimeout(30);
	return followPlan(conversation);
}

/** A stand-in that bills, and a way to begin executions against it. */
async function provider(api, { script = slowly, baseUrl } = {}) {
	const time = { now: 0 };
	const server = await scriptedModel(script, new PromptCache(() => time.now));
	const network = networkLeadingTo(server);
	const clock = { ...systemClock, now: () => Date.now() + time.now };
	const connect = (pace) =>
		modelAt(api, baseUrl ?? server.through(api).baseUrl, {
			network,
			pacer: new Pacer(clock, Infinity, pace),
			clock,
		});
	async function start({ tools = TOOLS, systemPrompts = [], ...setup } = {}) {
		const pace = { nextRequestAt: 0 };
		let model = connect(pace);
		const sources = [memorySource('S', tools)];
		const host = { model: async () => model };
		const loop = await loopWith({ api, sources, host, settings: { approval: 'never' }, ...setup });
		systemPrompts.forEach((each, n) => (loop.run.questions[n].systemPrompt = each));
		const waiting = await loop.pass();
		const acceptAll = () => ((model = connect(pace)), loop.pass(waiting.map(accepted)));
		return { answers: loop.answers, acceptAll };
	}
	const bills = () => server.requests.map(({ bill }) => bill);
	const misses = () => bills().filter(({ read }) => read < TOOL_TOKENS).length;
	return { time, server, start, bills, misses };
}

describe.each([
	['anthropic', 'claude-haiku-4-5', ANTHROPIC],
	['anthropic', 'claude-opus-4-6', undefined],
	['openaiResponses', 'gpt-5.6', OPENAI],
	['openaiResponses', 'gpt-5', OPENAI],
	['openaiChat', 'gpt-6', OPENAI],
	['openaiChat', 'gpt-4o', OPENAI],
	['gemini', 'gemini-3-flash', undefined],
])('%s, %s', (api, model, baseUrl) => {
	test('one request writes the prefix for all questions, passes and executions', async () => {
		const { start, server, bills, misses } = await provider(api, { baseUrl });
		const setup = { agent: { model }, questions: questionsOf(6, 'tool_3'), settings: {} };
		const first = await start(setup);
		await first.acceptAll();
		const history = [
			{ role: 'user', text: 'Hello' },
			{ role: 'assistant', text: 'Hi' },
		];
		const input = { history, dateNote: 'Asked on another day.' };
		const second = await start({ ...setup, tools: TOOLS.toReversed(), input });
		await second.acceptAll();

		const answers = [...first.answers(), ...second.answers()];
		expect(answers.map(({ output }) => output)).toEqual(Array(12).fill('Results: tool_3 done'));
		expect(misses()).toBe(1);
		const prefixes = server.requests.map(({ body, system }) =>
			JSON.stringify([body.tools, system, body.prompt_cache_key]),
		);
		expect(new Set(prefixes).size).toBe(1);
		expect(answers.reduce((sum, { usage }) => sum + usage.cachedInputTokens, 0)).toBe(
			bills().reduce((sum, { read }) => sum + read, 0),
		);
	});

	test('a prefix too short to be cached holds no question back', async () => {
		const allArrived = Promise.withResolvers();
		const { start, server } = await provider(api, {
			baseUrl,
			async script() {
				if (server.requests.length === 3) allArrived.resolve('together');
				return {
					text: await Promise.race([
						allArrived.promise,
						setTimeout(4_000, 'alone', { ref: false }),
					]),
				};
			},
		});
		const tools = TOOLS.slice(0, api.startsWith('openai') ? 1 : 10);
		const { answers } = await start({ agent: { model }, tools, questions: ['A', 'B', 'C'] });
		expect(answers().map(({ output }) => output)).toEqual(Array(3).fill('together'));
	});
});

describe('Anthropic', () => {
	test('questions with their own system prompts share the tools', async () => {
		const { start, misses } = await provider('anthropic');
		await start({ questions: ['A', 'B', 'C'], systemPrompts: ['One', 'Two', 'Three'] });
		expect(misses()).toBe(1);
	});

	test('a turn with many calls does not lose the conversation before it', async () => {
		const { start, bills } = await provider('anthropic');
		const wide = Array.from({ length: 12 }, (_, n) => ['tool_1', { a: `${n}` }]);
		await start({ questions: [plan([['tool_0']], wide, [['tool_2']])] });
		const [, ...later] = bills();
		expect(later.map(({ read }) => read)).toEqual(
			bills()
				.slice(0, 3)
				.map(({ tokens }) => tokens),
		);
	});

	test("the next execution of a chat reads the memory's earlier messages", async () => {
		const { start, bills } = await provider('anthropic');
		const exchange = [
			{ role: 'user', text: 'Tell me' },
			{ role: 'assistant', text: 'word '.repeat(4_000) },
		];
		await start({ input: { history: exchange } });
		await start({ input: { history: [...exchange, ...exchange] } });
		expect(bills()[1].read).toBeGreaterThan(TOOL_TOKENS + 5_000);
	});

	test.each([
		[undefined, 2],
		[{ cache_control: { ttl: '1h' } }, 1],
		[{ cache_control: null }, 6],
	])(
		'with the Extra Body Fields %j, a wait of ten minutes leaves %i misses',
		async (extraBody, count) => {
			const { start, time, misses, server } = await provider('anthropic');
			const questions = questionsOf(3, 'tool_0');
			const { acceptAll } = await start({ agent: { extraBody }, questions, settings: {} });
			time.now += 10 * MINUTE;
			await acceptAll();
			expect(server.requests).toHaveLength(6);
			expect(misses()).toBe(count);
		},
	);

	test('after a short wait, no question is held back', async () => {
		const allArrived = Promise.withResolvers();
		const { start, server, time, misses } = await provider('anthropic', {
			async script(conversation) {
				if (server.requests.length <= 3) return slowly(conversation);
				if (server.requests.length === 6) allArrived.resolve('together');
				const alone = setTimeout(1_000, 'alone', { ref: false });
				return { text: await Promise.race([allArrived.promise, alone]) };
			},
		});
		const questions = questionsOf(3, 'tool_0');
		const { acceptAll, answers } = await start({ questions, settings: {} });
		time.now += 4 * MINUTE;
		await acceptAll();
		expect(answers().map(({ output }) => output)).toEqual(Array(3).fill('together'));
		expect(misses()).toBe(1);
	});

	test('the others leave as soon as the first reply begins', async () => {
		const followed = Promise.withResolvers();
		const { start } = await provider('anthropic', {
			baseUrl: ANTHROPIC,
			async script({ question }, response, body) {
				if (question === 'B') return (followed.resolve('during'), { text: 'B' });
				const eventsOf = (text) => anthropic.events(anthropic.reply({ text }, body));
				const end = response.end.bind(response);
				Object.assign(response, { end() {} });
				sendEvents(response, eventsOf('').slice(0, 1));
				const text = await Promise.race([
					followed.promise,
					setTimeout(4_000, 'after', { ref: false }),
				]);
				const rest = eventsOf(text).slice(1);
				end(rest.map((each) => `event: ${each.type}\ndata: ${JSON.stringify(each)}\n\n`).join(''));
			},
		});
		const { answers } = await start({ questions: ['A', 'B'] });
		expect(answers().map(({ output }) => output)).toEqual(['during', 'B']);
	});

	test('a first request that is refused fails only its own question', async () => {
		const { start, misses } = await provider('anthropic', {
			script: (conversation, response) =>
				conversation.question === 'A'
					? sendJson(response, 400, { error: { message: 'No' } })
					: slowly(conversation),
		});
		const { answers } = await start({ questions: ['A', 'B', 'C', 'D'] });
		expect(answers().map(({ finishReason }) => finishReason)).toEqual([
			'error',
			...Array(3).fill('answered'),
		]);
		expect(misses()).toBe(2);
	});

	test('the request that goes ahead may break an Output Schema, and is corrected', async () => {
		const { start } = await provider('anthropic', {
			baseUrl: ANTHROPIC,
			script: ({ texts }) => ({ text: texts.length === 1 ? 'Four' : '{"total":"4"}' }),
		});
		const { answers } = await start({
			agent: { outputSchema: object({ total: text }, ['total']) },
		});
		expect(answers()).toMatchObject([{ structuredOutput: { total: '4' } }]);
	});
});

describe.each(['openaiChat', 'openaiResponses'])('%s', (api) => {
	async function bodyAt(baseUrl, setup) {
		const { start, server } = await provider(api, { baseUrl });
		await start({ agent: { model: 'gpt-5.6' }, ...setup });
		return server.requests[0].body;
	}

	test('the key is a hash that depends on no question or system prompt', async () => {
		const { prompt_cache_key: key } = await bodyAt(OPENAI);
		expect(key).toMatch(/^[0-9a-f]{32}$/);
		const other = { questions: ['Other'], systemPrompts: ['Secret'] };
		expect(await bodyAt('https://a.openai.azure.com/openai/v1', other)).toMatchObject({
			prompt_cache_key: key,
		});
		expect((await bodyAt(OPENAI, { tools: TOOLS.slice(1) })).prompt_cache_key).not.toBe(key);
	});

	test('another server gets no field for the cache', async () => {
		expect(JSON.stringify(await bodyAt(undefined))).not.toContain('prompt_cache');
	});
});

describe("the stand-in for Anthropic's cache", () => {
	const mark = { type: 'ephemeral' };
	const block = (tokens, cache_control) => ({
		type: 'text',
		text: 'four'.repeat(tokens),
		cache_control,
	});

	async function standIn(script = () => ({ text: 'Yes' })) {
		const { server, bills } = await provider('anthropic', { script });
		const post = (content, fields) =>
			fetch(`${server.url}/v1/messages`, {
				method: 'POST',
				headers: { 'x-api-key': MODEL_KEY },
				body: JSON.stringify({
					model: 'a',
					max_tokens: 1,
					messages: [{ role: 'user', content }],
					...fields,
				}),
			});
		return { post, bills };
	}

	test('writes at 1.25 times the price and reads at 0.1, from the minimum on', async () => {
		const { post, bills } = await standIn();
		for (const tokens of [900, 900, 2_000, 2_000]) await post([block(tokens, mark)]);
		const prices = bills().map(({ billed, tokens }) => (billed / tokens).toFixed(2));
		expect(prices).toEqual(['1.00', '1.00', '1.25', '0.10']);
	});

	test.each([
		[19, true],
		[20, false],
	])('an entry %i blocks back is found: %s', async (added, isFound) => {
		const { post, bills } = await standIn();
		await post([block(2_000, mark)]);
		await post([block(2_000), ...Array(added).fill(block(1))], { cache_control: mark });
		expect(bills()[1].read > 0).toBe(isFound);
	});

	test('has no entry before the reply begins', async () => {
		const both = Promise.withResolvers();
		const { post, bills } = await standIn(() => {
			if (bills().length === 2) both.resolve({ text: 'Yes' });
			return both.promise;
		});
		await Promise.all([post([block(2_000, mark)]), post([block(2_000, mark)])]);
		expect(bills().map(({ read }) => read)).toEqual([0, 0]);
	});

	test.each([
		['five breakpoints', Array(4).fill(block(1, mark)).concat(block(1)), mark],
		['an hour after five minutes', [block(1, mark), block(1)], { ...mark, ttl: '1h' }],
	])('refuses %s', async (_name, content, cache_control) => {
		expect((await (await standIn()).post(content, { cache_control })).status).toBe(400);
	});
});
