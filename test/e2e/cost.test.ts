import { decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { locate } from '../../scripts/n8n/workflow';
import { addChatModel, CHAT_MODELS, chatModelFlow } from '../support/chatModels';
import { agentFlow, n8n, sql, useN8n } from '../support/n8n';
import { scriptedModel } from '../support/servers';

useN8n();

const prices = JSON.stringify({ [MODEL_NAME]: { input: 1, output: 10 } });
const closing = (id) => [['close_ticket', { id }]];

async function savedTotals(id) {
	const rows = () => sql('select key, value from execution_metadata where executionId = ?', id);
	await until('the saved totals', () => rows().length > 0);
	return Object.fromEntries(rows().map(({ key, value }) => [key, value]));
}

function withFallback(server, parameters) {
	return (canvas) => addChatModel(canvas, 'anthropic', server, { parameters });
}

test.concurrent(
	'a budget holds across a wait, and the failed run shows what it spent',
	async () => {
		const flow = await agentFlow({ options: { prices, budgetUsd: 0.0003 } });
		const id = await flow.start(plan(closing('T1'), closing('T2')));
		await decide(await flow.link());
		const { error } = await n8n.finished(id);
		expect(error).toContain("The run's budget of $0.0003 is used up");
		expect(error).toContain('The run used 220 tokens, which cost $0.0004.');
		expect(flow.model.requests).toHaveLength(2);
		expect(await savedTotals(id)).toEqual({
			insight_tokens: '220',
			insight_cost_usd: '0.000400',
			insight_failed_questions: '1',
			insight_over_budget: 'true',
		});
	},
);

test.concurrent('without a price the cost is unknown, and a budget in tokens works', async () => {
	const flow = await agentFlow({ options: { budgetTokens: 100, concurrency: 1 } });
	const id = await flow.start('a', 'b');
	expect(await flow.answers(id)).toMatchObject([
		{ finishReason: 'answered', costUsd: null },
		{ errorMessage: expect.stringContaining('budget of 100 tokens') },
	]);
	expect(await savedTotals(id)).toMatchObject({ insight_cost_usd: 'unknown' });
});

test.concurrent.each([
	[{ budgetUsd: 1 }, /price of scripted-model is not known.*Model Prices/s],
	[{ budgetUsd: 1, prices, useFallback: true }, /price of spare is not known/],
	[{ budgetUsd: '={{ $json.missing }}' }, /Budget in Dollars gives nothing/],
	[{ budgetTokens: -1 }, /Budget in Tokens cannot be/],
	[{ prices: '{"m": 1}' }, /Model Prices cannot be used/],
])('%j is refused before anything is spent', async (options, words) => {
	const extend = options.useFallback
		? withFallback(await scriptedModel(), { model: locate('spare') })
		: undefined;
	const flow = await agentFlow({ options, extend });
	expect((await flow.run('a')).error).toMatch(words);
	expect(flow.model.requests).toHaveLength(0);
});

test.concurrent('a fallback is named, and has its own price', async () => {
	const flow = await agentFlow({
		script: (conversation, response) =>
			conversation.turn === 0
				? followPlan(conversation)
				: sendJson(response, 429, { error: { code: 'insufficient_quota' } }),
		toolset: { approval: 'never' },
		options: {
			useFallback: true,
			prices: JSON.stringify({ ...JSON.parse(prices), spare: { input: 10, output: 100 } }),
		},
		extend: withFallback(await scriptedModel(), { model: locate('spare') }),
	});
	expect(await flow.ask(plan(closing('T1')))).toMatchObject([{ model: 'spare', costUsd: 0.0022 }]);
});

describe.each(Object.keys(CHAT_MODELS))("through n8n's node for %s", (kind) => {
	test.concurrent.each([false, true])(
		'a reply is counted and priced (streamed: %p)',
		async (streams) => {
			const flow = await chatModelFlow(kind, {
				options: { prices, budgetUsd: 1 },
				trigger: streams ? { responseMode: 'streaming' } : undefined,
			});
			await (await flow.post(['a'])).text();
			const [{ id }] = sql('select id from execution_entity where workflowId = ?', flow.workflowId);
			const [answer] = await flow.answers(String(id));
			const hasWrites = kind === 'anthropic' || (streams && /openai|azure/.test(kind));
			const hasReasoning = kind !== 'ollama' && !(streams && kind === 'anthropic');
			expect(answer).toMatchObject({
				model: MODEL_NAME,
				costUsd: 0.0002,
				usage: {
					inputTokens: 100,
					cacheWriteTokens: hasWrites ? 10 : 0,
					outputTokens: 10,
					reasoningTokens: hasReasoning ? 4 : 0,
				},
			});
		},
	);
});
