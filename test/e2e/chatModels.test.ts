import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { PromptCache } from '../../scripts/standIns/models/promptCache';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { addChatModel, CHAT_MODELS, chatModelFlow, ON_CHAT_MODEL } from '../support/chatModels';
import { agentFlow, useN8n } from '../support/n8n';
import { mcpServer, object, scriptedModel, text } from '../support/servers';

useN8n();

const REFERENCE = process.env.MCP_INSIGHT_REFERENCE;
const UNASKED = { approval: 'never' };
const PNG = 'iVBORw0KGgo=';
const TWO_TURNS = plan(
	[
		['close_ticket', { id: 'T1' }],
		['close_ticket', { id: 'T2' }],
	],
	[['close_ticket', { id: 'T3' }]],
);
const CLOSED = 'Results: closed T1 | closed T2 | closed T3';
/** What each API gave with a turn, and must get back. The stand-ins refuse one that was altered. */
const SIGNATURES = {
	openaiResponses: /"encrypted_content":"[^"]/g,
	anthropic: /"signature":"[^"]/g,
	gemini: /"thoughtSignature":"(?!skip)/g,
};

const refusing = (kind, response, status, message, headers) =>
	sendJson(response, status, { error: kind === 'ollama' ? message : { message } }, headers);
const talkative = (conversation) => ({ text: 'On it.', ...followPlan(conversation) });

function expectSigned(kind, { body, turn }) {
	if (SIGNATURES[kind]) expect(JSON.stringify(body).match(SIGNATURES[kind])).toHaveLength(turn);
}

async function approved(flow, question, waits) {
	const id = await flow.start(question);
	for (let wait = 0; wait < waits; wait++) await decide(await flow.link());
	return (await flow.answers(id))[0];
}

function withFiles(canvas) {
	const jsCode = `return [{ json: $json, binary: {
		a: { data: '${PNG}', mimeType: 'image/png', fileName: 'a.png' },
		b: { data: 'JVBERi0xLjQ=', mimeType: 'application/pdf', fileName: 'b.pdf' } } }]`;
	canvas.add('Files', 'base.code@2', { parameters: { jsCode } }).connect('Items', 'Files');
}

