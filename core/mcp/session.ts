import { setTimeout } from 'node:timers/promises';
import {
	Client,
	type ClientCapabilities,
	type ConnectOptions,
	type StreamableHTTPClientTransport,
	type Transport,
} from '@modelcontextprotocol/client';
import { withDeadline } from '../deadline';
import type { Fault } from '../fault';
import { digest } from '../json';
import { randomId } from '../randomId';
import { QuestionDesk } from './calling/questionDesk';
import { type Owner, QuestionOwners } from './calling/questionOwners';
import { SessionTasks } from './calling/sessionTasks';
import type { TransportName } from './config/server';
import type { Endpoint } from './endpoint';
import { protocolFault, timeoutFault } from './protocolFault';
import { RequestWatch } from './requestWatch';
import { UncheckedResults, useFreshRequestIds } from './sdkGaps';
import { TRANSPORTS } from './transports';

const CLIENT = { name: 'n8n-nodes-mcp-insight', version: '1' };

/** Under revision 2025-11-25 a client needs no capability to call a tool as a task. */
const CAPABILITIES: ClientCapabilities = {
	elicitation: { form: {}, url: {} },
	extensions: { 'io.modelcontextprotocol/tasks': {} },
};

/** Some servers send the headers of an event stream only with its first event. */
const LISTEN_WAIT_MS = 1_000;

/** What a handshake found, as plain JSON. With a session id, another process can carry on from it. */
export interface Handshake {
	transport: TransportName;
	protocolVersion: string;
	server: { name: string; version: string };
	capabilities: string[];
	instructions: string;
	sessionId?: string;
	/** Revision 2025-11-25: its tools may be called as tasks. */
	takesTaskCalls?: boolean;
	/** The connections, in any process, that have left a call or a task unfinished in this session. */
	busyConnections?: string[];
}

export interface Approach {
	transport: TransportName;
	/** Skips asking for revision 2026-07-28, which costs an older server one request. */
	isLegacy: boolean;
}

/** One live connection to a server. */
export class Session {
	readonly client = new Client(CLIENT, {
		capabilities: CAPABILITIES,
		versionNegotiation: { mode: 'auto' },
	});
	readonly connectionId = randomId();
	readonly owners: QuestionOwners;
	readonly questions: QuestionDesk;
	readonly tasks: SessionTasks;
	handshake!: Handshake;
	/** Set once the connection is gone. */
	loss?: Fault;
	private readonly watch = new RequestWatch();
	private readonly transport: Transport;
	private readonly running = new Set<Promise<unknown>>();
	private readonly lost = Promise.withResolvers<Fault>();
	private listening?: Promise<unknown>;

	private constructor(
		public endpoint: Endpoint,
		transport: TransportName,
		resume?: Handshake,
	) {
		const results = new UncheckedResults();
		results.attach(this.client);
		this.transport = TRANSPORTS[transport](
			{
				endpoint: () => ({ ...this.endpoint, lastExcusedAt: () => this.lastExcusedAt() }),
				results,
				failRequest: (id, fault) => this.watch.fail(id, fault),
				failAll: (fault) => this.lose(fault),
			},
			resume,
		);
		this.owners = new QuestionOwners(this.transport);
		this.questions = new QuestionDesk(this.transport, this.owners);
		this.tasks = new SessionTasks(
			this.owners.unfinishedTasks,
			this.client,
			this.questions,
			() => this.endpoint.timing.connectMs,
		);
		// Under revision 2026-07-28 the SDK comes here with the questions of a prompt or a resource.
		this.client.setRequestHandler('elicitation/create', ({ params }) =>
			this.questions.declinedOutsideCall(params.message),
		);
	}

