import { execFile } from 'node:child_process';
import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
	InMemoryTaskMessageQueue,
	InMemoryTaskStore as OlderTaskStore,
} from '@modelcontextprotocol/sdk/experimental/tasks/index.js';
import { ElicitResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { findProgram } from '../../scripts/n8n/process';
import { kept } from './cleanUp';
import { mcpServer, object, text, thirdParty } from './servers';

export const BOOKING = object({ name: text, seats: { type: 'integer', default: 2 } }, ['name']);
/** Nothing listens there. */
export const SIGN_IN_URL = 'http://127.0.0.1:9/sign-in';

/** The SDK's server keeps the timers of its questions, which would keep Jest from ending. */
const fileEnd = new AbortController();
setMaxListeners(Infinity, fileEnd.signal);
afterAll(() => fileEnd.abort());
const PATIENTLY = { timeout: 3_600_000, signal: fileEnd.signal };

export const elicitation = (params) => ({ method: 'elicitation/create', params });
export const bookingQuestion = (day) =>
	elicitation({ message: `Who is the table on ${day} for?`, requestedSchema: BOOKING });
export const VISIT = { mode: 'url', message: 'Sign in.', url: SIGN_IN_URL, elicitationId: 'visit' };

export const booked = (day, { action, content }) =>
	action === 'accept'
		? `booked ${content.seats} seats on ${day} for ${content.name}`
		: `not booked on ${day}: ${action}`;

/** Asks inside the open request, on that request's own stream. */
export const askInRequest = ({ sdk }, question, timeout = PATIENTLY.timeout) =>
	sdk.request.sendRequest(question, ElicitResultSchema, { ...PATIENTLY, timeout });

/**
 * A server whose `book_table({day})` asks for a form and whose `sign_in()` asks for a visit. With
 * `modern` it asks by `input_required`, and otherwise inside the request, on /mcp, /sse and /ws.
 * `answers` holds what it was told.
 */
export async function askingServer({ tools = [], ...options } = {}) {
	const answers = [];
	const asking = (questionFor, resultFor) => async (args, context) => {
		const question = questionFor(args);
		const { mcpReq } = context.sdk.request;
		const requestState = JSON.stringify(args);
		const answer = options.modern
			? mcpReq.requestState() === requestState && mcpReq.inputResponses?.question
			: await askInRequest(context, question);
		if (!answer) return { resultType: 'input_required', inputRequests: { question }, requestState };
		answers.push(answer);
		return resultFor(args, answer);
	};
	const own = [
		{
			name: 'book_table',
			description: 'Books a table.',
			inputSchema: object({ day: text }, ['day']),
			run: asking(
				({ day }) => bookingQuestion(day),
				({ day }, answer) => booked(day, answer),
			),
		},
		{
			name: 'sign_in',
			description: 'Connects an account.',
			run: asking(
				() => elicitation(VISIT),
				(_args, { action }) => `sign-in: ${action}`,
			),
		},
	];
	return Object.assign(await mcpServer({ ...options, tools: [...own, ...tools] }), { answers });
}

const resultOf = (words) => ({ content: [{ type: 'text', text: words }] });

function modernTasks(pollMs) {
	const store = new InMemoryTaskStore();
	const extension = new TasksExtension(store, { defaultPollIntervalMs: pollMs });
	async function start({ request }) {
		const reply = await extension.create(request);
		const handle = store.handle(reply.taskId);
		const controls = {
			status: async () => (await store.get(reply.taskId)).status,
			report: handle.status,
			ask: async (question) =>
				Object.values(await handle.requireInput({ [crypto.randomUUID()]: question }))[0],
			finish: (words) => handle.complete(resultOf(words)),
			fail: (message) => handle.fail({ code: -32603, message }),
			cancel: () => store.cancel(reply.taskId),
		};
		return { reply, controls };
	}
	return { start, sdkOptions: { extensions: [extension] }, forget: () => store.close() };
}

function olderTasks(pollMs) {
	const store = new OlderTaskStore();
	async function start({ request, params }) {
		if (!params.task) throw Object.assign(new Error('Call it as a task'), { code: -32601 });
		const task = await request.taskStore.createTask({ ttl: params.task.ttl, pollInterval: pollMs });
		const { taskId } = task;
		const controls = {
			status: async () => (await store.getTask(taskId)).status,
			report: (words) => store.updateTaskStatus(taskId, 'working', words),
			async ask(question, signal = PATIENTLY.signal) {
				await store.updateTaskStatus(taskId, 'input_required');
				const options = { ...PATIENTLY, signal, relatedTask: { taskId } };
				const answer = await request.sendRequest(question, ElicitResultSchema, options);
				await store.updateTaskStatus(taskId, 'working');
				return answer;
			},
			finish: (words) => store.storeTaskResult(taskId, 'completed', resultOf(words)),
			fail: (words) => store.updateTaskStatus(taskId, 'failed', words),
			cancel: () => store.updateTaskStatus(taskId, 'cancelled'),
		};
		return { reply: { task }, controls };
	}
	const sdkOptions = {
		capabilities: { tasks: { cancel: {}, requests: { tools: { call: {} } } } },
		taskStore: store,
		taskMessageQueue: new InMemoryTaskMessageQueue(),
	};
	return { start, sdkOptions, forget: () => store.cleanup() };
}

/**
 * A server whose `build_report({topic})` starts a task, in either revision. The test moves it on:
 * each entry of `tasks` has `args`, `status()`, `report(words)`, `ask(question)`, `finish(words)`,
 * `fail(words)` and `cancel()`. `count('tasks/cancel')` counts the client's cancellations, and
 * `forgetTasks()` loses all tasks.
 */
export async function taskServer({ pollMs = 100, tools = [], ...options } = {}) {
	const { start, sdkOptions, forget } = (options.modern ? modernTasks : olderTasks)(pollMs);
	const tasks = [];
	const report = {
		name: 'build_report',
		description: 'Builds a report, which takes a while.',
		inputSchema: object({ topic: text }),
		execution: { taskSupport: 'required' },
		async run(args, { sdk }) {
			const { reply, controls } = await start(sdk);
			tasks.push({ args, ...controls });
			return reply;
		},
	};
	await kept({ close: forget });
	const server = await mcpServer({ ...options, sdkOptions, tools: [report, ...tools] });
	return Object.assign(server, { tasks, forgetTasks: forget });
}

export const MICROMAMBA = findProgram('micromamba');

/** Python's FastMCP with the tools in fastMcpServer.py. It needs micromamba, and is installed on first use. */
export async function fastMcp() {
	const { stdout: python } = await promisify(execFile)(process.execPath, [
		'scripts/setup/fastMcp.mjs',
	]);
	const script = join(__dirname, 'fastMcpServer.py');
	const env = { FASTMCP_CHECK_FOR_UPDATES: 'off' };
	const server = await thirdParty((port) => [python, script, port], env);
	return { ...server, url: `${server.url}/mcp` };
}
