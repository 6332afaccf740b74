import {
	INVALID_REQUEST,
	type JSONRPCMessage,
	METHOD_NOT_FOUND,
} from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../json';
import { UNCLEAR_REPLY } from '../protocolFault';
import { acceptableHandshake, type UncheckedResults } from '../sdkGaps';
import type { Envelope, Reply, RequestId, RpcError } from './envelope';

export interface SentRequest {
	id: RequestId;
	method: string;
	params: JsonObject;
}

/** An error that named no request, and the requests that were open when it came. */
interface Stray {
	words: string;
	suspects: SentRequest[];
}

/** An error that names no request may be about a notification, so the real reply gets this long. */
const GRACE_MS = 2_000;

export function isHandshake({ method }: SentRequest): boolean {
	return method === 'initialize' || method === 'server/discover';
}

/** Fails a request with the server's words, and leaves open whether it ran. */
export function unclearReply(id: RequestId | null, words: string): Reply {
	return { kind: 'error', id, error: { code: UNCLEAR_REPLY, message: words } };
}

/** Pairs what a server sends with what it was asked, and puts it in the strict form that the SDK takes. */
export class Inbox {
	private readonly open = new Map<string, SentRequest>();
	private readonly strays = new Set<Stray>();
	private straysInGrace = 0;
	private notifiedAt = -Infinity;

	constructor(
		private readonly results: UncheckedResults,
		private readonly deliver: (message: JSONRPCMessage) => void,
	) {}

	/** To be told of each message that goes out. It gives back those that await a reply. */
	sent(message: JSONRPCMessage): SentRequest | undefined {
		if (!('method' in message)) return undefined;
		const params = isObject(message.params) ? message.params : {};
		if (!('id' in message)) {
			this.notifiedAt = Date.now();
			if (message.method === 'notifications/cancelled') this.open.delete(String(params.requestId));
			return undefined;
		}
		const request = { id: message.id, method: message.method, params };
		this.open.set(String(request.id), request);
		return request;
	}

	isOpen({ id }: SentRequest): boolean {
		return this.open.has(String(id));
	}

	/** For a request that was refused, and gets no reply. */
	forget({ id }: SentRequest): void {
		this.open.delete(String(id));
	}

	/** `own` is the request on whose response the messages came, if they did not share a channel. */
	receive(envelopes: Envelope[], own?: SentRequest): JSONRPCMessage[] {
		return envelopes.flatMap((envelope): JSONRPCMessage[] => {
			if (envelope.kind === 'method') {
				const { id, method, params } = envelope;
				return [{ jsonrpc: '2.0', method, params, ...(id !== null && { id }) }];
			}
			const id = envelope.id ?? own?.id;
			if (id !== undefined) return this.answer(id, envelope);
			if (envelope.kind === 'error') this.noteStray(envelope.error);
			return [];
		});
	}

	private answer(to: RequestId, reply: Reply): JSONRPCMessage[] {
		const request = this.open.get(String(to));
		if (!request) return [];
		this.forget(request);
		if (this.strays.size > 0) setImmediate(() => this.attributeStrays());
		const { id, method, params } = request;
		if (reply.kind === 'error') return [{ jsonrpc: '2.0', id, error: reply.error }];
		const result =
			method === 'initialize'
				? acceptableHandshake(reply.result, params)
				: this.results.hold(method, reply.result);
		return [{ jsonrpc: '2.0', id, result }];
	}

	private noteStray({ code, message }: RpcError): void {
		// Some servers take every notification for a request that they do not know.
		const isUnknown = code === METHOD_NOT_FOUND || code === INVALID_REQUEST;
		if (this.open.size === 0 || (isUnknown && Date.now() - this.notifiedAt < GRACE_MS)) return;
		if (this.straysInGrace >= this.open.size) return;
		this.straysInGrace++;
		const stray = { words: message, suspects: [...this.open.values()] };
		setTimeout(() => {
			this.straysInGrace--;
			this.strays.add(stray);
			this.attributeStrays();
		}, GRACE_MS).unref();
	}

	/** Once there is an error for each request that is left unanswered, those requests get the errors. */
	private attributeStrays(): void {
		const unanswered = new Set<SentRequest>();
		for (const stray of this.strays) {
			const left = stray.suspects.filter((request) => this.isOpen(request));
			if (left.length === 0) this.strays.delete(stray);
			for (const request of left) unanswered.add(request);
		}
		if (unanswered.size > this.strays.size) return;
		const words = [...new Set([...this.strays].map((stray) => stray.words))].join(' / ');
		this.strays.clear();
		this.receive([...unanswered].map(({ id }) => unclearReply(id, words))).forEach(this.deliver);
	}
}
