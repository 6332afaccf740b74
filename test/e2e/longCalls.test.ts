import { callsAt, decide } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, setNode, useN8n } from '../support/n8n';
import { sharingOneRestart, skipTimerDelay } from '../support/restart';
import {
	askingServer,
	bookingQuestion,
	fastMcp,
	MICROMAMBA,
	taskServer,
} from '../support/stepServers';

useN8n();

const UNASKED = { approval: 'never' };
const BOOK = plan([['book_table', { day: 'Friday' }]]);
const REPORT = plan([['build_report', { topic: 'sales' }]]);
const FOR_SALES = { input: { name: 'Sales', seats: 4 } };
const BOOKED = /booked 4 seats on Friday for Sales$/;
const REVISIONS = [
	['2026-07-28', true],
	['2025-11-25', false],
];

const callOf = async (flow, id) => {
	const [{ toolCalls }] = await flow.answers(id);
	expect(toolCalls).toHaveLength(1);
	return toolCalls[0];
};

async function parkedTask(modern, pollMs = 1_000) {
	const server = await taskServer({ modern, pollMs });
	const flow = await agentFlow({ server, toolset: UNASKED });
	const id = await flow.start(REPORT);
	await (await until('the task', () => server.tasks[0], 60_000)).report('Half way');
	return { flow, id, server, task: server.tasks[0], parked: await n8n.reaches(id, ['waiting']) };
}

describe('across a restart', () => {
	const story = sharingOneRestart();

	const askedAcross = async (restart, modern) => {
		const flow = await agentFlow({
			server: await askingServer({ modern }),
			toolset: UNASKED,
			wait: { timeout: 600 },
		});
		const id = await flow.start(BOOK);
		const link = await flow.link();
		await n8n.reaches(id, ['waiting']);
		await restart();
		await decide(link, 'accept', FOR_SALES);
		return { call: await callOf(flow, id), server: flow.server };
	};

	story('a question of revision 2026-07-28 is still answered', async (restart) => {
		const { call } = await askedAcross(restart, true);
		expect(call).toMatchObject({ outcome: 'success', result: expect.stringMatching(BOOKED) });
	});

	story(
		'a question inside a request leaves the outcome unknown, and is not sent again',
		async (restart) => {
			const { call, server } = await askedAcross(restart, false);
			expect(call).toMatchObject({ outcome: 'unknown', reason: expect.stringMatching(/restart/) });
			expect(server.count('tools/call')).toBe(1);
		},
	);

	for (const [revision, modern] of REVISIONS)
		story(`a task of revision ${revision} is polled to its end`, async (restart) => {
			// Polled seldom, since a kill in the middle of a poll is a crash and not a restart.
			const { flow, id, server, task } = await parkedTask(modern, 45_000);
			await restart(() => skipTimerDelay(id));
			await task.finish('the report');
			expect(await callOf(flow, id)).toMatchObject({ outcome: 'success', result: 'the report' });
			expect(server.tasks).toHaveLength(1);
		});
});

describe.each(REVISIONS)('under revision %s', (_revision, modern) => {
	test.concurrent(
		"an approved call's question outlasts the request timeout, and has one audit row",
		async () => {
			const flow = await agentFlow({
				server: await askingServer({ modern }),
				toolset: { options: { requestTimeout: 3 } },
			});
			const id = await flow.start(BOOK);
			await decide(await flow.link());
			const link = await flow.link();
			expect(await callsAt(link)).toMatchObject([
				{ kind: 'input', tool: 'book_table', message: 'Who is the table on Friday for?' },
			]);
			await new Promise((resolve) => setTimeout(resolve, 4_000));
			await decide(link, 'accept', FOR_SALES);
			expect(await callOf(flow, id)).toMatchObject({
				status: 'accepted',
				outcome: 'success',
				result: expect.stringMatching(BOOKED),
			});
		},
	);

	test.concurrent(
		'each question of a batch gets its own answer, a refusal or an expiry',
		async () => {
			const flow = await agentFlow({
				server: await askingServer({ modern }),
				toolset: UNASKED,
				wait: {
					timeout: '={{ $json.args.day === "Sunday" ? 1 : 60 }}',
					toEmail: '={{ $json.args.day }}@example.com',
				},
			});
			const days = ['Friday', 'Saturday', 'Sunday'];
			const id = await flow.start(...days.map((day) => plan([['book_table', { day }]])));
			const mails = [await flow.inbox.next(), await flow.inbox.next(), await flow.inbox.next()];
			const linkFor = (day) => mails.find(({ text }) => text.includes(`table on ${day}`)).link;
			await decide(linkFor('Saturday'), 'reject');
			await decide(linkFor('Friday'), 'accept', FOR_SALES);
			expect((await flow.answers(id)).map(({ output }) => output)).toEqual([
				expect.stringMatching(BOOKED),
				expect.stringMatching(/not booked on Saturday: decline$/),
				expect.stringMatching(/not booked on Sunday: cancel$/),
			]);
		},
	);

	test.concurrent(
		'a long task parks with its progress, may ask, and ends with its result',
		async () => {
			const { flow, id, task, parked } = await parkedTask(modern);
			expect(parked.json('Wait').at(-1)).toMatchObject({
				status: 'waitingForTask',
				progress: [{ message: 'Half way' }],
			});
			const asked = task.ask(bookingQuestion('Friday'));
			await decide(await flow.link(), 'accept', FOR_SALES);
			expect(await asked).toMatchObject({ action: 'accept', content: FOR_SALES.input });
			await task.finish('the report');
			expect((await callOf(flow, id)).result).toMatch(/answered: .*\nthe report$/);
		},
	);

	test.concurrent('stopping a parked execution cancels its task', async () => {
		const { id, task } = await parkedTask(modern);
		await until('the execution to stop', () =>
			n8n.rest('POST', `/executions/${id}/stop`).catch(() => false),
		);
		await until('the cancellation', async () => (await task.status()) === 'cancelled', 60_000);
		expect((await n8n.execution(id)).status).toBe('canceled');
	});
});

test.concurrent('a rule answers a question', async () => {
	const flow = await agentFlow({
		server: await askingServer(),
		toolset: UNASKED,
		wire: (canvas) =>
			canvas
				.add(
					'Rule',
					'base.set@3.4',
					setNode({ decision: 'accept', input: JSON.stringify(FOR_SALES.input) }),
				)
				.connect('Agent', 'Rule', 1)
				.connect('Rule', 'Agent'),
	});
	expect((await callOf(flow, await flow.start(BOOK))).result).toMatch(BOOKED);
});

test.concurrent('with no Approval branch, a question is declined with a warning', async () => {
	const flow = await agentFlow({ server: await askingServer(), toolset: UNASKED, wire() {} });
	expect(await flow.ask(BOOK)).toMatchObject([
		{
			output: expect.stringMatching(/decline$/),
			warnings: [expect.stringContaining('Connect a Wait for Approval')],
		},
	]);
});

(MICROMAMBA ? test.concurrent : test.skip)(
	"FastMCP's question is answered (skipped without micromamba)",
	async () => {
		const flow = await agentFlow({ server: await fastMcp(), toolset: UNASKED });
		const id = await flow.start(BOOK);
		await decide(await flow.link(), 'accept', FOR_SALES);
		expect((await callOf(flow, id)).result).toMatch(/booked 4 seats on Friday for Sales/);
	},
);
