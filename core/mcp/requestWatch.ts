import { INTERNAL_ERROR, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/client';
import { Fault } from '../fault';
import type { RequestId } from './transports/envelope';

/**
 * Follows a transport's open requests. Without it, a request whose stream has ended waits out
 * its timeout, and the stream of one that timed out stays open.
 */
export class RequestWatch {
	private readonly open = new Map<RequestId, { method: string; stream: AbortController }>();
	private transport?: Transport;

	attach(transport: Transport, host: string): void {
		this.transport = transport;
		const send = transport.send.bind(transport);
		const receive = transport.onmessage;
		transport.onmessage = (message, extra) => receive?.(this.received(message), extra);
		transport.send = async (message, options) => {
			if (!('method' in message)) return send(message, options);
			if (!('id' in message)) {
				const cancelled = message.params?.requestId as RequestId;
				return send(message, options).finally(() => this.abandon(cancelled));
			}
			const { id, method } = message;
			const stream = new AbortController();
			this.open.set(id, { method, stream });
			options?.requestSignal?.addEventListener('abort', () => this.abandon(id));
			const onRequestStreamEnd = (): void => {
				if (!this.open.has(id)) return;
				const what = `The stream from ${host} ended without a valid response`;
				this.fail(id, new Fault('dropped', what, 'Check the server and any proxy in front of it.'));
			};
			try {
				await send(message, { ...options, requestSignal: stream.signal, onRequestStreamEnd });
			} catch (error) {
				this.open.delete(id);
				throw error;
			}
		};
	}

	/** The fault reaches the caller as the `data` of a protocol error. */
	fail(id: RequestId, fault: Fault): void {
		if (!this.abandon(id)) return;
		const error = { code: INTERNAL_ERROR, message: fault.message, data: fault };
		this.transport?.onmessage?.({ jsonrpc: '2.0', id, error });
	}

	failAll(fault: Fault): void {
		for (const id of [...this.open.keys()]) this.fail(id, fault);
	}

	private abandon(id: RequestId): boolean {
		const request = this.open.get(id);
		this.open.delete(id);
		request?.stream.abort();
		return request !== undefined;
	}

	private received(message: JSONRPCMessage): JSONRPCMessage {
		if (!('method' in message) && message.id !== undefined) this.open.delete(message.id);
		return message;
	}
}