describe.each(Object.keys(CHAT_MODELS))("through n8n's node for %s", (kind) => {
	test.concurrent('calls wait for approval, with signatures and usage', async () => {
		const flow = await chatModelFlow(kind, { script: talkative });
		expect(await approved(flow, TWO_TURNS, 2)).toMatchObject({
			output: CLOSED,
			warnings: [],
			usage: { inputTokens: 300, cachedInputTokens: kind === 'ollama' ? 0 : 120, outputTokens: 30 },
		});
		expect(flow.model.requests).toHaveLength(3);
		expectSigned(kind, flow.model.requests[2]);
	});

	test.concurrent('text streams, and streamed turns go back whole', async () => {
		const flow = await chatModelFlow(kind, {
			script: talkative,
			toolset: UNASKED,
			trigger: { responseMode: 'streaming' },
		});
		const lines = (await (await flow.post([TWO_TURNS])).text()).trim().split('\n');
		const pieces = lines.map((line) => JSON.parse(line)).filter(({ type }) => type === 'item');
		expect(pieces.map(({ content }) => content).join('')).toBe(`On it.\n\nOn it.\n\n${CLOSED}`);
		expect(pieces[0].content).toBe('On ');
		expect(flow.model.requests).toHaveLength(3);
		expectSigned(kind, flow.model.requests[2]);
	});

	test.concurrent("the question's files and a result's image reach the model", async () => {
		const picture = { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgoAAAAN' };
		const flow = await chatModelFlow(kind, {
			script: ({ turn }) => (turn ? { text: 'Seen' } : { calls: [{ name: 'snap', args: {} }] }),
			server: await mcpServer({ tools: [{ name: 'snap', run: () => ({ content: [picture] }) }] }),
			toolset: UNASKED,
			from: 'Files',
			extend: withFiles,
		});
		const takesPdf = kind !== 'ollama';
		expect(await flow.ask('Look')).toMatchObject([
			{ output: 'Seen', warnings: takesPdf ? [] : [expect.stringMatching(/b.pdf.*no PDF/)] },
		]);
		const [first, second] = flow.model.requests;
		expect(first.files).toEqual(takesPdf ? ['image/png', 'application/pdf'] : ['image/png']);
		expect(JSON.stringify(second.body)).toContain(picture.data);
	});

	test.concurrent('as a fallback, it carries on after a refund, and repeats no call', async () => {
		const fallback = await scriptedModel();
		const refund = jest.fn(() => 'refunded');
		const tools = [
			{ name: 'refund', inputSchema: object({ id: text }), run: refund },
			{ name: 'notify', run: () => 'notified' },
		];
		const flow = await agentFlow({
			api: 'anthropic',
			script: (conversation, response) =>
				conversation.turn
					? refusing('anthropic', response, 529, 'Overloaded')
					: followPlan(conversation),
			server: await mcpServer({ tools }),
			options: { useFallback: true, modelRetries: 0 },
			extend: (canvas) => addChatModel(canvas, kind, fallback),
		});
		expect(await approved(flow, plan([['refund', { id: 'R1' }]], [['notify']]), 2)).toMatchObject({
			output: 'Results: refunded | notified',
			warnings: [expect.stringMatching(/fallback.*Overloaded/)],
		});
		expect(refund).toHaveBeenCalledTimes(1);
		expect([flow.model.requests.length, fallback.requests.length]).toEqual([2, 2]);
	});

	test.concurrent('errors are sorted, and only our own retries are made', async () => {
		const errors = {
			down: [503, 'Overloaded'],
			limited: [429, 'Rate limit reached', { 'retry-after': '0' }],
			broke: [429, 'Your credit balance is too low'],
			full: [400, 'prompt is too long'],
		};
		const flow = await chatModelFlow(kind, {
			script: ({ question }, response) => refusing(kind, response, ...errors[question]),
			options: { modelRetries: 1 },
		});
		const outcomes = {};
		for (const question of Object.keys(errors)) {
			const { error } = await flow.run(question);
			const tries = flow.model.requests.filter((request) => request.question === question);
			outcomes[question] = [tries.length, error];
		}
		expect(outcomes).toEqual({
			down: [2, expect.stringMatching(/"Model 1".*Overloaded/)],
			limited: [2, expect.stringMatching(/Rate limit reached/)],
			broke: [1, expect.stringMatching(/credit balance.*Add credit/s)],
			full: [1, expect.stringMatching(/too long.*context window/s)],
		});
	});

	test.concurrent('a wrong key is named, and not shown', async () => {
		const flow = await chatModelFlow(kind, {
			node: { credential: { apiKey: 'wrong-key-0987654321' } },
		});
		const { error } = await flow.run('Hello');
		expect(error).toContain('Incorrect API key');
		expect(error).not.toContain('0987654321');
	});

	(REFERENCE ? test.concurrent : test.skip)(
		'real catalogs pass (skipped without MCP_INSIGHT_REFERENCE)',
		async () => {
			for (const file of readdirSync(join(REFERENCE, 'catalogs'))) {
				const { tools } = JSON.parse(readFileSync(join(REFERENCE, 'catalogs', file), 'utf8'));
				const flow = await chatModelFlow(kind, {
					server: await mcpServer({ tools }),
					options: { toolSearch: 'off' },
				});
				expect(await flow.ask('Hello')).toMatchObject([{ finishReason: 'answered', warnings: [] }]);
				expect(flow.model.requests[0].tools.length).toBeGreaterThanOrEqual(tools.length);
			}
		},
	);
});

test.concurrent.each([
	[0, 1],
	[1, 0],
])('of two nodes, the first input is asked first, when added as %i and %i', async (...inputs) => {
	const models = [
		await scriptedModel((conversation, response) =>
			conversation.turn ? refusing('gemini', response, 503, 'Away') : followPlan(conversation),
		),
		await scriptedModel(),
	];
	const flow = await agentFlow({
		agent: ON_CHAT_MODEL,
		options: { useFallback: true, modelRetries: 0 },
		async extend(canvas) {
			for (const input of inputs)
				await addChatModel(canvas, ['gemini', 'anthropic'][input], models[input], { input });
		},
	});
	expect(await approved(flow, TWO_TURNS, 2)).toMatchObject({ output: CLOSED });
	expect(models.map(({ requests }) => requests.map(({ turn }) => turn))).toEqual([
		[0, 1],
		[1, 2],
	]);
});

test.concurrent("a node's expressions see each question's item, after a wait too", async () => {
	const flow = await chatModelFlow('ollama', {
		node: { parameters: { model: '={{ $json.model }}' } },
	});
	const id = await flow.start(
		{ question: 'Hello', model: 'small' },
		{ question: plan([['close_ticket', { id: 'T1' }]]), model: 'large' },
	);
	await decide(await flow.link());
	await flow.answers(id);
	expect(flow.model.requests.map(({ body }) => body.model).sort()).toEqual([
		'large',
		'large',
		'small',
	]);
});

test.concurrent.each([
	['1h', 1],
	['disabled', 8],
])(
	"with Prompt Caching %s on Anthropic's node, %i requests pay for the tools",
	async (promptCaching, count) => {
		const flow = await chatModelFlow('anthropic', {
			cache: new PromptCache(Date.now),
			node: { parameters: { options: { promptCaching } } },
			server: await mcpServer({
				tools: [{ name: 'act', description: 'Acts. '.repeat(1_000), run: () => 'done' }],
			}),
			toolset: UNASKED,
		});
		const answers = await flow.ask(...[1, 2, 3, 4].map((n) => plan([['act', { n }]])));
		expect(answers.map(({ output }) => output)).toEqual(Array(4).fill('Results: done'));
		expect(flow.model.requests.filter(({ bill }) => bill.read < 1_500)).toHaveLength(count);
	},
);

test.concurrent('the timeout ends a request that gets no answer', async () => {
	let isClosed = false;
	const flow = await chatModelFlow('openaiChat', {
		script: (_conversation, response) => void response.on('close', () => (isClosed = true)),
		options: { modelTimeout: 5, modelRetries: 0 },
	});
	expect((await flow.run('Hello')).error).toContain('"Model 1" did not answer within 5 s');
	await until('the request to end', () => isClosed || flow.model.requests.length === 0);
});

test.concurrent.each([
	['Chat Model', { agent: ON_CHAT_MODEL }],
	['Fallback Model', { options: { useFallback: true } }],
])('an empty %s input is named before any model is asked', async (input, setup) => {
	const flow = await agentFlow(setup);
	expect((await flow.run('Hello')).error).toMatch(`${input} input has no node`);
	expect(flow.model.requests).toEqual([]);
});
