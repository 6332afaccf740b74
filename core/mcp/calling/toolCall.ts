import {
	type Client,
	type RequestOptions,
	type Tool as SdkTool,
	UrlElicitationRequiredError,
} from '@modelcontextprotocol/client';
import { Fault } from '../../fault';
import { isObject, type JsonObject } from '../../json';
import { LIMITS } from '../../limits';
import { begunFault } from '../../net/begunFault';
import { backoff } from '../../net/retry';
import { randomId } from '../../randomId';
import { assertStoredShape } from '../../storedShape';
import {
	type CallStep,
	type Delivery,
	type OnProgress,
	type Resumption,
	STOPPED_WAITING,
} from '../callStep';
import type { Tool } from '../catalog';
import { protocolFault } from '../protocolFault';
import { readToolResult } from '../result';
import type { Session } from '../session';
import type { Caller } from './caller';
import { type CallState, continuation } from './continuation';
import { inputStep, nextRound, readInputRequests, responsesTo } from './inputRequests';
import { OpenRequest, type RequestEvent } from './openRequest';
import { carryTaskOn, taskLimitMs, taskStarted } from './task';

const FIRST_RESEND_PAUSE_MS = 100;
const LONGEST_RESEND_PAUSE_MS = 2_000;

/** Marks the reply that stands for the error by which revision 2025-11-25 asks for visits to pages. */
const VISITS = Symbol('visits');

function requestElsewhereFault(): Fault {
	return new Fault(
		'dropped',
		'The server asked its question inside an open request, and that request was lost: n8n was restarted, or another worker resumed the execution',
		'The answer was not delivered. Check what the server did. Only a server on MCP revision 2026-07-28 can be answered from another process.',
	);
}

/** One call of a tool, taken one step further. */
export class ToolCall {
	constructor(
		private readonly caller: Caller,
		private readonly tool: Tool,
		private readonly args: JsonObject,
		private readonly onProgress?: OnProgress,
	) {}

	start(): Promise<CallStep> {
		return this.send({}, 0);
	}

	carryOn(from: Resumption): Promise<CallStep> {
		return this.resume(from).catch((error: unknown) => Promise.reject(begunFault(error)));
	}

	private async resume({
		continuation: state,
		answers,
		onUnusedAnswer,
	}: Resumption): Promise<CallStep> {
		assertStoredShape(continuation, state);
		const responses = responsesTo(state.asked, answers);
		switch (state.kind) {
			case 'resend':
				return this.resend(state, { inputResponses: responses });
			case 'visit':
				if (Object.values(responses).every(({ action }) => action === 'accept'))
					return this.send({}, state.rounds);
				throw new Fault(
					'rejected',
					'The server will not run the tool before somebody has visited its page, and nobody did',
					'Visit the page when the server asks, and confirm it.',
				);
			case 'open':
				return this.answerOpenRequest(state, { answers: responses, onUnusedAnswer });
			case 'task':
				return carryTaskOn(this.caller, state, { answers: responses, onUnusedAnswer });
		}
	}

	private resend(state: CallState & { kind: 'resend' }, extra: JsonObject): Promise<CallStep> {
		const { requestState, rounds } = state;
		return this.send({ ...extra, ...(requestState !== null && { requestState }) }, rounds);
	}

	private async send(extra: JsonObject, rounds: number): Promise<CallStep> {
		const { request, event } = await this.caller.withSession(async (session) => {
			await session.listen();
			const request = new OpenRequest(session, randomId(), (client, options) =>
				this.request(client, options, { ...extra, ...this.taskParams(session) }),
			);
			return { request, event: await this.nextEvent(request) };
		}, 'ifNoEffect');
		return this.stepAfter(request, event, rounds);
	}

	/** Under revision 2026-07-28 the server alone decides what becomes a task. */
	private taskParams({ handshake }: Session): JsonObject {
		const isTask = this.tool.taskSupport && handshake.takesTaskCalls;
		return isTask ? { task: { ttl: Math.ceil(taskLimitMs(this.caller)) } } : {};
	}

	private async request(
		client: Client,
		options: RequestOptions,
		extra: JsonObject,
	): Promise<JsonObject> {
		try {
			return await client.callTool(
				{ name: this.tool.name, arguments: this.args, ...extra },
				// It has no output schema, whose check would throw after the tool had run.
				{ ...options, toolDefinition: this.tool as SdkTool },
			);
		} catch (error) {
			const visits: unknown = error instanceof UrlElicitationRequiredError && error.elicitations;
			if (!Array.isArray(visits) || visits.length === 0) throw error;
			const requests = visits.map((params: unknown) => ({ method: 'elicitation/create', params }));
			return { [VISITS]: { ...requests } };
		}
	}

