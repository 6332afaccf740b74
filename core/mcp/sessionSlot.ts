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
	private session?: Session;
	private opening?: Promise<Session>;

	async acquire(source: SessionSource): Promise<Session> {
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

	async close(how: 'end' | 'detach'): Promise<void> {
		await this.opening?.catch(() => {});
		const { session } = this;
		this.session = undefined;
		await (how === 'end' && !session?.loss ? session?.end() : session?.detach());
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
