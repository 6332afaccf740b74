import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import type { Clock } from '../clock';
import { type Fault, toFault } from '../fault';
import { isObject, type JsonObject, mapStrings, withoutNulls } from '../json';
import { DEFAULTS } from '../limits';
import { type Limiter, type Throttle, unthrottled } from '../net/limiter/limiter';
import type { Limiters } from '../net/limiter/limiters';
import type { Outage } from '../net/outage';
import { withRetries } from '../net/retry';
import { unsentFault } from '../net/unsentFault';
import { type Redact, redactor } from '../secrets';
import type { Caller, Repeat } from './calling/caller';
import { finishCall } from './calling/finishCall';
import { ToolCall } from './calling/toolCall';
import type { CallStep, InputAnswer, InputRequest, OnProgress, Resumption } from './callStep';
import { type Catalog, isReadOnly, readCatalog, type Tool } from './catalog';
import { addressOf } from './config/server';
import type { Endpoint } from './endpoint';
import { negotiate } from './negotiate';
import { allPages, type ListKind } from './paging';
import type { ToolResult } from './result';
import { ANY_RESULT, withValidHeaderRules } from './sdkGaps';
import type { Handshake, Session } from './session';
import type { HandshakeStore, SessionSlot } from './sessionSlot';

export interface ClientOptions {
	slot: SessionSlot;
	store?: HandshakeStore;
	clock: Clock;
	signal?: AbortSignal;
	/** Works out the transport and the revision anew, as a connection test should. */
	afresh?: boolean;
}

/** What a node can ask of one server, with timeouts, retries and secrets taken care of. */
export class ServerClient {
	/** What was amiss in the lists that have been read. */
	readonly listWarnings = new Set<string>();
	private stateLost = false;
	private outage?: Outage;
	private limiter?: Limiter;

	constructor(
		readonly endpoint: Endpoint,
		private readonly options: ClientOptions,
	) {}

	/** From now on, requests wait for a server that is down, in a pause that they share. */
	rideOut(outage: Outage): void {
		this.outage = outage;
	}

	/** From now on, calls and reads wait until the server has room. */
	limitBy(limiters: Limiters): void {
		this.limiter ??= limiters.of(addressOf(this.endpoint.config));
	}

	/** Says once that the session was opened again. */
	takeNotice(): string | undefined {
		if (!this.stateLost) return undefined;
		this.stateLost = false;
		return `The session with ${this.endpoint.config.name} had expired and was opened again, so any state that the server kept in it is lost.`;
	}

	/** Says once which of the server's requests were turned down. They may come from any call of the session. */
	takeRefusals(): string[] {
		return this.redacted(this.options.slot.takeRefusals());
	}

	async handshake(): Promise<Handshake> {
		return this.redacted(await this.withSession(async ({ handshake }) => handshake));
	}

	/** Takes over a session that another process opened, so that it can be ended from here. */
	async adoptSession(): Promise<void> {
		if (this.options.store?.read()?.sessionId) await this.acquire();
	}

	listTools(): Promise<Catalog> {
		return this.withSession(async (session) => {
			const entries = await this.pages(session, 'tools');
			const { tools, setAside } = readCatalog(entries, this.redactor());
			const usable = withValidHeaderRules(session.client, tools);
			for (const { name } of new Set(tools).difference(new Set(usable))) {
				setAside.push({ name, reason: 'its x-mcp-header declarations are invalid' });
			}
			return { tools: usable, setAside };
		});
	}

	async list(kind: Exclude<ListKind, 'tools'>): Promise<JsonObject[]> {
		const entries = await this.withSession((session) => this.pages(session, kind));
		return this.redacted(entries.filter(isObject).map(withoutNulls));
	}

	async call(
		tool: Tool,
		args: JsonObject,
		onProgress?: OnProgress,
		wasApproved = false,
	): Promise<CallStep> {
		await this.awaitRecovery();
		const isPlainRead = isReadOnly(tool) && !wasApproved;
		return this.step((caller) => new ToolCall(caller, tool, args, onProgress).start(), isPlainRead);
	}

	carryOn(
		tool: Tool,
		args: JsonObject,
		from: Resumption,
		onProgress?: OnProgress,
	): Promise<CallStep> {
		return this.step((caller) => new ToolCall(caller, tool, args, onProgress).carryOn(from));
	}

	/** Takes all the steps of a call. Unless `answer` is given, it declines the server's questions. */
	async callTool(
		tool: Tool,
		args: JsonObject,
		onProgress?: OnProgress,
		answer: (request: InputRequest) => InputAnswer = () => ({ action: 'decline' }),
	): Promise<ToolResult> {
		const { clock, signal } = this.options;
		const carryOn = (from: Resumption): Promise<CallStep> =>
			this.carryOn(tool, args, from, onProgress);
		const first = await this.call(tool, args, onProgress);
		return finishCall(first, { carryOn, answer, onProgress, clock, signal });
	}

	getPrompt(name: string, args: Record<string, string>): Promise<JsonObject> {
		return this.read((client, options) => client.getPrompt({ name, arguments: args }, options));
	}

