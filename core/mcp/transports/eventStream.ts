import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { replyText } from '../errorText';
import { type Envelope, readEnvelopes } from './envelope';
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

function envelopesIn({ event, data }: EventSourceMessage, own?: SentRequest): Envelope[] {
	const envelopes = readEnvelopes(data);
	if (envelopes.length > 0 || event !== 'error' || !data) return envelopes;
	return [{ ...unclearReply(0, replyText(data)), id: own?.id ?? null }];
}

function rewritten(event: EventSourceMessage, reading: StreamReading): string {
	const { inbox, own, onEndpoint, onMessage } = reading;
	if (event.event === 'endpoint' && onEndpoint)
		return `event: endpoint\ndata: ${onEndpoint(event.data)}\n\n`;
	const messages = inbox.receive(envelopesIn(event, own), own);
	for (const message of messages) onMessage?.(message);
	return messages.map((message) => `data: ${JSON.stringify(message)}\n\n`).join('');
}

/** The same event stream, with each message in the form that the SDK takes. It drops any other in silence. */
export function mendedStream(response: Response, reading: StreamReading): Response {
	let pending = '';
	let hasEnded = false;
	const parser = createParser({
		onRetry: (milliseconds) => (pending += `retry: ${milliseconds}\n\n`),
		onEvent(event) {
			pending += rewritten(event, reading);
			// An event that was cut off must not become the point from which to resume.
			if (event.id && !hasEnded) pending += `id: ${event.id}\ndata: \n\n`;
		},
	});
	const feed = (text: string, output: TransformStreamDefaultController<Uint8Array>): void => {
		parser.feed(text);
		if (pending) output.enqueue(Buffer.from(pending));
		pending = '';
	};
	const mending = new TransformStream<string, Uint8Array>({
		transform: feed,
		// Some servers leave out the blank line after their last event.
		flush(output) {
			hasEnded = true;
			feed('\n\n', output);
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
