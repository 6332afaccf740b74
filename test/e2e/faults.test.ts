import { Readable } from 'node:stream';
import { decide } from '../../scripts/standIns/approver';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, parentOf, useN8n } from '../support/n8n';
import { mcpServer } from '../support/servers';

useN8n();

const closing = (...ids) => plan(...ids.map((id) => [['close_ticket', { id }]]));
const ran = (flow) => flow.server.calls.map(({ args }) => args.id).toSorted();

function* endless() {
	for (const chunk = Buffer.alloc(2 ** 16, 'x'); ;) yield chunk;
}

const JSON_TYPE = { 'content-type': 'application/json' };
const MISBEHAVIOURS = [
	['hangs', () => {}, /timed out/],
	['resets', (response) => response.socket.resetAndDestroy(), /broke/],
	[
		'sends garbage',
		(response) => response.writeHead(200, JSON_TYPE).end('{"res\0'),
		/not valid MCP|cannot be read/,
	],
	[
		'streams without end',
		(response) => Readable.from(endless()).pipe(response.writeHead(200, JSON_TYPE)),
		/32 MB/,
	],
];

describe.each(MISBEHAVIOURS)(
	'only the question concerned is affected',
	(name, misbehave, cause) => {
		test.concurrent(`when the server ${name}, and the call is not repeated`, async () => {
			const isBad = ({ body }) => body?.params?.arguments?.id === 'BAD';
			const server = await mcpServer({
				intercept: (seen, response) => isBad(seen) && (misbehave(response), true),
			});
			const flow = await agentFlow({
				server,
				toolset: { approval: 'never', options: { requestTimeout: 10 } },
			});
			expect(await flow.ask(closing('T1', 'BAD', 'BAD'), closing('T2', 'T3'))).toMatchObject([
				{
					toolCalls: [{ outcome: 'success' }, { outcome: 'unknown' }, { status: 'blocked' }],
					warnings: [expect.stringMatching(cause), expect.stringContaining('never repeated')],
				},
				{ output: 'Results: closed T2 | closed T3', warnings: [] },
			]);
			expect(server.requests.filter(isBad)).toHaveLength(1);
		});

		test.concurrent(`when the model ${name}, and the call that ran is in the audit`, async () => {
			const script = (conversation, response) =>
				conversation.results[0] === 'closed BAD'
					? void misbehave(response)
					: followPlan(conversation);
			const flow = await agentFlow({
				script,
				toolset: { approval: 'never' },
				options: { modelTimeout: 10, modelRetries: 0 },
			});
			expect(await flow.ask(closing('BAD'), closing('T2'))).toMatchObject([
				{
					finishReason: 'error',
					errorMessage: expect.stringMatching(cause),
					toolCalls: [{ outcome: 'success' }],
				},
				{ output: 'Results: closed T2' },
			]);
		});
	},
);

test.concurrent(
	'a server that restarts during a wait gets the accepted call once, and the loss of its state is reported',
	async () => {
		const flow = await agentFlow();
		const id = await flow.start(closing('T1'));
		const link = await flow.link();
		await flow.server.close();
		const restarted = await mcpServer({ port: flow.server.port });
		await decide(link);
		expect(await flow.answers(id)).toMatchObject([
			{ toolCalls: [{ outcome: 'success' }], warnings: [expect.stringContaining('state')] },
		]);
		expect(restarted.calls).toHaveLength(1);
	},
);

test.concurrent(
	"one asker's refused token fails that question alone, and the others share one stored tool list",
	async () => {
		const server = await mcpServer({
			intercept: ({ headers }, response) =>
				headers.authorization === 'Bearer revoked' && (sendJson(response, 401, {}), true),
		});
		const flow = await agentFlow({
			server,
			credential: { authentication: 'bearer', token: '={{ $json.token }}' },
		});
		const id = await flow.start(
			...['first', 'revoked', 'third'].map((token, n) => ({ token, question: closing(`T${n}`) })),
		);
		const link = await flow.link();
		const { contextData } = (await n8n.reaches(id, ['waiting'])).data.executionData;
		expect(Object.values(contextData['node:Agent'].runs)[0].run.catalogs).toHaveLength(1);
		await decide(link);
		expect(await flow.answers(id)).toMatchObject([
			{ output: 'Results: closed T0' },
			{ errorMessage: expect.stringContaining('401') },
			{ output: 'Results: closed T2' },
		]);
	},
);

