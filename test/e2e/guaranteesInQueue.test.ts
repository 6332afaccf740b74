import { canRunQueue, startBalancedQueue } from '../../scripts/n8n/queue';
import { kept } from '../support/cleanUp';
import { acceptTwoRoundsLate, testGuarantees } from '../support/guarantees';
import { agentFlow, installation, useN8n } from '../support/n8n';

(canRunQueue ? describe : describe.skip)(
	'with two processes that serve links (skipped without Postgres and Redis)',
	() => {
		useN8n(async () => (await kept(startBalancedQueue(installation))).n8n);

		test.concurrent(
			'6. after call 1 is accepted at 18 s of 30, call 2 still has its 30 s',
			async () => {
				await acceptTwoRoundsLate(await agentFlow({ wait: { timeout: 30 } }), 18, 18);
			},
		);

		testGuarantees();
	},
);
