import { AsyncLocalStorage } from 'node:async_hooks';
import {
	INVALID_PARAMS,
	type JSONRPCMessage,
	type JSONRPCRequest,
	METHOD_NOT_FOUND,
	RELATED_TASK_META_KEY,
	type Transport,
} from '@modelcontextprotocol/client';
import { Fault, findFault, toFault } from '../../fault';
import { isObject } from '../../json';
import { LIMITS } from '../../limits';
import type { InputAnswer, InputRequest } from '../callStep';
import { declinedNotice, readInputRequest } from './inputRequests';

/** The requests during which a server may ask something. */
const MAY_ASK = ['tools/call', 'prompts/get', 'resources/read'];
const MOST_WAITING = 1_000;
const MOST_NOTICES = 5;
const OUTSIDE_CALL = 'it did not come from a call of a tool';

type Declined = { action: 'decline' };

/** Names the call or task that a question belongs to. Other requests have nobody to ask. */
export type Owner = string | null;

export const ownerOfTask = (taskId: string): string => `task ${taskId}`;

/**
 * Takes the questions that a server before revision 2026-07-28 sends as requests of its own, and
 * keeps each for the call that it belongs to. A question's key is its request id, as JSON.
 */
export class QuestionDesk {
	/** Another process has left a request unanswered in the same session. */
	hasUnansweredElsewhere = false;
	/** The SDK reads a request's stream in the async context that sent the request. */
	private readonly context = new AsyncLocalStorage<Owner>();
	/** A request that was given up stays here, since the server may still be at work on it. */
	private readonly unanswered = new Map<string | number, Owner>();
	private readonly waiting = new Map<string, { owner: string; request: InputRequest }>();
	private readonly listeners = new Map<string, () => void>();
	private readonly notices = new Set<string>();
	private lastAnsweredAt = 0;

	constructor(private readonly transport: Transport) {}

	attach(): void {
		const { transport } = this;
		const send = transport.send.bind(transport);
		const receive = transport.onmessage;
		transport.onmessage = (message, extra) => {
			if ('method' in message && 'id' in message && message.method !== 'ping')
				return this.take(message);
			this.note(message);
			receive?.(message, extra);
		};
		transport.send = async (message, options) => {
			if (!('method' in message && 'id' in message && MAY_ASK.includes(message.method)))
				return send(message, options);
			this.unanswered.set(message.id, this.context.getStore() ?? null);
			try {
				await send(message, options);
			} catch (error) {
				if (findFault(error)?.details.hadNoEffect) this.unanswered.delete(message.id);
				throw error;
			}
		};
	}

	get hasUnanswered(): boolean {
		return this.unanswered.size > 0;
	}

	/** The last moment at which the server had reason to be silent. */
	get lastWaitedAt(): number {
		return this.waiting.size > 0 ? Date.now() : this.lastAnsweredAt;
	}

	sendFor<Result>(owner: Owner, send: () => Result): Result {
		return this.context.run(owner, send);
	}

	/** Returns the function that ends it. */
	listen(owner: string, onQuestion: () => void): () => void {
		this.listeners.set(owner, onQuestion);
		return () => this.listeners.delete(owner);
	}

	questionsOf(owner: string): InputRequest[] {
		const own = this.waiting.values().filter((question) => question.owner === owner);
		return own.map(({ request }) => request).toArray();
	}

	async answer(key: string, answer: InputAnswer): Promise<void> {
		const question = this.waiting.get(key);
		this.remove(key);
		try {
			await this.transport.send({ jsonrpc: '2.0', id: JSON.parse(key), result: answer });
		} catch (error) {
			if (question) this.waiting.set(key, question);
			throw error;
		}
	}

	forget(owner: string): void {
		for (const { key } of this.questionsOf(owner)) this.remove(key);
	}

	notify(notice: string): void {
		if (this.notices.size < MOST_NOTICES) this.notices.add(notice);
	}

	declinedOutsideCall(message: string): Declined {
		return this.declined(message, OUTSIDE_CALL);
	}

	takeNotices(): string[] {
		const notices = [...this.notices];
		this.notices.clear();
		return notices;
	}

	private declined(message: string, reason: string): Declined {
		this.notify(declinedNotice(message, reason));
		return { action: 'decline' };
	}

	private remove(key: string): void {
		if (this.waiting.delete(key)) this.lastAnsweredAt = Date.now();
	}

	private note(message: JSONRPCMessage): void {
		if ('method' in message) {
			const isWithdrawal = message.method === 'notifications/cancelled';
			if (isWithdrawal) this.remove(JSON.stringify(message.params?.requestId));
			return;
		}
		const isOurOwnFault = 'error' in message && message.error.data instanceof Fault;
		if (message.id !== undefined && !isOurOwnFault) this.unanswered.delete(message.id);
	}

	private take(message: JSONRPCRequest): void {
		const { id, method } = message;
		const key = JSON.stringify(id);
		// A reply that is lost leaves the call to its timeout.
		const reply = (sending: Promise<void>): void => void sending.catch(() => {});
		try {
			const request = readInputRequest(key, message);
			const place = this.placeOf(message);
			if ('reason' in place)
				return reply(this.answer(key, this.declined(request.message, place.reason)));
			this.waiting.set(key, { owner: place.owner, request });
			this.listeners.get(place.owner)?.();
		} catch (thrown) {
			const code = method === 'elicitation/create' ? INVALID_PARAMS : METHOD_NOT_FOUND;
			const error = { code, message: toFault(thrown).message };
			this.notify(`${error.message}.`);
			reply(this.transport.send({ jsonrpc: '2.0', id, error }));
		}
	}

	private placeOf(message: JSONRPCRequest): { owner: string } | { reason: string } {
		const owner = this.ownerOf(message);
		if (owner === undefined)
			return { reason: 'the server did not say which call it belongs to, and that was not clear' };
		if (owner === null) return { reason: OUTSIDE_CALL };
		const isFlood =
			this.waiting.size >= MOST_WAITING || this.questionsOf(owner).length >= LIMITS.inputRequests;
		return isFlood ? { reason: 'too many others were waiting' } : { owner };
	}

	private ownerOf({ params }: JSONRPCRequest): Owner | undefined {
		const task: unknown = params?._meta?.[RELATED_TASK_META_KEY];
		if (isObject(task) && typeof task.taskId === 'string') return ownerOfTask(task.taskId);
		const ofStream = this.transport.hasPerRequestStream ? this.context.getStore() : undefined;
		return ofStream === undefined ? this.onlyPossibleOwner() : ofStream;
	}

	private onlyPossibleOwner(): Owner | undefined {
		if (this.unanswered.size !== 1 || this.hasUnansweredElsewhere) return undefined;
		const [owner] = this.unanswered.values();
		// While a call is parked, another process may be using the session.
		return owner === null || this.listeners.has(owner) ? owner : undefined;
	}
}
