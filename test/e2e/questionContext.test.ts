import { Canvas, locate } from '../../scripts/n8n/workflow';
import { decide } from '../../scripts/standIns/approver';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, published, useN8n } from '../support/n8n';
import { mcpServer, object } from '../support/servers';

useN8n();

const CLOSE = plan([['close_ticket', { id: 'T1' }]]);
const PDF = Buffer.from('%PDF-1.4 an invoice').toString('base64');

/** Gives each item the file that its fields describe. */
const withFile = (settings = {}) => ({
	from: 'File',
	agent: { parameters: { question: "={{ $('Items').item.json.question }}" } },
	extend(canvas) {
		Object.assign(canvas.workflow.settings, settings);
		const options = { fileName: '={{ $json.name }}', mimeType: '={{ $json.type }}' };
		canvas
			.add('File', 'base.convertToFile@1.1', {
				parameters: { operation: 'toBinary', sourceProperty: 'data', options },
			})
			.connect('Items', 'File');
	},
});

const invoice = { question: CLOSE, name: 'invoice.pdf', type: 'application/pdf', data: PDF };

test("a question's own file and the workflow's date reach the model, after a wait too", async () => {
	const flow = await agentFlow({
		api: 'anthropic',
		...withFile({ timezone: 'Asia/Tokyo' }),
	});
	const sheet = { question: 'Hello', name: 'costs.csv', type: 'text/csv', data: 'YSxi' };
	const id = await flow.start(sheet, invoice);
	await decide(await flow.link());
	expect(await flow.answers(id)).toMatchObject([
		{ warnings: [expect.stringMatching(/"costs.csv" was not sent.*text\/csv/)] },
		{ output: 'Results: closed T1', warnings: [] },
	]);
	const asked = flow.model.requests.filter(({ question }) => question === CLOSE);
	expect(asked.map(({ body }) => body.messages[0].content[0].source.data)).toEqual([PDF, PDF]);
	expect(asked[1].note).toMatch(
		/^Asked on \w+, \d{4}-\d\d-\d\d, at .* Asia\/Tokyo \(GMT\+09:00\)\.$/,
	);
});

test('a file reaches the model in combined binary mode too', async () => {
	const { extend } = withFile({ binaryMode: 'combined' });
	const flow = await agentFlow({
		from: 'File',
		agent: { parameters: { question: 'What is the total?' } },
		extend(canvas) {
			extend(canvas);
			// n8n cannot publish a Webhook node in this mode.
			Object.assign(canvas.workflow.nodes[0], {
				type: 'n8n-nodes-base.executeWorkflowTrigger',
				typeVersion: 1.1,
				parameters: { inputSource: 'passthrough' },
			});
		},
	});
	const caller = new Canvas()
		.withTrigger()
		.add('Call', 'base.executeWorkflow@1.2', {
			parameters: { workflowId: locate(flow.workflowId) },
		})
		.connect('Webhook', 'Call');
	expect((await (await published(caller)).run(invoice)).error).toBe('');
	expect(flow.model.requests).toMatchObject([{ files: ['application/pdf'] }]);
	expect(JSON.stringify(flow.model.requests[0].body)).toContain(PDF);
});

test('the options reach the request, and files can be kept from the model', async () => {
	const flow = await agentFlow({
		api: 'openaiResponses',
		script: () => ({ text: '{"total": 4}' }),
		options: {
			sendFiles: false,
			reasoningEffort: 'low',
			extraBody: '{"service_tier": "flex"}',
			outputSchema: JSON.stringify(object({ total: { type: 'number' } }, ['total'])),
		},
		...withFile(),
	});
	expect(await flow.ask(invoice)).toMatchObject([{ structuredOutput: { total: 4 }, warnings: [] }]);
	expect(flow.model.requests).toMatchObject([
		{
			files: [],
			body: {
				reasoning: { effort: 'low' },
				service_tier: 'flex',
				text: { format: { strict: true } },
			},
		},
	]);
});

test('a window that fills up loses no approved call, and stays shortened after the next wait', async () => {
	const server = await mcpServer({ tools: [{ name: 'export', run: () => 'row '.repeat(5_000) }] });
	const script = (conversation, response) =>
		conversation.results.join('').length > 30_000
			? sendJson(response, 400, {
					error: { message: 'prompt is too long: 9000 tokens > 8000 maximum' },
				})
			: followPlan(conversation);
	const flow = await agentFlow({ api: 'anthropic', server, script });
	const id = await flow.start(plan(...[1, 2, 3].map((part) => [['export', { part }]])));
	for (let round = 0; round < 3; round++) await decide(await flow.link());
	expect(await flow.answers(id)).toMatchObject([
		{ finishReason: 'answered', warnings: [expect.stringContaining('shortened')] },
	]);
	expect(server.calls).toHaveLength(3);
});
