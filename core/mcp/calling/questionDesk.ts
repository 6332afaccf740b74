import {
	INVALID_PARAMS,
	type JSONRPCRequest,
	METHOD_NOT_FOUND,
	type Transport,
} from '@modelcontextprotocol/client';
import { toFault } from '../../fault';
import { LIMITS } from '../../limits';
import type { InputAnswer, InputRequest } from '../callStep';
import { declinedNotice, readInputRequest } from './inputRequests';
import type { QuestionOwners } from './questionOwners';

const MOST_WAITING = 1_000;
const MOST_REFUSALS = 5;
const OUTSIDE_CALL = 'it did not come from a call of a tool';

type Declined = { action: 'decline' };

/**
 * Takes the questions that a server before revision 2026-07-28 sends as requests of its own, and
 * keeps each for the call that it belongs to. A question's key is its request id, as JSON.
 */
export class QuestionDesk {
	private readonly waiting = new Map<string, { owner: string; request: InputRequest }>();
	private readonly listeners = new Map<string, () => void>();
	private readonly refusals = new Set<string>();
	private readonly withdrawn = new Set<string>();
	private lastAnsweredAt = 0;

	constructor(
		private readonly transport: Transport,
		private readonly owners: QuestionOwners,
	) {}

	attach(): void {
		const receive = this.transport.onmessage;
		this.owners.attach();
		this.transport.onmessage = (message, extra) => {
			if ('method' in message && 'id' in message && message.method !== 'ping')
				return this.take(message);
			if ('method' in message && message.method === 'notifications/cancelled')
				this.withdraw(JSON.stringify(message.params?.requestId));
			this.owners.note(message);
			receive?.(message, extra);
		};
	}

	/** The last moment at which the server had reason to be silent. */
	get lastWaitedAt(): number {
		return this.waiting.size > 0 ? Date.now() : this.lastAnsweredAt;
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

	wasWithdrawn(key: string): boolean {
		return this.withdrawn.has(key);
	}

	forget(owner: string): void {
		for (const { key } of this.questionsOf(owner)) this.remove(key);
	}

	remove(key: string): void {
		if (this.waiting.delete(key)) this.lastAnsweredAt = Date.now();
	}

	declinedOutsideCall(message: string): Declined {
		return this.declined(message, OUTSIDE_CALL);
	}

	takeRefusals(): string[] {
		const refusals = [...this.refusals];
		this.refusals.clear();
		return refusals;
	}

	private withdraw(key: string): void {
		if (this.withdrawn.size < MOST_WAITING) this.withdrawn.add(key);
		this.remove(key);
	}

	private noteRefusal(refusal: string): void {
		if (this.refusals.size < MOST_REFUSALS) this.refusals.add(refusal);
	}

	private declined(message: string, reason: string): Declined {
		this.noteRefusal(declinedNotice(message, reason));
		return { action: 'decline' };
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
			this.withdrawn.delete(key);
			this.waiting.set(key, { owner: place.owner, request });
			this.listeners.get(place.owner)?.();
		} catch (thrown) {
			const code = method === 'elicitation/create' ? INVALID_PARAMS : METHOD_NOT_FOUND;
			const error = { code, message: toFault(thrown).message };
			this.noteRefusal(`${error.message}.`);
			reply(this.transport.send({ jsonrpc: '2.0', id, error }));
		}
	}

	private placeOf(message: JSONRPCRequest): { owner: string } | { reason: string } {
		const owner = this.owners.ownerOf(message, (each) => this.listeners.has(each));
		if (owner === undefined)
			return { reason: 'the server did not say which call it belongs to, and that was not clear' };
		if (owner === null) return { reason: OUTSIDE_CALL };
		const isFlood =
			this.waiting.size >= MOST_WAITING || this.questionsOf(owner).length >= LIMITS.inputRequests;
		return isFlood ? { reason: 'too many others were waiting' } : { owner };
	}
}
