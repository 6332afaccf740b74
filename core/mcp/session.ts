import {
	Client,
	type ConnectOptions,
	type StreamableHTTPClientTransport,
	type Transport,
} from '@modelcontextprotocol/client';
import { withDeadline } from '../deadline';
import type { Fault } from '../fault';
import type { TransportName } from './config/server';
import type { Endpoint } from './endpoint';
import { protocolFault, timeoutFault } from './protocolFault';
import { RequestWatch } from './requestWatch';
import { UncheckedResults } from './sdkGaps';
import { TRANSPORTS } from './transports';

const CLIENT = { name: 'n8n-nodes-mcp-insight', version: '1' };

/** What a handshake found, as plain JSON. With a session id, another process can carry on from it. */
export interface Handshake {
	transport: TransportName;
	protocolVersion: string;
	server: { name: string; version: string };
	capabilities: string[];
	instructions: string;
	sessionId?: string;
}

export interface Approach {
	transport: TransportName;
	/** Skips asking for revision 2026-07-28, which costs an older server one request. */
	isLegacy: boolean;
}

/** One live connection to a server. */
export class Session {
	readonly client = new Client(CLIENT, { versionNegotiation: { mode: 'auto' } });
	handshake!: Handshake;
	/** Set once the connection is gone. */
	loss?: Fault;
	private readonly watch = new RequestWatch();
	private readonly transport: Transport;
	private readonly running = new Set<Promise<unknown>>();
	private readonly lost = Promise.withResolvers<Fault>();

	private constructor(
		public endpoint: Endpoint,
		transport: TransportName,
		resume?: Handshake,
	) {
		const results = new UncheckedResults();
		results.attach(this.client);
		this.transport = TRANSPORTS[transport](
			{
				endpoint: () => this.endpoint,
				results,
				failRequest: (id, fault) => this.watch.fail(id, fault),
				failAll: (fault) => this.lose(fault),
			},
			resume,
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
		};
		return session;
	}

	/** Carries on a session that another process opened. It sends nothing. */
	static async resume(endpoint: Endpoint, handshake: Handshake): Promise<Session> {
		const session = new Session(endpoint, handshake.transport, handshake);
		await session.connect({ prior: { kind: 'legacy' } });
		session.handshake = handshake;
		return session;
	}

	get host(): string {
		return new URL(this.endpoint.config.url).host;
	}

	async run<Result>(request: (client: Client) => Promise<Result>): Promise<Result> {
		const running = request(this.client);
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
		this.watch.attach(this.transport, this.host);
	}

	private withinConnectTimeout(work: () => Promise<void>, signal?: AbortSignal): Promise<void> {
		const milliseconds = this.endpoint.timing.connectMs;
		const fault = (): Fault => timeoutFault(this.host, milliseconds, 'Connect Timeout');
		return withDeadline({ milliseconds, signal, fault }, work);
	}
}
