import { setTimeout } from 'node:timers/promises';
import { Canvas, locate } from '../../scripts/n8n/workflow';
import { decide } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, setNode, useN8n } from '../support/n8n';
import { httpServer, mcpServer, object, text } from '../support/servers';

useN8n();

const PASSTHROUGH = { parameters: { inputSource: 'passthrough' } };
const CLOSE = ['close_ticket', { id: 'T1' }];

/** An agent with one of n8n's tools, named "Tool", which needs no approval. */
const flowWithTool = (type, parameters, nodeFor = () => ({})) =>
	agentFlow({
		options: { nodesWithoutApproval: 'Tool' },
		extend: (canvas) =>
			canvas
				.add('Tool', type, { parameters, ...nodeFor(canvas) })
				.connect('Tool', 'Agent', 0, 'ai_tool'),
	});

describe("n8n's MCP Client Tool", () => {
	const asError = (message) => ({ isError: true, content: [{ type: 'text', text: message }] });
	const toolThat = (run, rest = {}) => ({
		tools: [{ name: 'act', inputSchema: object({ id: text }), run, ...rest }],
	});
	const answering = (answer) => ({
		...toolThat(),
		intercept: ({ method }, response) => method === 'tools/call' && (answer(response), true),
	});
	const flowAt = ({ url }) =>
		flowWithTool('ai.mcpClientTool@1.4', { endpointUrl: url, options: { timeout: 5_000 } });

	test.concurrent.each([
		['a result', 'success', /done/, toolThat(() => 'done')],
		['a result that reads like an error', 'success', /fetch/, toolThat(() => 'fetch failed')],
		["the tool's own error", 'failed', /No such/, toolThat(() => asError('No such ticket'))],
		['an error reply', 'failed', /Broken/, toolThat(() => Promise.reject(new Error('Broken')))],
		['a timeout', 'unknown', /timed out/, answering(() => {})],
		['a lost connection', 'unknown', /may have run/, answering((reply) => reply.destroy())],
		['a 502', 'unknown', /may have run/, answering((reply) => sendJson(reply, 502, {}))],
		[
			'a reply that is not MCP',
			'unknown',
			/may have/,
			answering((reply) => sendJson(reply, 200, 1)),
		],
		[
			'a reply that is not JSON',
			'unknown',
			/may have run/,
			answering((reply) => reply.writeHead(200, { 'content-type': 'application/json' }).end('{"a')),
		],
		[
			'a result that breaks its schema',
			'unknown',
			/output schema/,
			toolThat(() => 'done', { outputSchema: object({ id: text }) }),
		],
	])('%s is audited as %s', async (_name, outcome, result, options) => {
		const flow = await flowAt(await mcpServer(options));
		expect(await flow.ask(plan([['Tool_act', { id: 'T1' }]]))).toMatchObject([
			{ toolCalls: [{ outcome, result: expect.stringMatching(result) }] },
		]);
	});

	test.concurrent('a call that could not connect is audited as failed', async () => {
		const server = await mcpServer(toolThat());
		const flow = await flowAt(server);
		server.options.intercept = (_seen, response) =>
			flow.model.requests.length > 0 && (sendJson(response, 503, {}), true);
		expect(await flow.ask(plan([['Tool_act', { id: 'T1' }]]))).toMatchObject([
			{ toolCalls: [{ outcome: 'failed' }] },
		]);
	});
});

test.concurrent("the older HTTP Request Tool's errors are told apart too", async () => {
	const api = await httpServer(({ url }, response) =>
		url === '/lost' ? response.destroy() : response.writeHead(Number(url.slice(1))).end(),
	);
	const flow = await flowWithTool('ai.toolHttpRequest@1.1', {
		toolDescription: 'Gets.',
		url: `${api.url}/{key}`,
	});
	const [{ toolCalls }] = await flow.ask(
		plan(['404', '504', 'lost'].map((key) => ['Tool', { key }])),
	);
	expect(toolCalls.map(({ outcome }) => outcome)).toEqual(['failed', 'unknown', 'unknown']);
});

/** A sub-workflow that reports its execution, parks, and then runs one more node. */
async function parkingWorkflow({
	wait = { resume: 'webhook' },
	last = ['base.set@3.4', setNode({ verdict: 'from the child' }, false)],
	settings = {},
} = {}) {
	const reports = [];
	const listener = await httpServer(({ url }, response) => {
		reports.push(Object.fromEntries(new URL(url, listener.url).searchParams));
		sendJson(response, 200, {});
	});
	const query = 'id={{ $execution.id }}&link={{ encodeURIComponent($execution.resumeUrl) }}';
	const canvas = new Canvas();
	canvas
		.add('Start', 'base.executeWorkflowTrigger@1.1', PASSTHROUGH)
		.add('Report', 'base.httpRequest@4.2', { parameters: { url: `=${listener.url}/?${query}` } })
		.add('Pause', 'base.wait@1.1', { parameters: wait, webhookId: canvas.path })
		.add('Last', ...last)
		.connect('Start', 'Report')
		.connect('Report', 'Pause')
		.connect('Pause', 'Last');
	Object.assign(canvas.workflow.settings, settings);
	return {
		workflowId: await n8n.publish(canvas.workflow),
		async parked() {
			const { id, link } = await until('the sub-workflow to start', () => reports[0]);
			await n8n.reaches(id, ['waiting']);
			return { id, resume: () => fetch(link) };
		},
	};
}

