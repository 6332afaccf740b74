import { pipeline, type Readable } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { Fault } from '../fault';
import { LIMITS, MEGABYTE } from '../limits';
import type { IncomingResponse } from './network';
import { networkFault } from './networkFault';

export interface BodyWatch {
	/** How long the body may stay silent. */
	idleMs?: number;
	/** Silence up to this moment does not count. */
	lastExcusedAt?(): number;
	/** The stream carries many responses, so the cap applies to each of its events. */
	capEachEvent?: boolean;
	/** Told of a fault in an event stream, which an SDK may otherwise swallow. */
	onStreamFault?(fault: Fault): void;
}

const BODILESS = [204, 205, 304];

function tooLarge(url: URL): Fault {
	const message = `A response from ${url.host} is over the limit of ${LIMITS.responseBytes / MEGABYTE} MB`;
	return new Fault('limit', message, 'Ask for less data at a time.');
}

const endsAnEvent = (chunk: Buffer): boolean => chunk.includes('\n\n') || chunk.includes('\n\r\n');

/** undici has such a timeout, but it cannot be paused. */
function endWhenSilent(url: URL, body: Readable, { idleMs, lastExcusedAt }: BodyWatch): void {
	if (!idleMs) return;
	let lastHeardAt = Date.now();
	const check = (): void => {
		const leftMs = Math.max(lastHeardAt, lastExcusedAt?.() ?? 0) + idleMs - Date.now();
		if (leftMs > 0) {
			timer = setTimeout(check, leftMs).unref();
			return;
		}
		const remedy = 'Check the server, or raise the Stream Idle Timeout option.';
		body.destroy(new Fault('timeout', `The stream from ${url.host} went silent`, remedy));
	};
	let timer = setTimeout(check, idleMs).unref();
	body.on('data', () => (lastHeardAt = Date.now())).on('close', () => clearTimeout(timer));
}

function watchBody(
	url: URL,
	body: Readable,
	capEachEvent: boolean,
	sink: { chunk(chunk: Buffer): void; end(): void; fail(fault: Fault): void },
): void {
	let bytes = 0;
	body.on('data', (chunk: Buffer) => {
		bytes = capEachEvent && endsAnEvent(chunk) ? 0 : bytes + chunk.length;
		if (bytes > LIMITS.responseBytes) body.destroy(tooLarge(url));
		else if (!body.destroyed) sink.chunk(chunk);
	});
	body.on('end', sink.end).on('error', (error) => sink.fail(networkFault(error, url)));
}

function streamBody(url: URL, body: Readable, watch: BodyWatch): ReadableStream<Uint8Array> {
	let cancelled = false;
	return new ReadableStream({
		start: (controller) =>
			watchBody(url, body, watch.capEachEvent ?? false, {
				chunk: (chunk) => controller.enqueue(chunk),
				end: () => cancelled || controller.close(),
				fail(fault) {
					if (cancelled) return;
					watch.onStreamFault?.(fault);
					controller.error(fault);
				},
			}),
		cancel() {
			cancelled = true;
			body.destroy();
		},
	});
}

function wholeBody(url: URL, body: Readable): Promise<Buffer<ArrayBuffer>> {
	const chunks: Buffer[] = [];
	return new Promise((resolve, reject) =>
		watchBody(url, body, false, {
			chunk: (chunk) => chunks.push(chunk),
			end: () => resolve(Buffer.concat(chunks)),
			fail: reject,
		}),
	);
}

/** Some servers compress without being asked. The size limit is on what comes out. */
function decompressed({ headers, body }: IncomingResponse): Readable {
	const encoding = String(headers['content-encoding']).toLowerCase();
	if (!['gzip', 'deflate', 'br'].includes(encoding)) return body;
	// With these, an empty body is no error.
	const decoder =
		encoding === 'br'
			? createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })
			: createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
	return pipeline(body, decoder, () => {});
}

/** A web response whose body is cut off, as it arrives, at the size limit. */
export async function cappedResponse(
	url: URL,
	response: IncomingResponse,
	watch: BodyWatch,
): Promise<Response> {
	const { statusCode: status, headers: rawHeaders } = response;
	const body = decompressed(response);
	const headers = Object.entries(rawHeaders).map(([name, value]): [string, string] => [
		name,
		String(value),
	]);
	const isStream = String(rawHeaders['content-type']).includes('text/event-stream');
	endWhenSilent(url, body, watch);
	const content = isStream ? streamBody(url, body, watch) : await wholeBody(url, body);
	return new Response(BODILESS.includes(status) ? null : content, { status, headers });
}
