import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../json';
import { UNCLEAR_REPLY } from '../protocolFault';
import { acceptableHandshake, type UncheckedResults } from '../sdkGaps';
import type { Envelope, Reply, RequestId } from './envelope';

export interface SentRequest {
	id: RequestId;
	method: string;
	params: JsonObject;
}

/** An error that names no request may be about a notification, so the real reply gets this long. */
const GRACE_MS = 2_000;

export function isHandshake({ method }: SentRequest): boolean {
	return method === 'initialize' || method === 'server/discover';
}

/** Fails a request with the server's words, and leaves open whether it ran. */
export function unclearReply(id: RequestId, words: string): Reply {
	return { kind: 'error', id, error: { code: UNCLEAR_REPLY, message: words } };
}

/** Pairs what a server sends with what it was asked, and puts it in the strict form that the SDK takes. */
export class Inbox {
	private readonly open = new Map<string, SentRequest>();

	constructor(
		private readonly results: UncheckedResults,
		private readonly deliver: (message: JSONRPCMessage) => void,
	) {}

	/** To be told of each message that goes out. It gives back those that await a reply. */
	sent(message: JSONRPCMessage): SentRequest | undefined {
		if (!('method' in message)) return undefined;
		const params = isObject(message.params) ? message.params : {};
		if (!('id' in message)) {
			if (message.method === 'notifications/cancelled') this.open.delete(String(params.requestId));
			return undefined;
		}
		const request = { id: message.id, method: message.method, params };
		this.open.set(String(request.id), request);
		return request;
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
			if (envelope.kind === 'error') this.attribute(envelope.error.message);
			return [];
		});
	}

	private answer(to: RequestId, reply: Reply): JSONRPCMessage[] {
		const request = this.open.get(String(to));
		if (!request) return [];
		this.forget(request);
		const { id, method, params } = request;
		if (reply.kind === 'error') return [{ jsonrpc: '2.0', id, error: reply.error }];
		const result =
			method === 'initialize'
				? acceptableHandshake(reply.result, params)
				: this.results.hold(method, params, reply.result);
		return [{ jsonrpc: '2.0', id, result }];
	}

	/** Gives an error that names no request to the one request that it leaves unanswered. */
	private attribute(words: string): void {
		const suspects = [...this.open.values()];
		const settle = (): void => {
			const [left, ...others] = suspects.filter(({ id }) => this.open.has(String(id)));
			if (!left || others.length > 0) return;
			this.receive([unclearReply(left.id, words)]).forEach(this.deliver);
		};
		setTimeout(settle, GRACE_MS).unref();
	}
}