	private async nextEvent(request: OpenRequest): Promise<RequestEvent> {
		const { endpoint, signal, redacted } = this.caller;
		const onProgress: OnProgress = (progress) => this.onProgress?.(redacted(progress));
		try {
			return await request.next({ ...endpoint.timing, signal, onProgress });
		} catch (error) {
			request.session.questions.forget(request.owner);
			throw error;
		}
	}

	private async stepAfter(
		request: OpenRequest,
		event: RequestEvent,
		rounds: number,
	): Promise<CallStep> {
		const { session, owner } = request;
		if (event.kind === 'reply') {
			session.questions.forget(owner);
			return this.stepAfterReply(session, event.reply, rounds);
		}
		try {
			const state: CallState = { kind: 'open', request: owner, asked: [], rounds };
			const step = inputStep(this.caller, event.requests, state);
			this.caller.slot.openRequests.set(owner, request);
			return step;
		} catch (error) {
			request.cancel(error);
			session.questions.forget(owner);
			throw error;
		}
	}

	private async stepAfterReply(
		session: Session,
		reply: JsonObject,
		rounds: number,
	): Promise<CallStep> {
		const { caller } = this;
		if (VISITS in reply)
			return inputStep(caller, readInputRequests(reply[VISITS]), {
				kind: 'visit',
				asked: [],
				rounds,
			});
		if (reply.resultType === 'input_required') return this.stepAfterAsking(reply, rounds);
		const wasAskedForTask = 'task' in this.taskParams(session);
		const task = reply.resultType === 'task' ? reply : wasAskedForTask && reply.task;
		if (isObject(task)) return taskStarted(caller, session, task, rounds);
		return { kind: 'result', result: readToolResult(caller.redacted(reply)) };
	}

	private async stepAfterAsking(reply: JsonObject, rounds: number): Promise<CallStep> {
		const { clock, signal } = this.caller;
		const requestState = typeof reply.requestState === 'string' ? reply.requestState : null;
		if (requestState !== null && requestState.length > LIMITS.requestStateBytes)
			throw new Fault(
				'rejected',
				'The server asked for input, with a state that is too large to keep',
				"Take it up with the server's maker.",
			);
		const state: CallState = { kind: 'resend', requestState, asked: [], rounds };
		const requests = readInputRequests(reply.inputRequests);
		if (requests.length > 0) return inputStep(this.caller, requests, state);
		// The server only wants its state back. With none, the same call would just be repeated.
		if (requestState === null)
			throw new Fault(
				'rejected',
				'The server asked for input, and did not say what it wants',
				"Take it up with the server's maker.",
			);
		const next = { ...state, rounds: nextRound(state) };
		await clock.sleep(backoff(FIRST_RESEND_PAUSE_MS, rounds, LONGEST_RESEND_PAUSE_MS), signal);
		return this.resend(next, {}).catch((error: unknown) => Promise.reject(begunFault(error)));
	}

	private async answerOpenRequest(
		state: CallState & { kind: 'open' },
		delivery: Delivery,
	): Promise<CallStep> {
		const { slot, endpoint } = this.caller;
		const request = slot.openRequests.get(state.request);
		if (!request) throw requestElsewhereFault();
		slot.openRequests.delete(state.request);
		request.session.endpoint = endpoint;
		const answering = this.deliver(request, delivery);
		const next = this.nextEvent(request);
		// The next question may come before the receipt of an answer does.
		const event = await Promise.race([next, answering.then(() => next)]).catch((error: unknown) => {
			request.cancel(error);
			throw error;
		});
		return this.stepAfter(request, event, state.rounds);
	}

	private async deliver(
		request: OpenRequest,
		{ answers, onUnusedAnswer }: Delivery,
	): Promise<void> {
		const { questions, host } = request.session;
		const waiting = request.hasEnded ? [] : questions.questionsOf(request.owner);
		const wanted = waiting.filter(({ key }) => Object.hasOwn(answers, key));
		if (wanted.length < Object.keys(answers).length) onUnusedAnswer?.(STOPPED_WAITING);
		try {
			await Promise.all(wanted.map(({ key }) => questions.answer(key, answers[key])));
		} catch (error) {
			const { code, message, remedy } = protocolFault(error, host);
			throw new Fault(
				code === 'rejected' ? 'protocol' : code,
				`The answer could not be delivered: ${message}`,
				remedy,
			);
		}
	}
}