const failsAfterBad = (conversation, response) =>
	conversation.results.includes('closed BAD')
		? sendJson(response, 400, { error: { message: 'The model is unwell' } })
		: followPlan(conversation);

/** The first question fails after its call, and the last round is smaller than the batch. */
const BATCH = [closing('BAD'), closing('T1', 'T2'), 'Hello', closing('T3')];
const OUTPUTS = ['Results: closed T1 | closed T2', 'Results: ', 'Results: closed T3'];

function expectNothingLost(flow, items, onError) {
	const failed = items.find((json) => json.error || json.finishReason === 'error');
	expect(onError === 'continueErrorOutput' ? failed.details : failed).toMatchObject({
		errorMessage: expect.stringContaining('unwell'),
		toolCalls: [{ outcome: 'success' }],
	});
	expect(items.filter((json) => json !== failed).map(({ output }) => output)).toEqual(OUTPUTS);
	expect(ran(flow)).toEqual(['BAD', 'T1', 'T2', 'T3']);
}

const SETTINGS = ['stopWorkflow', 'continueRegularOutput', 'continueErrorOutput'].flatMap(
	(onError) => [false, true].map((retryOnFail) => ({ onError, retryOnFail, waitBetweenTries: 10 })),
);

describe.each(SETTINGS)(
	'a batch with a failing question, under $onError with Retry On Fail $retryOnFail,',
	(agent) => {
		const common = { agent, script: failsAfterBad };
		const collect = (canvas, target) => canvas.connect('Agent', target).connect('Agent', target, 2);
		async function decideTwoRounds(flow) {
			await decide(await flow.link());
			await decide(await flow.link());
		}

		test.concurrent('loses no answer and repeats no call', async () => {
			const flow = await agentFlow({
				...common,
				extend: (canvas) => collect(canvas.add('Done', 'base.noOp'), 'Done'),
			});
			const id = await flow.start(...BATCH);
			await decideTwoRounds(flow);
			expectNothingLost(flow, (await n8n.finished(id)).json('Done'), agent.onError);
		});

		test.concurrent('nor inside Loop Over Items', async () => {
			const extend = (canvas) => {
				canvas
					.add('Loop', 'base.splitInBatches@3', { parameters: { batchSize: 2 } })
					.connect('Items', 'Loop');
				canvas.workflow.connections.Loop.main.unshift([]);
				collect(canvas.add('Done', 'base.noOp', { position: [0, -500] }), 'Done').connect(
					'Agent',
					'Loop',
				);
			};
			const flow = await agentFlow({ ...common, from: 'Loop', extend });
			const id = await flow.start(...BATCH);
			await decideTwoRounds(flow);
			await decide(await flow.link());
			expectNothingLost(flow, (await n8n.finished(id)).json('Done'), agent.onError);
		});

		test.concurrent('nor inside a sub-workflow', async () => {
			const extend = (canvas) =>
				canvas
					.add('Start', 'base.executeWorkflowTrigger@1.1', {
						parameters: { inputSource: 'passthrough' },
					})
					.add('Done', 'base.merge@3.2')
					.connect('Agent', 'Done');
			const flow = await agentFlow({
				...common,
				from: 'Start',
				extend: (canvas) =>
					(extend(canvas).workflow.connections.Agent.main[2] = [
						{ node: 'Done', type: 'main', index: 1 },
					]),
			});
			const parent = await parentOf(flow);
			const id = await parent.start(...BATCH);
			await decideTwoRounds(flow);
			expectNothingLost(flow, (await n8n.finished(id)).json('Sub'), agent.onError);
		});
	},
);
