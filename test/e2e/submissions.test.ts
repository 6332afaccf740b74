import { callsAt, decide } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, useN8n, withEnv } from '../support/n8n';
import { close, ran } from '../support/tickets';

useN8n(() => withEnv({ NODE_OPTIONS: '--max-old-space-size=768' }));

const JSON_TYPE = 'application/json';
const FORM_TYPE = 'application/x-www-form-urlencoded';
const list = (entry, count) => `{"decisions":[${Array(count).fill(entry)}]}`;
const nested = (depth) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`;
const edit = (callId, args) =>
	list(`{"callId":"${callId}","decision":"accept","editedArgs":${args}}`, 1);

// They run one at a time, since each is timed.
test.each([
	['no list of decisions', JSON_TYPE, () => '{"decisions":"accept"}'],
	['an edit nested 100,000 deep', JSON_TYPE, (callId) => edit(callId, nested(100_000))],
	['a form of 3 MB with no decision', FORM_TYPE, () => `reason=${'x'.repeat(3_000_000)}`],
	[
		'one decision 70,000 times',
		JSON_TYPE,
		(callId) => list(JSON.stringify({ callId, decision: 'accept' }), 70_000),
	],
	['3 MB of empty decisions', JSON_TYPE, () => list('{}', 1_000_000)],
])(
	'a submission with %s is refused quickly, and the round stays open',
	async (_name, type, bodyFor) => {
		const flow = await agentFlow({ wait: { timeout: 600 } });
		const id = await flow.start(plan([close('T1')]));
		const link = await flow.link();
		const [{ callId }] = await callsAt(link);
		const response = await fetch(link, {
			method: 'POST',
			headers: { 'content-type': type, accept: JSON_TYPE },
			body: bodyFor(callId),
			signal: AbortSignal.timeout(10_000),
		});
		const reply = await response.text();
		expect(String(response.status)).toMatch(/^4/);
		expect(reply.length).toBeLessThan(10_000);
		expect(JSON.parse(reply)).toMatchObject({ decided: false });

		expect(await (await decide(link)).json()).toEqual({ decided: true, next: expect.any(String) });
		await flow.answers(id);
		expect(ran(flow)).toEqual(['T1']);
	},
);
