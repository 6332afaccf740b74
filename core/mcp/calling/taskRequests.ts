import { INTERNAL_ERROR } from '@modelcontextprotocol/client';
import { Fault, toFault } from '../../fault';
import { isObject, type JsonObject, omit } from '../../json';
import { excerpt } from '../../text';
import { ANY_RESULT } from '../sdkGaps';
import type { Delivery, InputRequest } from '../callStep';
import { protocolFault } from '../protocolFault';
import type { Session } from '../session';
import type { Caller } from './caller';
import type { TaskState } from './continuation';
import { readInputRequests } from './inputRequests';
import { OpenRequest } from './openRequest';
import { ownerOfTask } from './questionOwners';

/** How long a poll waits for the question of a task that says it has one. */
const QUESTION_WAIT_MS = 5_000;
const UNKNOWN_TASK = /not found|unknown|no such|expired/i;

/** Under revision 2025-11-25 a key means something only in its own session. */
const keyIn = ({ fingerprint }: Session, key: string): string => `${fingerprint} ${key}`;

/** What a poll found, in either revision. */
export type TaskNews =
	| { kind: 'working'; task: JsonObject }
	| { kind: 'questions'; task: JsonObject; requests: InputRequest[]; askedIn: string | null }
	| { kind: 'result'; result: JsonObject }
	| { kind: 'ended'; fault: Fault };

/** A refused question about a task says nothing of how the task went, so it is never `rejected`. */
function asTaskFault(error: unknown, host: string): Fault {
	const fault = protocolFault(error, host);
	if (fault.code !== 'rejected') return fault;
	const isPassing = fault.details.rpcCode === INTERNAL_ERROR && !UNKNOWN_TASK.test(fault.message);
	if (isPassing) return new Fault('unavailable', fault.message, "Read the server's log.");
	return new Fault(
		'notFound',
		`The server's task is lost. ${fault.message}`,
		'The server may have been restarted, or the task may have expired. Check what it did.',
	);
}

function ask(
	{ endpoint, signal }: Caller,
	session: Session,
	method: string,
	params: JsonObject,
	faultOf = asTaskFault,
): Promise<JsonObject> {
	const options = { timeout: endpoint.timing.requestMs, signal };
	return session.run((client) =>
		client
			.request({ method, params }, ANY_RESULT, options)
			.catch((error: unknown) => Promise.reject(faultOf(error, session.host))),
	);
}

function lastWords({ error, statusMessage }: JsonObject): string {
	const words = isObject(error) ? error.message : statusMessage;
	return typeof words === 'string' && words ? `: ${excerpt(words)}` : '';
}

function failed(words: string): TaskNews {
	const message = `The server's task failed${words}`;
	return { kind: 'ended', fault: new Fault('rejected', message, "Read the server's log.") };
}

function cancelled(task: JsonObject): TaskNews {
	const message = `The task was cancelled on the server${lastWords(task)}`;
	return { kind: 'ended', fault: new Fault('dropped', message, 'Check how far it had come.') };
}

/** Revision 2026-07-28 puts the questions, the result and the error in the task itself. */
function newsIn(task: JsonObject, { answeredKeys }: TaskState): TaskNews {
	if (task.status === 'failed') return failed(lastWords(task));
	if (task.status === 'completed') {
		if (isObject(task.result)) return { kind: 'result', result: task.result };
		const message = "The server's task ended without a result";
		return { kind: 'ended', fault: new Fault('protocol', message, "Read the server's log.") };
	}
	const listed = task.status === 'input_required' && task.inputRequests;
	try {
		const requests = readInputRequests(isObject(listed) && omit(listed, answeredKeys));
		if (requests.length === 0) return { kind: 'working', task };
		return { kind: 'questions', task, requests, askedIn: null };
	} catch (error) {
		const { message, remedy } = toFault(error);
		throw new Fault('protocol', `${message}, so its task was cancelled`, remedy);
	}
}

