import { plan } from '../../scripts/standIns/models/scriptedModel';
import { acceptTwoRoundsLate, testGuarantees } from '../support/guarantees';
import { agentFlow, useN8n } from '../support/n8n';
import { close, statuses } from '../support/tickets';

useN8n();

const workflowTimeout = (seconds) => (canvas) => {
	canvas.workflow.settings.executionTimeout = seconds;
};

// The slow tests come first, so that the others run during their waits.
test.concurrent('6. after call 1 is accepted at 50 s, call 2 still has its 60 s', async () => {
	await acceptTwoRoundsLate(await agentFlow(), 50, 55);
});

test.concurrent(
	"7. a workflow timeout of 30 s cancels no wait at an earlier round's deadline",
	async () => {
		await acceptTwoRoundsLate(await agentFlow({ extend: workflowTimeout(30) }), 55, 15);
	},
);

test.concurrent(
	'7. a round that outlasts the workflow timeout expires, and the answers come out',
	async () => {
		const flow = await agentFlow({ wait: { timeout: 35 }, extend: workflowTimeout(30) });
		const answers = await flow.ask(plan([close('T1')]), 'Hello');
		expect(answers).toMatchObject([{ finishReason: 'answered' }, { finishReason: 'answered' }]);
		expect(statuses(answers)).toEqual(['expired']);
	},
);

testGuarantees();