	readResource(uri: string): Promise<JsonObject> {
		return this.read((client, options) =>
			client.readResource({ uri }, { ...options, cacheMode: 'bypass' }),
		);
	}

	private async read(
		request: (client: Client, options: RequestOptions) => Promise<JsonObject>,
	): Promise<JsonObject> {
		const result = await this.withSession(
			(session) => session.run((client) => request(client, this.requestOptions())),
			'always',
			this.throttle(false),
		);
		return this.redacted(result);
	}

	private pages(session: Session, kind: ListKind): Promise<unknown[]> {
		return allPages(kind, {
			name: this.endpoint.config.name,
			handshake: session.handshake,
			request: (method, params) =>
				session.run((client) =>
					client.request({ method, params }, ANY_RESULT, this.requestOptions()),
				),
			warn: (warning) => this.listWarnings.add(this.redacted(warning)),
		});
	}

	private requestOptions(): RequestOptions {
		return { timeout: this.endpoint.timing.requestMs, signal: this.options.signal };
	}

	/** A call that meets a 503 cannot be sent again, so a list finds out when the server is back. */
	private async awaitRecovery(): Promise<void> {
		if (!this.outage?.isSuspected || this.endpoint.timing.retries !== undefined) return;
		await this.listTools().catch((error: unknown) => {
			throw unsentFault(error);
		});
	}

	private throttle<Result>(onlyIfNoEffect: boolean, isPlainRead = false): Throttle<Result> {
		if (!this.limiter) return unthrottled;
		const { requestMs: timeoutMs, retries } = this.endpoint.timing;
		const hasRetryCap = retries !== undefined;
		return this.limiter.throttle({ timeoutMs, hasRetryCap, onlyIfNoEffect, isPlainRead });
	}

	/** The server may have gone down while the call waited for room. */
	private callThrottle<Result>(isPlainRead: boolean): Throttle<Result> {
		const throttle = this.throttle<Result>(true, isPlainRead);
		let isFirst = true;
		return (attempt, turn) =>
			throttle(attempt, async () => {
				await turn?.();
				if (isFirst) await this.awaitRecovery().finally(() => (isFirst = false));
			});
	}

	private retrying<Result>(
		attempt: () => Promise<Result>,
		onlyIfNoEffect: boolean,
		throttle: Throttle<Result>,
	): Promise<Result> {
		const { clock, signal } = this.options;
		const { retries: cap, backoffMs } = this.endpoint.timing;
		const policy = { retries: cap ?? DEFAULTS.serverRetries, backoffMs, onlyIfNoEffect };
		return this.outage
			? this.outage.send({ ...policy, cap }, attempt, throttle)
			: withRetries({ ...policy, clock, signal }, () => throttle(attempt));
	}

	private withSession<Result>(
		use: (session: Session) => Promise<Result>,
		repeat: Repeat = 'always',
		throttle: Throttle<Result> = unthrottled,
	): Promise<Result> {
		const once = async (): Promise<Result> => use(await this.acquire());
		const attempt = (): Promise<Result> =>
			repeat === 'never' ? once() : this.retrying(once, repeat === 'ifNoEffect', throttle);
		return this.whileInUse(() =>
			attempt().catch((fault: Fault) =>
				fault.code === 'sessionExpired' ? attempt() : Promise.reject(fault),
			),
		);
	}

	private async whileInUse<Result>(use: () => Promise<Result>): Promise<Result> {
		try {
			return await this.options.slot.whileInUse(this.options.store, use);
		} catch (error) {
			throw toFault(error).reworded(this.redactor());
		}
	}

	private async step(
		take: (caller: Caller) => Promise<CallStep>,
		isPlainRead = false,
	): Promise<CallStep> {
		const { slot, clock, signal } = this.options;
		signal?.addEventListener('abort', slot.cancelUnfinishedCalls);
		return this.whileInUse(() =>
			take({
				endpoint: this.endpoint,
				slot,
				clock,
				signal,
				withSession: (use, repeat) =>
					this.withSession(
						use,
						repeat,
						repeat === 'ifNoEffect' ? this.callThrottle(isPlainRead) : unthrottled,
					),
				redacted: (value) => this.redacted(value),
			}),
		);
	}

	private async acquire(): Promise<Session> {
		const { endpoint, options } = this;
		try {
			// A pooled session may have been opened by a node with a wider allow-list.
			endpoint.route.assertAllowed(new URL(endpoint.config.url));
			return await options.slot.acquire({
				endpoint,
				store: options.store,
				open: () => negotiate(endpoint, options),
				onStateLost: () => (this.stateLost = true),
			});
		} catch (error) {
			throw unsentFault(error);
		}
	}

	private secrets(): string[] {
		return [...this.endpoint.config.secrets, ...(this.endpoint.accessToken?.values ?? [])].filter(
			Boolean,
		);
	}

	private redactor(): Redact {
		return redactor(this.secrets());
	}

	redacted<Value>(value: Value): Value {
		return this.secrets().length > 0 ? mapStrings(value, this.redactor()) : value;
	}
}
