import { Canvas } from '../../scripts/n8n/workflow';
import { decide } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import {
	canvasNode,
	closePanel,
	describeInBrowser,
	openPanel,
	page,
	part,
	useBrowser,
	visit,
} from '../support/editor';
import { agentFlow, n8n, serverCredential, setNode, useN8n } from '../support/n8n';
import { failingServer } from '../support/servers';
import { close, ran, statuses } from '../support/tickets';

const QUESTION = { items: [{ question: plan([close('T1')], [close('T2')]) }] };
const PINNED_TRIGGER = { Webhook: [{ json: { body: QUESTION } }] };
const SLACK = { channel: 'slack', slackRecipients: '#approvals' };
const OLD_CALL = [{ json: { insightRunId: '3f9a1c07b2e4', callId: '3f9a1c07b2e4-1-1' } }];

/** The Answer leads to After, and Approval to Before, Wait, Behind (deactivated) and back. */
const wire = (canvas) =>
	canvas
		.add('Before', 'base.set@3.4', setNode({ seen: 'yes' }))
		.add('Behind', 'base.noOp', { disabled: true })
		.add('After', 'base.noOp')
		.connect('Agent', 'After')
		.connect('Agent', 'Before', 1)
		.connect('Before', 'Wait')
		.connect('Wait', 'Behind')
		.connect('Behind', 'Agent');

