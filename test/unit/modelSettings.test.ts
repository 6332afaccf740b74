import fc from 'fast-check';
import { assertIsExtra } from '../../core/models/extraBody';
import { dateNote } from '../../core/prompt/dateNote';
import { StreamedText } from '../../core/run/turn/streamedText';
import { outputFormatOf } from '../../core/schema/outputFormat';
import { PROVIDERS } from '../../nodes/AiInsightAgent/providers';
import { sendJson } from '../../scripts/standIns/http';
import { loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import { object, scriptedModel, text } from '../support/servers';

async function ask(
	api,
	agent,
	{ script = () => ({ text: '{"total":4}' }), tools = [{ name: 'act' }], questions } = {},
) {
	const server = await scriptedModel(script);
	const model = modelAt(api, server.through(api).baseUrl);
	const loop = await loopWith({
		api,
		model,
		sources: [memorySource('S', tools)],
		agent,
		questions,
	});
	await loop.pass();
	expect(loop.answers().map(({ errorMessage }) => errorMessage)).toEqual(
		loop.answers().map(() => null),
	);
	return { body: server.requests.at(-1).body, requests: server.requests, answers: loop.answers() };
}

test.each([
	['openaiChat', 'gpt-5', { reasoning_effort: 'high' }],
	['openaiResponses', 'gpt-5', { reasoning: { effort: 'high' } }],
	[
		'anthropic',
		'claude-sonnet-5-5',
		{ thinking: { type: 'adaptive' }, output_config: { effort: 'high' } },
	],
	['anthropic', 'claude-opus-4-6', { thinking: { type: 'adaptive' } }],
	[
		'anthropic',
		'claude-haiku-4-5-20251001',
		{ thinking: { type: 'enabled', budget_tokens: 12_000 } },
	],
	['anthropic', 'claude-sonnet-4-20250514', { thinking: { type: 'enabled' } }],
	['gemini', 'gemini-3-flash', { generationConfig: { thinkingConfig: { thinkingLevel: 'HIGH' } } }],
	[
		'gemini',
		'gemini-2.5-flash',
		{ generationConfig: { thinkingConfig: { thinkingBudget: 24_576 } } },
	],
])('Reasoning Effort reaches %s for %s', async (api, model, fields) => {
	expect((await ask(api, { model, reasoningEffort: 'high' })).body).toMatchObject(fields);
});

describe('Extra Body Fields', () => {
	test.each([
		['openaiChat', { seed: 7 }, { seed: 7, reasoning_effort: 'low' }],
		[
			'openaiResponses',
			{ reasoning: { summary: 'auto' } },
			{ reasoning: { summary: 'auto', effort: 'low' } },
		],
		['anthropic', { output_config: { effort: 'max' } }, { output_config: { effort: 'max' } }],
		[
			'gemini',
			{ generationConfig: { topK: 3 } },
			{ generationConfig: { topK: 3, thinkingConfig: {} } },
		],
	])('are merged into a request to %s', async (api, extraBody, fields) => {
		expect((await ask(api, { reasoningEffort: 'low', extraBody })).body).toMatchObject(fields);
	});

	test('take a field out with a null', async () => {
		const { body } = await ask('anthropic', { extraBody: { cache_control: null } });
		expect(body).not.toHaveProperty('cache_control');
	});

	test('cannot replace the conversation', () => {
		expect(() => assertIsExtra({ system_instruction: {} })).toThrow(/sets "system_instruction"/);
	});
});

describe('an Output Schema', () => {
	const outputSchema = object({ total: { type: 'number', minimum: 0 } }, ['total']);
	const schema = {
		...object({ total: { type: 'number' } }, ['total']),
		additionalProperties: false,
	};

	test.each([
		['openaiResponses', { text: { format: { type: 'json_schema', schema, strict: true } } }],
		['anthropic', { output_config: { format: { type: 'json_schema', schema } } }],
		['gemini', { generationConfig: { responseJsonSchema: schema } }],
	])("is %s's own structured output", async (api, fields) => {
		const { body, requests, answers } = await ask(api, { outputSchema });
		expect(body).toMatchObject(fields);
		expect([requests.length, answers[0].structuredOutput]).toEqual([1, { total: 4 }]);
	});

	test.each([
		['openaiChat', 'qwen3'],
		['gemini', 'gemini-2.5-pro'],
	])('is left to the prompt on %s with %s, unless there are no tools', async (api, model) => {
		const format = /response_format|responseJsonSchema/;
		const { requests } = await ask(api, { model, outputSchema });
		expect(JSON.stringify(requests.map(({ body }) => body))).not.toMatch(format);
		expect(JSON.stringify((await ask(api, { model, outputSchema }, { tools: [] })).body)).toMatch(
			format,
		);
	});

	test('with an optional property is not strict', async () => {
		const optional = object({ total: { type: 'number' }, note: text }, ['total']);
		const { body } = await ask('openaiResponses', { outputSchema: optional });
		expect(body.text.format.strict).toBe(false);
	});

	test('is left to the prompt once the API has refused it', async () => {
		let refusals = 2;
		const script = (_conversation, response) =>
			refusals-- > 0
				? sendJson(response, 400, { error: { message: 'Too complex' } })
				: { text: '{"total":4}' };
		const { body } = await ask('anthropic', { outputSchema }, { script, questions: ['A', 'B'] });
		expect(body.output_config).toBeUndefined();
	});

	test.each([
		{ type: 'array', items: text },
		object({ counts: { type: 'object' } }),
		object({ anything: {} }),
		object({ list: { type: 'array' } }),
		{ ...object({ a: text }), additionalProperties: text },
		object({ next: { $ref: '#' } }),
	])('%j gets no format, which would forbid right answers', (open) => {
		expect(outputFormatOf(open)).toBeUndefined();
	});
});

test.each([
	['https://api.openai.com/v1', 'openaiResponses'],
	['https://acme.openai.azure.com/openai/v1', 'openaiResponses'],
	['https://acme.services.ai.azure.com/openai/v1', 'openaiResponses'],
	['https://acme.openai.azure.com/openai/deployments/gpt', 'openaiChat'],
	['https://openai.azure.com.example.com/v1', 'openaiChat'],
])('under Auto, %s gets %s', (url, api) => {
	expect(PROVIDERS.openai.api(new URL(url), 'auto')).toBe(api);
});

test("the date is the time zone's own", () => {
	expect(dateNote(Date.parse('2027-01-03T11:05:00Z'), 'Pacific/Auckland')).toBe(
		'Asked on Monday, 2027-01-04, at 00:05 in the time zone Pacific/Auckland (GMT+13:00).',
	);
});

describe('a stream that is tried again', () => {
	function streamed(...attempts) {
		let shown = '';
		const stream = new StreamedText((piece) => (shown += piece));
		for (const pieces of attempts) pieces.forEach(stream.begin());
		stream.end();
		return shown;
	}

	test('does not repeat its text', () => {
		expect(streamed(['The ref', 'und is '], ['The', ' refund is 40', ' EUR'])).toBe(
			'The refund is 40 EUR',
		);
	});

	test('starts a paragraph if it says something else', () => {
		expect(streamed(['It is 4'], ['It is 5', '0'])).toBe('It is 4\n\nIt is 50');
	});

	test('always ends with the last attempt, as a paragraph of its own', async () => {
		const pieces = fc.array(fc.constantFrom('a', 'b', 'ab', ''), { maxLength: 5 });
		await fc.assert(
			fc.property(fc.array(pieces, { minLength: 1, maxLength: 4 }), (attempts) => {
				expect(
					streamed(...attempts)
						.split('\n\n')
						.at(-1),
				).toBe(attempts.at(-1).join(''));
			}),
			SEEDED,
		);
	});
});

test('Extra Body Fields cannot ask for several replies', () => {
	expect(() => assertIsExtra({ n: 2 })).toThrow(/sets "n"/);
});

test('a time zone that is not known gives the date in UTC', () => {
	expect(dateNote(Date.parse('2027-01-03T11:05:00Z'), 'UTC+2')).toMatch(
		/11:05 in the time zone UTC \(/,
	);
});