	static async open(
		endpoint: Endpoint,
		approach: Approach,
		signal?: AbortSignal,
	): Promise<Session> {
		const session = new Session(endpoint, approach.transport);
		await session.connect(approach.isLegacy ? { prior: { kind: 'legacy' } } : {}, signal);
		const { client, transport } = session;
		const { name = 'unknown', version = 'unknown' } = client.getServerVersion() ?? {};
		session.handshake = {
			transport: approach.transport,
			protocolVersion: client.getNegotiatedProtocolVersion() ?? 'unknown',
			server: { name, version },
			capabilities: Object.keys(client.getServerCapabilities() ?? {}),
			instructions: client.getInstructions() ?? '',
			sessionId: transport.sessionId,
			takesTaskCalls: Boolean(client.getServerCapabilities()?.tasks?.requests?.tools?.call),
		};
		// The SDK has opened the server's stream.
		session.listening = Promise.resolve();
		return session;
	}

	/** Carries on a session that another process opened. It sends nothing. */
	static async resume(endpoint: Endpoint, handshake: Handshake): Promise<Session> {
		const session = new Session(endpoint, handshake.transport, handshake);
		await session.connect({ prior: { kind: 'legacy' } });
		session.handshake = handshake;
		useFreshRequestIds(session.client);
		return session;
	}

	get host(): string {
		return new URL(this.endpoint.config.url).host;
	}

	get isModern(): boolean {
		return this.client.getProtocolEra() === 'modern';
	}

	/** The same in every process that carries the session on, and no use to anybody who reads it. */
	get fingerprint(): string {
		return digest(this.handshake.sessionId ?? this.connectionId);
	}

	/** Opens the stream on which a server may ask, which a resumed session lacks. */
	async listen(): Promise<void> {
		const transport = this.transport as StreamableHTTPClientTransport;
		this.listening ??= Promise.race([
			transport.resumeStream('').catch(() => {}),
			setTimeout(LISTEN_WAIT_MS, undefined, { ref: false }),
		]);
		await this.listening;
	}

	async run<Result>(
		request: (client: Client) => Promise<Result>,
		owner: Owner = null,
	): Promise<Result> {
		const running = this.owners.sendFor(owner, () => request(this.client));
		this.running.add(running);
		try {
			return await running;
		} catch (error) {
			const fault = protocolFault(error, this.host);
			if (fault.code === 'sessionExpired') this.loss ??= fault;
			throw fault;
		} finally {
			this.running.delete(running);
		}
	}

	async settled(): Promise<void> {
		await Promise.allSettled(this.running);
	}

	/** Tells the server that the session is over, as far as it can be told. */
	async end(): Promise<void> {
		const { terminateSession } = this.transport as Partial<StreamableHTTPClientTransport>;
		await this.withinConnectTimeout(async () => terminateSession?.call(this.transport)).catch(
			() => {},
		);
		await this.detach();
	}

	/** Lets go of the connection and leaves the session to the server. */
	async detach(): Promise<void> {
		await this.transport.close().catch(() => {});
	}

	private lastExcusedAt(): number {
		return this.tasks.areAny ? Date.now() : this.questions.lastWaitedAt;
	}

	private lose(fault: Fault): void {
		if (this.loss) return;
		this.loss = fault;
		this.lost.resolve(fault);
		this.watch.failAll(fault);
		void this.detach();
	}

	private async connect(options: ConnectOptions, signal?: AbortSignal): Promise<void> {
		const timeout = this.endpoint.timing.connectMs * 2;
		const failure = this.lost.promise.then((fault) => Promise.reject(fault));
		const work = Promise.race([
			failure,
			this.client.connect(this.transport, { ...options, timeout }),
		]);
		try {
			await this.withinConnectTimeout(() => work, signal);
		} catch (error) {
			work.catch(() => {});
			const fault = this.loss ?? protocolFault(error, this.host);
			this.lose(fault);
			throw fault;
		}
		this.questions.attach();
		this.watch.attach(this.transport, this.host);
	}

	private withinConnectTimeout(work: () => Promise<void>, signal?: AbortSignal): Promise<void> {
		const milliseconds = this.endpoint.timing.connectMs;
		const fault = (): Fault => timeoutFault(this.host, milliseconds, 'Connect Timeout');
		return withDeadline({ milliseconds, signal, fault }, work);
	}
}
