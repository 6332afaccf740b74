import { Fault, toFault } from '../../fault';
import { type JsonObject, omit } from '../../json';
import { DEFAULTS } from '../../limits';
import { begunFault } from '../../net/begunFault';
import { isTransient } from '../../net/retry';
import { shorten } from '../../text';
import { type CallStep, type Delivery, type Progress, STOPPED_WAITING } from '../callStep';
import { readToolResult } from '../result';
import type { Session } from '../session';
import type { Caller } from './caller';
import type { TaskState } from './continuation';
import { inputStep } from './inputRequests';
import { answerTask, pollTask, type TaskNews, withdrawnKeys } from './taskRequests';

const USUAL_INTERVAL_MS = 1_000;
const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5 * 60_000;
/** A task is given up when at least this many polls in a row have failed, over at least this long. */
const TROUBLE = { polls: 5, milliseconds: 10 * 60_000 };
const LONGEST_STATUS = 1_000;

export function taskLimitMs({ endpoint }: Caller): number {
	return endpoint.timing.taskMs ?? DEFAULTS.taskSeconds * 1000;
}

function taskStep(caller: Caller, state: TaskState): CallStep {
	const elapsedMs = caller.clock.now() - state.startedAt;
	const wantedMs = Math.max(state.intervalMs, elapsedMs / 10);
	const pauseMs = Math.min(wantedMs, LONGEST_PAUSE_MS, taskLimitMs(caller) - elapsedMs);
	const pollMs = Math.ceil(Math.max(pauseMs, SHORTEST_PAUSE_MS));
	return { kind: 'task', pollMs, progress: state.progress, continuation: state };
}

/** A task reports words and no number, so its progress is the count of its reports. */
function progressAfter(last: Progress | null, words: string): Progress | null {
	const message = shorten(words, LONGEST_STATUS);
	return !message || message === last?.message
		? last
		: { progress: (last?.progress ?? 0) + 1, message };
}

function updated(caller: Caller, state: TaskState, task: JsonObject): TaskState {
	const interval = task.pollIntervalMs ?? task.pollInterval;
	const words = typeof task.statusMessage === 'string' ? caller.redacted(task.statusMessage) : '';
	return {
		...state,
		polledAt: caller.clock.now(),
		intervalMs: typeof interval === 'number' && interval > 0 ? interval : state.intervalMs,
		progress: progressAfter(state.progress, words),
		trouble: null,
	};
}

/** The step after a server has answered a call with a task. */
export async function taskStarted(
	caller: Caller,
	session: Session,
	task: JsonObject,
	rounds: number,
): Promise<CallStep> {
	const { taskId, status } = task;
	if (typeof taskId !== 'string')
		throw new Fault(
			'protocol',
			'The server started a task without an id',
			"Read the server's log.",
		);
	session.tasks.add(taskId);
	const now = caller.clock.now();
	const fresh: TaskState = {
		kind: 'task',
		taskId,
		asked: [],
		rounds,
		startedAt: now,
		polledAt: now,
		intervalMs: USUAL_INTERVAL_MS,
		progress: null,
		trouble: null,
		answeredKeys: [],
		askedIn: null,
	};
	const state = updated(caller, fresh, task);
	return status === 'working' ? taskStep(caller, state) : carryTaskOn(caller, state);
}

function stillWorking(caller: Caller, state: TaskState): CallStep {
	const limitMs = taskLimitMs(caller);
	if (caller.clock.now() - state.startedAt < limitMs) return taskStep(caller, state);
	throw new Fault(
		'timeout',
		`The server's task had not ended after ${limitMs / 1000} s, and was cancelled`,
		'Check the server, or raise the Longest Call option.',
	);
}

function afterFailure(caller: Caller, state: TaskState, fault: Fault): CallStep {
	// The server refused the connection, which must not pass for its word that the task failed.
	const isRefused = fault.code === 'rejected';
	if (!isTransient(fault) && fault.code !== 'timeout' && !isRefused) throw fault;
	const now = caller.clock.now();
	const { since, polls } = state.trouble ?? { since: now, polls: 0 };
	const trouble = { since, polls: polls + 1 };
	if (trouble.polls < TROUBLE.polls || now - since < TROUBLE.milliseconds)
		return stillWorking(caller, { ...state, trouble });
	const message = `The server's task was given up after ${trouble.polls} failed polls: ${fault.message}`;
	throw new Fault(isRefused ? 'unavailable' : fault.code, message, fault.remedy);
}

function stepAfter(caller: Caller, state: TaskState, news: TaskNews): CallStep {
	switch (news.kind) {
		case 'result':
			return { kind: 'result', result: readToolResult(caller.redacted(news.result)) };
		case 'ended':
			throw news.fault;
		case 'questions': {
			const asking = { ...updated(caller, state, news.task), askedIn: news.askedIn };
			return inputStep(caller, news.requests, asking);
		}
		case 'working':
			return stillWorking(caller, updated(caller, state, news.task));
	}
}

async function deliver(caller: Caller, state: TaskState, delivery: Delivery): Promise<CallStep> {
	const startedAt = state.startedAt + (caller.clock.now() - state.polledAt);
	const resumed = { ...state, startedAt, asked: [], askedIn: null };
	try {
		const withdrawn = await caller.withSession(
			(session) => withdrawnKeys(caller, session, state),
			'always',
		);
		if (withdrawn.length > 0) delivery.onUnusedAnswer?.(STOPPED_WAITING);
		const wanted = { ...delivery, answers: omit(delivery.answers, withdrawn) };
		const answeredKeys = await caller.withSession(
			(session) => answerTask(caller, session, state, wanted),
			'always',
		);
		return taskStep(caller, { ...resumed, answeredKeys });
	} catch (error) {
		// The next poll finds the question still open, and it is asked again.
		return afterFailure(caller, resumed, toFault(error));
	}
}

function poll(caller: Caller, state: TaskState): Promise<CallStep> {
	return caller
		.withSession((session) => pollTask(caller, session, state), 'never')
		.then(
			(news) => stepAfter(caller, state, news),
			(error: unknown) => afterFailure(caller, state, toFault(error)),
		);
}

/** Gives a task its answers, or polls it once. A task that is given up is cancelled. */
export async function carryTaskOn(
	caller: Caller,
	state: TaskState,
	delivery?: Delivery,
): Promise<CallStep> {
	try {
		const isAnswered = delivery && state.asked.length > 0;
		return await (isAnswered ? deliver(caller, state, delivery) : poll(caller, state));
	} catch (error) {
		await caller.slot.cancelTask(state.taskId);
		throw begunFault(error);
	}
}