/** A server sends a task's questions once the task's result is asked for. */
async function awaitQuestions(caller: Caller, session: Session, taskId: string): Promise<void> {
	const request = new OpenRequest(session, ownerOfTask(taskId), (client, options) =>
		client.request({ method: 'tasks/result', params: { taskId } }, ANY_RESULT, options),
	);
	const waitMs = Math.min(QUESTION_WAIT_MS, caller.endpoint.timing.requestMs);
	try {
		await request.next({ requestMs: waitMs, ceilingMs: waitMs, signal: caller.signal });
	} catch (error) {
		const { code, message } = toFault(error);
		if (code === 'cancelled') throw error;
		throw new Fault(
			'unavailable',
			`The task waits for input, and its question did not arrive (${message})`,
			'It may have gone to an n8n process that has ended.',
		);
	} finally {
		request.cancel();
	}
}

/** Revision 2025-11-25 has a request of its own for all but the status. */
async function fetchNews(
	caller: Caller,
	session: Session,
	{ taskId, answeredKeys }: TaskState,
	task: JsonObject,
): Promise<TaskNews> {
	if (task.status === 'completed')
		return { kind: 'result', result: await ask(caller, session, 'tasks/result', { taskId }) };
	if (task.status === 'failed')
		return ask(caller, session, 'tasks/result', { taskId }, protocolFault).then(
			(result) => ({ kind: 'result', result: { ...result, isError: true } }),
			(error: unknown) => failed(`${lastWords(task)}. ${toFault(error).message}`),
		);
	const waiting = (): InputRequest[] => session.questions.questionsOf(ownerOfTask(taskId));
	// The process that heard a question does not learn that another has answered it.
	for (const { key } of waiting())
		if (answeredKeys.includes(keyIn(session, key))) session.questions.remove(key);
	if (task.status === 'input_required' && waiting().length === 0)
		await awaitQuestions(caller, session, taskId);
	const requests = waiting();
	if (requests.length === 0) return { kind: 'working', task };
	return { kind: 'questions', task, requests, askedIn: session.fingerprint };
}

export async function pollTask(
	caller: Caller,
	session: Session,
	state: TaskState,
): Promise<TaskNews> {
	const { taskId } = state;
	session.tasks.add(taskId);
	await session.listen();
	const task = await ask(caller, session, 'tasks/get', { taskId });
	const news =
		task.status === 'cancelled'
			? cancelled(task)
			: session.isModern
				? newsIn(task, state)
				: await fetchNews(caller, session, state, task);
	if (news.kind === 'result' || news.kind === 'ended') session.tasks.forget(taskId);
	return news;
}

/** A server takes an answer that it no longer waits for without a word, so it is asked first. */
export async function withdrawnKeys(
	caller: Caller,
	session: Session,
	{ taskId, asked, askedIn }: TaskState,
): Promise<string[]> {
	const { status, inputRequests } = await ask(caller, session, 'tasks/get', { taskId });
	const keys = asked.map(({ key }) => key);
	if (askedIn === null) {
		const listed = status === 'input_required' && isObject(inputRequests) ? inputRequests : {};
		return keys.filter((key) => !Object.hasOwn(listed, key));
	}
	// Under revision 2025-11-25 some servers ask while their task says that it is working.
	const hasEnded = status !== 'working' && status !== 'input_required';
	return keys.filter((key) => hasEnded || session.questions.wasWithdrawn(key));
}

/** Returns the keys that later polls are to pass over. */
export async function answerTask(
	caller: Caller,
	session: Session,
	{ taskId, askedIn, answeredKeys }: TaskState,
	{ answers: inputResponses, onUnusedAnswer }: Delivery,
): Promise<string[]> {
	session.tasks.add(taskId);
	if (Object.keys(inputResponses).length === 0) return answeredKeys;
	if (askedIn === null) {
		await ask(caller, session, 'tasks/update', { taskId, inputResponses });
		return [...answeredKeys, ...Object.keys(inputResponses)];
	}
	if (askedIn !== session.fingerprint) {
		onUnusedAnswer?.('The session in which the server asked had ended, so it got no answer.');
		return [];
	}
	for (const [key, answer] of Object.entries(inputResponses))
		await session.run(() =>
			session.questions
				.answer(key, answer)
				.catch((error: unknown) => Promise.reject(asTaskFault(error, session.host))),
		);
	return [...answeredKeys, ...Object.keys(inputResponses).map((key) => keyIn(session, key))];
}
