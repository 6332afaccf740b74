import { setTimeout } from 'node:timers/promises';
import { followPlan } from '../../scripts/standIns/models/scriptedModel';
import { acceptTwoRoundsLate, testGuarantees } from '../support/guarantees';
import { agentFlow, useN8n, withEnv } from '../support/n8n';

useN8n(() => withEnv({ N8N_CONCURRENCY_PRODUCTION_LIMIT: '1' }));

// n8n looks for due waits once a minute, so a shorter wait would seldom leave a timer behind.
test.concurrent(
	'3. a call accepted at 55 s runs once, though the model is busy at the deadline',
	async () => {
		async function script(conversation) {
			if (conversation.turn === 1) await setTimeout(10_000);
			return followPlan(conversation);
		}
		await acceptTwoRoundsLate(await agentFlow({ script }), 55, 3);
	},
);

test.concurrent(
	'6. after call 1 is accepted at 12 s of 20, call 2 still has its 20 s',
	async () => {
		await acceptTwoRoundsLate(await agentFlow({ wait: { timeout: 20 } }), 12, 12);
	},
);

testGuarantees();
