import { setTimeout } from 'node:timers/promises';
import { ElicitResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { systemClock } from '../../core/clock';
import { fingerprint, readCatalog } from '../../core/mcp/catalog';
import { sendJson, until } from '../../scripts/standIns/http';
import { everything } from '../support/servers';
import { accept, execution } from '../support/steps';
import { bookingQuestion, fastMcp, MICROMAMBA, taskServer } from '../support/stepServers';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

describe.each([
	['2026-07-28', true],
	['2025-11-25', false],
])('a task under revision %s', (_revision, modern) => {
	async function started({ server: serverOptions, ...options } = {}) {
		const server = await taskServer({ modern, ...serverOptions });
		let time = 0;
		const run = execution(server.url, { clock: { ...systemClock, now: () => time }, ...options });
		const step = await run.call('build_report', { topic: 'sales' });
		return { server, run, step, task: server.tasks[0], pass: (ms) => (time += ms) };
	}

	test('is started once, reports, and is finished from another process', async () => {
		const { server, run, step, task } = await started();
		expect(step).toMatchObject({ kind: 'task', pollMs: 100, progress: null });
		await task.report('halfway');
		const working = await run.carryOn(step);
		expect(working).toMatchObject({ kind: 'task', progress: { progress: 1, message: 'halfway' } });
		await run.slot.close('detach');
		await task.finish('the report');
		const other = run.inNewProcess();
		expect((await other.carryOn(working)).result.text).toBe('the report');
		await other.slot.close('end');
		expect([
			server.count('tools/call'),
			server.count('tasks/get'),
			server.count('tasks/cancel'),
		]).toEqual([1, 2, 0]);
	});

	test('is polled less often as it ages, and cancelled after a day', async () => {
		const { run, step, task, pass } = await started();
		pass(10 * MINUTE);
		expect((await run.carryOn(step)).pollMs).toBe(MINUTE);
		pass(23 * HOUR);
		expect((await run.carryOn(step)).pollMs).toBe(5 * MINUTE);
		pass(HOUR);
		await expect(run.carryOn(step)).rejects.toMatchObject({ code: 'timeout' });
		expect(await task.status()).toBe('cancelled');
	});

	test('has its result taken even when the poll comes after the limit', async () => {
		const { run, step, task, pass } = await started({ timing: { taskMs: MINUTE } });
		await task.finish('the report');
		pass(HOUR);
		expect((await run.carryOn(step)).result.text).toBe('the report');
	});

	test('asks, is answered from another process, and the wait does not count', async () => {
		const { run, step, task, pass } = await started({ timing: { taskMs: MINUTE } });
		const answer = task.ask(bookingQuestion('Monday'));
		const asking = await run.follow(step);
		expect(asking.requests).toMatchObject([{ message: 'Who is the table on Monday for?' }]);
		await run.slot.close('detach');
		pass(HOUR);
		const other = run.inNewProcess();
		const answered = await other.carryOn(asking, accept({ name: 'Ada' }));
		expect(await answer).toEqual(accept({ name: 'Ada', seats: 2 }));
		expect(other.unused).toEqual([]);
		const working = await other.carryOn(answered);
		await task.finish('the report');
		expect((await other.carryOn(working)).result.text).toBe('the report');
	});

	test('is not asked again by the first process after another has answered', async () => {
		const { run, step, task } = await started();
		const answer = task.ask(bookingQuestion('Monday'));
		const asking = await run.follow(step);
		const answered = await run.inNewProcess().carryOn(asking, accept({ name: 'Ada' }));
		await answer;
		expect((await run.carryOn(answered)).kind).toBe('task');
	});

	test('that ends without waiting for its answer is not said to have got it', async () => {
		const { run, step, task } = await started();
		task.ask(bookingQuestion('Monday')).catch(() => {});
		const asking = await run.follow(step);
		await task.finish('the report');
		const other = run.inNewProcess();
		const end = await other.follow(await other.carryOn(asking, accept({ name: 'Ada' })));
		expect(end.result.text).toBe('the report');
		expect(other.unused).toEqual([expect.stringContaining('stopped waiting')]);
	});

	test("that fails is rejected in the server's words", async () => {
		const { run, step, task } = await started();
		await task.fail('the disk is full');
		await expect(run.carryOn(step)).rejects.toMatchObject({
			code: 'rejected',
			message: expect.stringContaining('the disk is full'),
		});
	});

	test.each([
		['lost', ({ server }) => server.forgetTasks(), 'notFound'],
		['cancelled', ({ task }) => task.cancel(), 'dropped'],
	])('that was %s on the server has no known outcome', async (word, happen, code) => {
		const scene = await started();
		await happen(scene);
		await expect(scene.run.carryOn(scene.step)).rejects.toMatchObject({
			code,
			message: expect.stringContaining(word),
			details: { hadNoEffect: false },
		});
	});

	test('rides out failing polls, for a while', async () => {
		let isDown = true;
		const intercept = ({ method }, response) =>
			isDown && method === 'tasks/get' && (sendJson(response, 503, {}), true);
		const { server, run, step, task, pass } = await started({
			server: { intercept },
			timing: { retries: 5 },
		});
		let last = await run.carryOn(step);
		expect(server.count('tasks/get')).toBe(1);
		pass(HOUR);
		isDown = false;
		last = await run.carryOn(last);
		isDown = true;
		for (let polls = 0; polls < 10; polls++) {
			last = await run.carryOn(last);
			pass(MINUTE);
		}
		await expect(run.carryOn(last)).rejects.toThrow(/given up after 11 failed polls.*503/);
		expect(await task.status()).toBe('cancelled');
	});

	test('is cancelled once when the execution is stopped and ends', async () => {
		const stop = new AbortController();
		const { server, run, task } = await started({ signal: stop.signal });
		stop.abort();
		await until('the cancellation', async () => (await task.status()) === 'cancelled');
		await run.slot.close('end');
		expect(server.count('tasks/cancel')).toBe(1);
	});

	test('is cancelled by a process that has only polled it', async () => {
		const { run, step, task } = await started();
		await run.slot.close('detach');
		expect(await task.status()).toBe('working');
		const other = run.inNewProcess();
		await other.carryOn(step);
		await other.slot.close('end');
		expect(await task.status()).toBe('cancelled');
	});

	test('is waited for by a caller that takes all the steps', async () => {
		const server = await taskServer({ modern });
		const { client } = execution(server.url, { timing: { requestMs: 1_000, ceilingMs: 1_000 } });
		const reports = [];
		const result = client.callTool((await client.listTools()).tools[0], {}, (each) =>
			reports.push(each),
		);
		await until('the start', () => server.tasks.length);
		await server.tasks[0].report('halfway');
		expect(await server.tasks[0].ask(bookingQuestion('Monday'))).toEqual({ action: 'decline' });
		await setTimeout(1_200);
		await server.tasks[0].finish('the report');
		expect((await result).text).toBe('the report');
		expect(reports).toEqual([{ progress: 1, message: 'halfway' }]);
	});
});

test('a task that withdraws its question and works on is not said to have got the answer', async () => {
	const server = await taskServer();
	// Over Streamable HTTP the SDK sends its withdrawal to a stream that has ended.
	const run = execution(server.url.replace('/mcp', '/sse'));
	const step = await run.call('build_report');
	const patience = new AbortController();
	server.tasks[0].ask(bookingQuestion('Monday'), patience.signal).catch(() => {});
	const asking = await run.follow(step);
	patience.abort();
	await setTimeout(500);
	await run.carryOn(asking, accept({ name: 'Ada' }));
	expect(run.unused).toEqual([expect.stringContaining('stopped waiting')]);
});

test('a question that names nothing is not given to a call while a task may have asked it', async () => {
	const ask = ({ sdk }) => sdk.server.request(bookingQuestion('Monday'), ElicitResultSchema);
	const loose = { name: 'loose', run: async (_args, context) => (await ask(context)).action };
	const run = execution((await taskServer({ tools: [loose] })).url);
	await run.call('build_report');
	expect((await run.call('loose')).result.text).toBe('decline');
});

test('a task has not failed when its server refuses a new connection', async () => {
	let refuses = false;
	const intercept = (_request, response) =>
		refuses && (sendJson(response, 400, { error: 'Not now.' }), true);
	const run = execution((await taskServer({ modern: true, intercept })).url);
	const step = await run.call('build_report');
	refuses = true;
	expect((await run.inNewProcess().carryOn(step)).kind).toBe('task');
});

test('an event stream may be silent while a task runs', async () => {
	const server = await taskServer();
	const run = execution(server.url.replace('/mcp', '/sse'), { timing: { streamIdleMs: 500 } });
	const step = await run.call('build_report');
	await setTimeout(1_200);
	await server.tasks[0].finish('the report');
	expect((await run.carryOn(step)).result.text).toBe('the report');
	expect(server.count('initialize')).toBe(1);
});

test("a tool's fingerprint does not depend on its support for tasks", () => {
	const [plain, task] = [{}, { execution: { taskSupport: 'required' } }].map(
		(fields) => readCatalog([{ name: 'report', ...fields }], String).tools[0],
	);
	expect(task.taskSupport).toBe('required');
	expect(fingerprint(task)).toBe(fingerprint(plain));
});

describe('the reference server', () => {
	let run;
	beforeAll(async () => (run = execution(`${(await everything()).url}/mcp`)));

	test('asks for a form', async () => {
		const step = await run.call('trigger-elicitation-request');
		expect((await run.carryOn(step, accept({ name: 'Ada' }))).result.text).toContain('Name: Ada');
	});

	test('asks for a visit by an error, and then inside the request', async () => {
		const url = 'http://127.0.0.1:9/consent';
		const byError = await run.call('trigger-url-elicitation', { url, errorPath: true });
		const inRequest = await run.carryOn(byError, accept());
		expect(inRequest.requests).toMatchObject([{ mode: 'url', url }]);
		expect((await run.carryOn(inRequest, accept())).result.text).toContain('completed the URL');
	});

	test('runs a task that asks', async () => {
		const reports = new Set();
		const start = await run.call('simulate-research-query', { topic: 'python', ambiguous: true });
		const asking = await run.follow(start, ({ progress }) => reports.add(progress?.message));
		const other = run.inNewProcess();
		const end = await other.follow(
			await other.carryOn(asking, accept({ interpretation: 'snake' })),
		);
		expect(reports).toContain('Analyzing content...');
		expect(end.result.text).toContain('Research Report: python (snake)');
	});
});

(MICROMAMBA ? describe : describe.skip)('FastMCP (skipped without micromamba)', () => {
	let server;
	beforeAll(async () => (server = await fastMcp()), 600_000);

	test('asks each of several calls its own question', async () => {
		const run = execution(server.url);
		const steps = await Promise.all(
			['Monday', 'Friday'].map((day) => run.call('book_table', { day })),
		);
		const friday = await run.carryOn(steps[1], accept({ name: 'Ada' }));
		const monday = await run.carryOn(steps[0], { action: 'decline' });
		expect(friday.result.text).toBe('booked 2 seats on Friday for Ada');
		expect(monday.result.text).toBe('not booked on Monday: decline');
	});

	test('runs a task, which another process finishes', async () => {
		const run = execution(server.url);
		const step = await run.call('build_report', { topic: 'sales', seconds: 2 });
		await run.slot.close('detach');
		const reports = new Set();
		const end = await run
			.inNewProcess()
			.follow(step, ({ progress }) => reports.add(progress?.message));
		expect(end.result).toMatchObject({ isError: false, text: 'report on sales' });
		expect(reports).toContain('reading about sales');
	});

	test("gives a failed task's words", async () => {
		const run = execution(server.url);
		const end = await run.follow(await run.call('build_report', { topic: 'nothing', seconds: 0 }));
		expect(end.result).toMatchObject({
			isError: true,
			text: expect.stringContaining('nothing to report'),
		});
	});

	test('asks from within a task', async () => {
		const run = execution(server.url);
		const asking = await run.follow(await run.call('book_later', { day: 'Monday' }));
		const end = await run.follow(await run.carryOn(asking, accept({ name: 'Ada' })));
		expect(end.result.text).toBe('booked 2 seats on Monday for Ada');
	});

	test('has the questions of two tasks told apart', async () => {
		const run = execution(server.url);
		const steps = await Promise.all(
			['Monday', 'Friday'].map((day) => run.call('book_later', { day })),
		);
		const asking = await Promise.all(steps.map((step) => run.follow(step)));
		expect(asking.map(({ requests }) => requests.map(({ message }) => message))).toEqual([
			['Who is the table on Monday for?'],
			['Who is the table on Friday for?'],
		]);
	});

	test('stops a task when the execution ends', async () => {
		const run = execution(server.url);
		await run.call('build_report', { topic: 'everything', seconds: 600 });
		await until('the start', () => server.log().includes('started everything'));
		await run.slot.close('end');
		await until('the cancellation', () => server.log().includes('cancelled everything'));
	});
});
