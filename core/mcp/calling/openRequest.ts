import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import { LONGEST_TIMER_MS } from '../../clock';
import { withDeadline } from '../../deadline';
import { cancelledFault, type Fault } from '../../fault';
import type { JsonObject } from '../../json';
import type { InputRequest, OnProgress, Progress } from '../callStep';
import { timeoutFault } from '../protocolFault';
import type { Session } from '../session';

export type RequestEvent =
	{ kind: 'reply'; reply: JsonObject } | { kind: 'questions'; requests: InputRequest[] };

export interface Patience {
	/** Progress restarts this one. */
	requestMs: number;
	/** For all the waits of one request together. */
	ceilingMs: number;
	signal?: AbortSignal;
	onProgress?: OnProgress;
}

/** A request during which the server may ask. Its time runs only while somebody awaits `next`. */
export class OpenRequest {
	hasEnded = false;
	private readonly stop = new AbortController();
	private readonly reply: Promise<JsonObject>;
	private onProgress?: OnProgress;
	private spentMs = 0;

	constructor(
		readonly session: Session,
		readonly owner: string,
		send: (client: Client, options: RequestOptions) => Promise<JsonObject>,
	) {
		const options = {
			signal: this.stop.signal,
			// The SDK's timeout cannot be paused.
			timeout: LONGEST_TIMER_MS,
			onprogress: (progress: Progress) => this.onProgress?.(progress),
		};
		this.reply = session.run((client) => send(client, options), owner);
		const end = (): void => void (this.hasEnded = true);
		this.reply.then(end, end);
	}

	/** Waits for the reply or for questions. A request that runs out of time is cancelled. */
	async next(patience: Patience): Promise<RequestEvent> {
		if (this.hasEnded) return { kind: 'reply', reply: await this.reply };
		const ceilingMs = Math.max(patience.ceilingMs, patience.requestMs + 1);
		const fault = (): Fault => timeoutFault(this.session.host, ceilingMs, 'Longest Call');
		const limit = { milliseconds: ceilingMs - this.spentMs, signal: patience.signal, fault };
		const startedAt = Date.now();
		const done = new DisposableStack();
		try {
			return await withDeadline(limit, () => this.watch(patience, done));
		} catch (error) {
			this.cancel(error);
			throw error;
		} finally {
			done.dispose();
			this.spentMs += Date.now() - startedAt;
		}
	}

	cancel(reason: unknown = cancelledFault()): void {
		this.stop.abort(reason);
	}

	private watch({ requestMs, onProgress }: Patience, done: DisposableStack): Promise<RequestEvent> {
		const { host, questions } = this.session;
		const { promise, resolve, reject } = Promise.withResolvers<RequestEvent>();
		const silence = setTimeout(
			() => reject(timeoutFault(host, requestMs, 'Request Timeout')),
			requestMs,
		);
		this.onProgress = (progress) => {
			silence.refresh();
			onProgress?.(progress);
		};
		const lookForQuestions = (): void => {
			const requests = questions.questionsOf(this.owner);
			if (requests.length > 0) resolve({ kind: 'questions', requests });
		};
		done.defer(questions.listen(this.owner, lookForQuestions));
		done.defer(() => clearTimeout(silence));
		done.defer(() => (this.onProgress = undefined));
		this.reply.then((reply) => resolve({ kind: 'reply', reply }), reject);
		lookForQuestions();
		return promise;
	}
}