describe('a Call Workflow tool', () => {
	const CALL = ['Tool', { input: 'hello' }];
	const flowCalling = ({ workflowId }) =>
		flowWithTool('ai.toolWorkflow@2.2', { description: 'Works.', workflowId: locate(workflowId) });
	const answersWith = (outcome, result) => [
		{ toolCalls: [{ outcome, result: expect.stringMatching(result) }] },
		{ output: 'Results: ' },
	];

	test.concurrent('gives the output of a sub-workflow that waits 66 s', async () => {
		const flow = await flowCalling(await parkingWorkflow({ wait: { amount: 66 } }));
		expect(await flow.ask(plan([CALL]), 'Hello')).toMatchObject(
			answersWith('success', /from the child/),
		);
	});

	test.concurrent.each([false, true])(
		'gives the answer of another agent that asks for approval, with progress saved: %s',
		async (saveExecutionProgress) => {
			const inner = await agentFlow({
				from: 'Start',
				agent: { parameters: { question: plan([CLOSE]) } },
				extend(canvas) {
					canvas.add('Start', 'base.executeWorkflowTrigger@1.1', PASSTHROUGH);
					Object.assign(canvas.workflow.settings, { saveExecutionProgress });
				},
			});
			const flow = await flowCalling(inner);
			const id = await flow.start(plan([CALL], [CLOSE]), 'Hello');
			await decide(await inner.link());
			await decide(await flow.link());
			expect(await flow.answers(id)).toMatchObject([
				{
					toolCalls: [
						{ outcome: 'success', result: expect.stringContaining('Results: closed T1') },
						{ outcome: 'success', result: 'closed T1' },
					],
				},
				{ output: 'Results: ' },
			]);
		},
	);

	test.concurrent.each([
		[
			'fails after its wait',
			'failed',
			/Out of stock/,
			{ last: ['base.stopAndError', { parameters: { errorMessage: 'Out of stock' } }] },
		],
		[
			'ends without output',
			'success',
			/no output/,
			{ last: ['base.code@2', { parameters: { jsCode: 'return []' } }] },
		],
		[
			'is not saved',
			'unknown',
			/execution \d+.* not saved/,
			{ settings: { saveDataSuccessExecution: 'none' } },
		],
	])('whose sub-workflow %s is audited as %s', async (_name, outcome, result, options) => {
		const child = await parkingWorkflow(options);
		const flow = await flowCalling(child);
		const id = await flow.start(plan([CALL]), 'Hello');
		await (await child.parked()).resume();
		expect(await flow.answers(id)).toMatchObject(answersWith(outcome, result));
	});

	test.concurrent('whose sub-workflow is stopped is audited as unknown', async () => {
		const child = await parkingWorkflow();
		const flow = await flowCalling(child);
		const id = await flow.start(plan([CALL]), 'Hello');
		const { id: childId } = await child.parked();
		await n8n.rest('POST', `/executions/${childId}/stop`);
		expect(await flow.answers(id)).toMatchObject(answersWith('unknown', `execution ${childId}`));
	});
});

test.concurrent('a Send and Wait tool fails by name, before it sends a message', async () => {
	const flow = await flowWithTool(
		'base.emailSendTool@2.1',
		{
			operation: 'sendAndWait',
			fromEmail: 'a@example.com',
			toEmail: 'b@example.com',
			subject: 'Well?',
			message: 'Well?',
		},
		({ workflow, path }) => ({
			credentials: workflow.nodes.find(({ name }) => name === 'Wait').credentials,
			webhookId: `${path}-tool`,
		}),
	);
	const id = await flow.start(plan([['Tool']], [CLOSE]), 'Hello');
	await decide(await flow.link(), 'reject');
	expect(await flow.answers(id)).toMatchObject([
		{
			toolCalls: [
				{ outcome: 'failed', result: expect.stringMatching(/"Tool" waits for a reply/) },
				{ status: 'rejected' },
			],
		},
		{ output: 'Results: ' },
	]);
	expect([flow.server.calls, flow.inbox.mails.length]).toEqual([[], 1]);
});

describe('a sub-workflow that must not wait fails without parking its caller', () => {
	const CONTINUES = { onError: 'continueRegularOutput' };

	async function endOf(flow) {
		const id = await flow.start(plan([CLOSE]));
		await n8n.reaches(id, ['success', 'error', 'waiting']);
		await setTimeout(1_000);
		const execution = await n8n.execution(id);
		expect(execution.status).not.toBe('waiting');
		expect(execution.data.waitTill).toBeUndefined();
		return execution.error + JSON.stringify(execution.json('Agent'));
	}

	test.concurrent.each([{}, CONTINUES])('the Audit Workflow, under %j', async (agent) => {
		const auditWorkflow = locate((await parkingWorkflow()).workflowId);
		const toolset = { approval: 'never' };
		const flow = await agentFlow({ agent, toolset, options: { auditWorkflow } });
		expect(await endOf(flow)).toMatch(/parked at a node that waits/);
	});

	test.concurrent('the workflow channel', async () => {
		const workflowId = locate((await parkingWorkflow()).workflowId);
		const flow = await agentFlow({ wait: { channel: 'workflow', workflowId } });
		expect(await endOf(flow)).toMatch(/parked at a node that waits/);
	});
});