describeInBrowser('runs from the editor (skipped without Chromium)', () => {
	let flow, workflowId;
	useN8n();
	useBrowser();
	beforeAll(async () => (flow = await agentFlow({ wire })));

	const shows = (text) => page.getByText(text).first().waitFor();
	const nodesRun = (execution) => Object.keys(execution.data.resultData.runData);

	async function open({ pinData = PINNED_TRIGGER, change } = {}) {
		const workflow = structuredClone(flow.canvas.workflow);
		const node = (name) => workflow.nodes.find((each) => each.name === name);
		node('Webhook').parameters.path = node('Webhook').webhookId = 'in-the-editor';
		change?.(node, workflow);
		workflowId = (await n8n.save({ ...workflow, pinData })).id;
		flow.server.calls.length = flow.model.requests.length = 0;
		await visit(`/workflow/${workflowId}`);
		await canvasNode('Agent').waitFor();
	}

	async function newestExecution() {
		const filter = encodeURIComponent(JSON.stringify({ workflowId }));
		return (await n8n.rest('GET', `/executions?filter=${filter}`)).results[0]?.id;
	}

	async function started(press) {
		const earlier = await newestExecution();
		await press();
		return until('a new execution', async () => {
			const id = await newestExecution();
			return id !== earlier && id;
		});
	}

	async function pressStep(name) {
		if (await part('ndv-close-button').isVisible()) await closePanel();
		await openPanel(name);
		await part('node-execute-button').first().click();
	}

	const step = (name) => started(() => pressStep(name));
	const runWorkflow = async () =>
		n8n.finished(await started(() => part('execute-workflow-button').click()));

	async function acceptBothCalls(id) {
		await decide(await flow.link());
		await decide(await flow.link());
		const execution = await n8n.finished(id);
		expect(execution.error).toBe('');
		expect(statuses(execution.json('Agent'))).toEqual(['accepted', 'accepted']);
		expect(ran(flow)).toEqual(['T1', 'T2']);
		flow.server.calls.length = 0;
		await part('ndv-stop-execution-button').waitFor({ state: 'hidden' });
		return execution;
	}

	function expectNothingSpent() {
		expect(flow.model.requests).toEqual([]);
		expect(flow.server.calls).toEqual([]);
	}

	test('a step on the agent runs the accepted calls, and ends with the Answer', async () => {
		await open();
		expect(nodesRun(await acceptBothCalls(await step('Agent')))).not.toContain('After');
		await part('output-panel').getByText('finishReason').first().waitFor();

		const after = await n8n.finished(await step('After'));
		expect(after.json('After')).toMatchObject([{ finishReason: 'answered' }]);
		expect(ran(flow)).toEqual([]);

		expect(nodesRun(await acceptBothCalls(await step('Agent')))).not.toContain('After');
	});

	test('a step on the wait node does so too, also from a test call to the trigger', async () => {
		await open({ pinData: {} });
		const id = await started(async () => {
			await pressStep('Wait');
			await until('the test webhook', async () => {
				const response = await fetch(`${n8n.url}/webhook-test/in-the-editor`, {
					method: 'POST',
					headers: { 'content-type': 'application/json' },
					body: JSON.stringify(QUESTION),
				});
				return response.ok;
			});
		});
		expect(nodesRun(await acceptBothCalls(id))).not.toContain('After');
	});

	test('a step before the wait node asks nobody, and its calls cannot be sent later', async () => {
		await open();
		const before = await n8n.finished(await step('Before'));
		expect(before.error).toBe('');
		expect(before.json('Before')).toMatchObject([{ tool: 'close_ticket', seen: 'yes' }]);
		expect(nodesRun(before)).not.toContain('Wait');
		await part('output-panel').getByText('close_ticket').first().waitFor();

		expect((await n8n.finished(await step('Wait'))).status).toBe('error');
		await shows('Press Execute step on the agent, or Execute workflow');

		const after = await acceptBothCalls(await step('After'));
		expect(after.json('After')).toMatchObject([{ finishReason: 'answered' }]);
	});

	test("a step on a toolset lists its tools, and one on n8n's own tool runs it alone", async () => {
		const locked = Object.assign(await failingServer(), { isDown: true });
		const lockedOut = await serverCredential({ url: locked.url });
		await open({
			change(node, workflow) {
				node('Toolset').parameters.approval = 'unlessReadOnly';
				Object.assign(new Canvas(), { workflow })
					.add('Broken', 'our.mcpToolset', { credentials: lockedOut, position: [0, 300] })
					.add('Clock', 'base.dateTimeTool@2', { position: [220, 300] })
					.connect('Broken', 'Agent', 0, 'ai_tool')
					.connect('Clock', 'Agent', 0, 'ai_tool');
			},
		});
		const execution = await n8n.finished(await step('Toolset'));
		expect(execution.error).toBe('');
		expect(execution.json('Toolset')).toMatchObject([
			{ tool: 'get_ticket', enabled: true, needsApproval: false },
			{ tool: 'close_ticket', enabled: true, needsApproval: true },
			{ tool: 'count' },
		]);
		await part('output-panel').getByText('Closes a ticket.').first().waitFor();

		expect((await n8n.finished(await step('Broken'))).status).toBe('error');
		await part('output-panel').getByText('401').first().waitFor();

		const own = await n8n.finished(await step('Clock'));
		expect(own.error).toBe('');
		expect(JSON.stringify(own.json('Clock'))).toContain('currentDate');
		expectNothingSpent();
	});

	test.each(['Wait', 'Before'])('calls that are pinned on %s are refused', async (name) => {
		await open({ pinData: { ...PINNED_TRIGGER, [name]: OLD_CALL } });
		expect((await runWorkflow()).error).toContain('Unpin it');
		await shows(`"${name}" has pinned data`);
		expectNothingSpent();
	});

	test('a production execution ignores pins, and may have no tools', async () => {
		const pinned = await agentFlow({
			extend({ workflow }) {
				workflow.pinData = { Wait: OLD_CALL };
				delete workflow.connections.Toolset;
			},
		});
		expect(await pinned.ask('No tools')).toMatchObject([{ finishReason: 'answered' }]);
	});

	test('an agent whose toolset is deactivated answers without tools', async () => {
		await open({ change: (node) => (node('Toolset').disabled = true) });
		expect((await runWorkflow()).json('Agent')).toMatchObject([{ finishReason: 'answered' }]);
	});

	test.each([
		['The agent has no tools', (_node, workflow) => delete workflow.connections.Toolset],
		['"Wait" has no credential', (node) => (node('Wait').parameters = SLACK)],
	])('%s: the editor says so before the model is asked', async (message, change) => {
		await open({ change });
		expect((await runWorkflow()).error).toContain(message);
		await shows(message);
		expectNothingSpent();
	});
});
