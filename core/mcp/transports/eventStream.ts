import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { replyText } from '../errorText';
import { type Envelope, isReply, readEnvelopes } from './envelope';
import { type Inbox, type SentRequest, unclearReply } from './inbox';

export interface StreamReading {
	inbox: Inbox;
	/** The request whose response the stream is. */
	own?: SentRequest;
	/** Gives the address to use for one that an SSE server announces. */
	onEndpoint?(address: string): string;
	onMessage?(message: JSONRPCMessage): void;
}

export function isEventStream({ headers }: Response): boolean {
	return headers.get('content-type')?.includes('text/event-stream') ?? false;
}

/** Rewrites a stream's events one by one. */
class EventMender {
	private isResumable = false;
	/** The latest event that gave the SDK nothing. */
	private leftover = '';

	constructor(private readonly reading: StreamReading) {}

	mend({ event, data }: EventSourceMessage): string {
		const { own, onEndpoint } = this.reading;
		if (event === 'endpoint' && onEndpoint) return `event: endpoint\ndata: ${onEndpoint(data)}\n\n`;
		const envelopes = readEnvelopes(data);
		if (envelopes.length === 0 && event === 'error' && data)
			return this.eventsOf([unclearReply(own?.id ?? null, replyText(data))]);
		const events = this.eventsOf(envelopes);
		if (!events && data && event !== 'ping') this.leftover = data;
		return events;
	}

	resumePoint(id: string): string {
		this.isResumable = true;
		return `id: ${id}\ndata: \n\n`;
	}

	/** If a request's stream ends without its reply, what it did hold is all that the server has to say. */
	lastWord(): string {
		const { inbox, own } = this.reading;
		if (!own || !inbox.isOpen(own) || this.isResumable || !this.leftover) return '';
		const misaddressed = readEnvelopes(this.leftover).find(isReply);
		const reply = misaddressed ?? unclearReply(null, replyText(this.leftover));
		return this.eventsOf([{ ...reply, id: own.id }]);
	}

	private eventsOf(envelopes: Envelope[]): string {
		const { inbox, own, onMessage } = this.reading;
		const messages = inbox.receive(envelopes, own);
		for (const message of messages) onMessage?.(message);
		return messages.map((message) => `data: ${JSON.stringify(message)}\n\n`).join('');
	}
}

/** The same event stream, with each message in the strict form. The SDK drops any other in silence. */
export function mendedStream(response: Response, reading: StreamReading): Response {
	const mender = new EventMender(reading);
	let pending = '';
	let hasEnded = false;
	const parser = createParser({
		onRetry: (milliseconds) => (pending += `retry: ${milliseconds}\n\n`),
		onEvent(event) {
			pending += mender.mend(event);
			// An event that was cut off must not become the point from which to resume.
			if (event.id && !hasEnded) pending += mender.resumePoint(event.id);
		},
	});
	const mending = new TransformStream<string, Uint8Array>({
		transform(text, output) {
			parser.feed(text);
			if (pending) output.enqueue(Buffer.from(pending));
			pending = '';
		},
		flush(output) {
			hasEnded = true;
			// Some servers leave out the blank line after their last event.
			parser.feed('\n\n');
			output.enqueue(Buffer.from(pending + mender.lastWord()));
		},
	});
	const body = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(mending);
	return new Response(body, withType(response, 'text/event-stream'));
}

export function withType(response: Response, type: string): ResponseInit {
	const headers = new Headers(response.headers);
	headers.set('content-type', type);
	return { status: 200, headers };
}
