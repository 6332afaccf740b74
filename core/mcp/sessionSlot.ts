import type { OpenRequest } from './calling/openRequest';
import type { Endpoint } from './endpoint';
import { type Handshake, Session } from './session';

/** Where an execution keeps a handshake between its passes, which may run in other processes. */
export interface HandshakeStore {
	read(): Handshake | undefined;
	write(handshake: Handshake): void;
}

export interface SessionSource {
	endpoint: Endpoint;
	store?: HandshakeStore;
	open(): Promise<Session>;
	/** Told when a new session replaces one that may have held state. */
	onStateLost(): void;
}

function holdsState({ sessionId, transport }: Handshake): boolean {
	return Boolean(sessionId) || transport === 'sse' || transport === 'websocket';
}

/** Holds the one session that an execution has with a server, and opens it again when it is lost. */
export class SessionSlot {
	/** How many requests are using it now. */
	users = 0;
	lastUsedAt = Date.now();
	/** The calls whose questions are with a person, until their next step is taken. */
	readonly openRequests = new Map<string, OpenRequest>();
	private session?: Session;
	private opening?: Promise<Session>;

	get hasUnfinishedCalls(): boolean {
		return this.openRequests.size > 0 || this.session?.tasks.areAny === true;
	}

	async whileInUse<Result>(
		store: HandshakeStore | undefined,
		use: () => Promise<Result>,
	): Promise<Result> {
		this.users++;
		try {
			return await use();
		} finally {
			this.users--;
			this.lastUsedAt = Date.now();
			if (store) this.shareBusyConnections(store);
		}
	}

	async acquire(source: SessionSource): Promise<Session> {
		const session = await this.current(source);
		if (source.store) this.shareBusyConnections(source.store);
		return session;
	}

	takeRefusals(): string[] {
		return this.session?.questions.takeRefusals() ?? [];
	}

	async cancelTask(taskId: string): Promise<void> {
		await this.session?.tasks.cancel(taskId);
	}

	/** A property, so that a signal has it as a listener only once. */
	readonly cancelUnfinishedCalls = async (): Promise<void> => {
		this.cancelOpenRequests();
		await this.session?.tasks.cancelAll();
	};

	async close(how: 'end' | 'detach'): Promise<void> {
		await this.opening?.catch(() => {});
		// Another process can carry a task on, but not an open request.
		if (how === 'end') await this.cancelUnfinishedCalls();
		else this.cancelOpenRequests();
		const { session } = this;
		this.session = undefined;
		await (how === 'end' && !session?.loss ? session?.end() : session?.detach());
	}

	private cancelOpenRequests(): void {
		for (const request of this.openRequests.values()) request.cancel();
		this.openRequests.clear();
	}

	/** A question that names no call may be from a call that another process has left unfinished. */
	private shareBusyConnections(store: HandshakeStore): void {
		const { session } = this;
		const stored = store.read();
		if (!stored?.sessionId || stored.sessionId !== session?.handshake.sessionId) return;
		const { connectionId, owners } = session;
		const others = (stored.busyConnections ?? []).filter((id) => id !== connectionId);
		owners.isBusyElsewhere = others.length > 0;
		const busyConnections = owners.isBusy ? [...others, connectionId] : others;
		store.write({ ...stored, busyConnections });
	}

	private async current(source: SessionSource): Promise<Session> {
		const { session } = this;
		const stored = source.store?.read();
		const replacedElsewhere = stored && stored.sessionId !== session?.handshake.sessionId;
		if (session && !session.loss && !replacedElsewhere) {
			session.endpoint = source.endpoint;
			return session;
		}
		this.opening ??= this.replace(source, stored).finally(() => (this.opening = undefined));
		return this.opening;
	}

	private async replace(source: SessionSource, stored: Handshake | undefined): Promise<Session> {
		const old = this.session;
		if (stored?.sessionId && stored.sessionId !== old?.handshake.sessionId) {
			this.session = await Session.resume(source.endpoint, stored);
		} else {
			this.session = await source.open();
			source.store?.write(this.session.handshake);
			const previous = stored ?? old?.handshake;
			if (previous && holdsState(previous)) source.onStateLost();
		}
		if (old) this.retire(old);
		return this.session;
	}

	/** Requests still open on an expired session must get their own refusal, or they count as unknown. */
	private retire(old: Session): void {
		void old.settled().then(() => old.detach());
	}
}
