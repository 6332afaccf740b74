import { decide } from '../../scripts/standIns/approver';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, parentOf, useN8n, withEnv } from '../support/n8n';
import { mcpServer, object } from '../support/servers';

const resultOf = (n) => `Report ${n}`.padEnd(1_000_000, ` ${n}`);
const tools = [
	{ name: 'report', inputSchema: object({ n: { type: 'number' } }), run: ({ n }) => resultOf(n) },
];
const reports = (count) => plan(...Array.from({ length: count }, (_, n) => [['report', { n }]]));

async function download({ id, data }) {
	if (!id) return Buffer.from(data, 'base64').toString();
	const address = `${n8n.url}/rest/binary-data?action=download&id=${encodeURIComponent(id)}`;
	return (await fetch(address, { headers: { cookie: n8n.cookie } })).text();
}

async function expectWholeResults({ binary }, count) {
	const texts = await Promise.all(Object.values(binary).map(download));
	expect(texts.map((text, n) => text === resultOf(n))).toEqual(Array(count).fill(true));
}

describe.each(['filesystem', 'database', 'default'])('with binary data in %s mode', (mode) => {
	useN8n(() => withEnv({ N8N_DEFAULT_BINARY_DATA_MODE: mode }));

	test("a sub-workflow's results outlast its waits, and reach the parent", async () => {
		const flow = await agentFlow({
			server: await mcpServer({ tools }),
			from: 'Start',
			extend: (canvas) =>
				canvas
					.add('Start', 'base.executeWorkflowTrigger@1.1', {
						parameters: { inputSource: 'passthrough' },
					})
					.add('Done', 'base.noOp')
					.connect('Agent', 'Done'),
		});
		const parent = await parentOf(flow);
		const id = await parent.start(reports(2));
		await decide(await flow.link());
		await decide(await flow.link());
		await expectWholeResults((await n8n.finished(id)).items('Sub')[0], 2);
	});

	if (mode !== 'filesystem') return;

	test('twenty results of 1 MB park under 2 MB', async () => {
		const flow = await agentFlow({ server: await mcpServer({ tools }) });
		const id = await flow.start(reports(21));
		for (let call = 0; call < 20; call++) await decide(await flow.link());
		const last = await flow.link();
		const { storedBytes } = await n8n.reaches(id, ['waiting']);
		expect(storedBytes).toBeLessThan(2_000_000);
		await decide(last);
		await expectWholeResults((await n8n.finished(id)).items('Agent')[0], 21);
	});

	test('a large batch has every call in the log view, the later ones in one row', async () => {
		const flow = await agentFlow({ toolset: { approval: 'never' } });
		const question = plan(Array(21).fill(['get_ticket', { id: 'T1' }]));
		const execution = await flow.run(...Array(10).fill(question));
		expect(execution.json('Toolset').filter(({ callId }) => callId)).toHaveLength(210);
		const sizes = execution.data.resultData.runData.Toolset.map(
			({ data }) => data.ai_tool[0].length,
		);
		expect(sizes.filter((size) => size > 1)).toEqual([10]);
	});

	test('a retry has its results after the first execution is deleted', async () => {
		let isDown = true;
		const script = (conversation, response) =>
			conversation.turn === 1 && isDown
				? sendJson(response, 401, { error: { message: 'No' } })
				: followPlan(conversation);
		const flow = await agentFlow({ server: await mcpServer({ tools }), script });
		const first = await flow.start(reports(2));
		await decide(await flow.link());
		expect((await n8n.finished(first)).status).toBe('error');
		isDown = false;
		const retry = await n8n.retry(first);
		await n8n.rest('POST', '/executions/delete', { ids: [first] });
		await decide(await flow.link());
		await expectWholeResults((await n8n.finished(retry)).items('Agent')[0], 2);
	});
});
