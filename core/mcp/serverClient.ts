import type {
	Client,
	Progress,
	RequestOptions,
	StandardSchemaV1,
	Tool as SdkTool,
} from '@modelcontextprotocol/client';
import type { Clock } from '../clock';
import { withDeadline } from '../deadline';
import { type Fault, toFault } from '../fault';
import { isObject, type JsonObject, mapStrings, withoutNulls } from '../json';
import { DEFAULTS } from '../limits';
import type { Outage } from '../net/outage';
import { withRetries } from '../net/retry';
import { unsentFault } from '../net/unsentFault';
import { type Redact, redactor } from '../secrets';
import { type Catalog, readCatalog, type Tool } from './catalog';
import type { Endpoint } from './endpoint';
import { negotiate } from './negotiate';
import { allPages, type ListKind } from './paging';
import { timeoutFault } from './protocolFault';
import { readToolResult, type ToolResult } from './result';
import { withValidHeaderRules } from './sdkGaps';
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

/** Lists are read entry by entry afterwards, so the SDK is told to take any result. */
const ANY_RESULT: StandardSchemaV1<unknown, JsonObject> = {
	'~standard': {
		version: 1,
		vendor: 'mcp-insight',
		validate: (value: unknown) => ({ value: value as JsonObject }),
	},
};

/** What a node can ask of one server, with timeouts, retries and secrets taken care of. */
export class ServerClient {
	/** What was amiss in the lists that have been read. */
	readonly listWarnings = new Set<string>();
	private stateLost = false;
	private outage?: Outage;

	constructor(
		readonly endpoint: Endpoint,
		private readonly options: ClientOptions,
	) {}

	/** From now on, requests wait for a server that is down, in a pause that they share. */
	rideOut(outage: Outage): void {
		this.outage = outage;
	}

	/** Says once that a session was opened again, and what that means. */
	takeNotice(): string | undefined {
		if (!this.stateLost) return undefined;
		this.stateLost = false;
		return `The session with ${this.endpoint.config.name} had expired and was opened again, so any state that the server kept in it is lost.`;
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

	async callTool(
		tool: Tool,
		args: JsonObject,
		onProgress?: (progress: Progress) => void,
	): Promise<ToolResult> {
		const { requestMs, ceilingMs } = this.endpoint.timing;
		const milliseconds = Math.max(ceilingMs, requestMs + 1);
		const call = (session: Session): Promise<JsonObject> => {
			const fault = (): Fault => timeoutFault(session.host, milliseconds, 'Longest Call');
			return withDeadline({ milliseconds, signal: this.options.signal, fault }, (signal) =>
				session.run((client) =>
					client.callTool(
						{ name: tool.name, arguments: args },
						{
							signal,
							timeout: requestMs,
							resetTimeoutOnProgress: true,
							onprogress: (progress) => onProgress?.(this.redacted(progress)),
							// It has no output schema, whose check would throw after the tool had run.
							toolDefinition: tool as SdkTool,
						},
					),
				),
			);
		};
		await this.awaitRecovery();
		return readToolResult(this.redacted(await this.withSession(call, true)));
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
		const result = await this.withSession((session) =>
			session.run((client) => request(client, this.requestOptions())),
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

	private retrying<Result>(
		attempt: () => Promise<Result>,
		onlyIfNoEffect: boolean,
	): Promise<Result> {
		const { clock, signal } = this.options;
		const { retries: cap, backoffMs } = this.endpoint.timing;
		const policy = { retries: cap ?? DEFAULTS.serverRetries, backoffMs, onlyIfNoEffect };
		return this.outage
			? this.outage.send({ ...policy, cap }, attempt)
			: withRetries({ ...policy, clock, signal }, attempt);
	}

	private async withSession<Result>(
		use: (session: Session) => Promise<Result>,
		isCall = false,
	): Promise<Result> {
		const { slot } = this.options;
		const attempt = (): Promise<Result> =>
			this.retrying(async () => use(await this.acquire()), isCall);
		slot.users++;
		try {
			return await attempt().catch((fault: Fault) =>
				fault.code === 'sessionExpired' ? attempt() : Promise.reject(fault),
			);
		} catch (error) {
			throw toFault(error).reworded(this.redactor());
		} finally {
			slot.users--;
			slot.lastUsedAt = Date.now();
		}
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
