import { memo } from '../memo';
import type { SessionSlot } from './sessionSlot';

/** An execution that another worker has resumed never comes back for its unfinished calls. */
const UNFINISHED_IDLE_MS = 24 * 60 * 60_000;

interface Tenant {
	slots: Map<string, SessionSlot>;
	/** The end of the execution's current wait. */
	parkedUntil: number;
	timer?: NodeJS.Timeout;
}

export interface PoolOptions {
	idleMs: number;
	/** Another process may be using a session that is idle here, and must not have it ended. */
	hasOtherWorkers: boolean;
}

/** This process's sessions, by execution. Nothing is ever shared between two executions. */
export class SessionPool {
	private readonly tenants = new Map<string, Tenant>();

	constructor(private readonly options: PoolOptions) {}

	slot(executionId: string, key: string, create: () => SessionSlot): SessionSlot {
		const tenant = memo(this.tenants, executionId, (): Tenant => ({
			slots: new Map(),
			parkedUntil: 0,
		}));
		tenant.timer ??= setInterval(
			() => this.closeIfIdle(executionId, tenant),
			this.options.idleMs / 5,
		).unref();
		const slot = memo(tenant.slots, key, create);
		slot.lastUsedAt = Date.now();
		return slot;
	}

	/** Keeps an execution's sessions through a wait that is longer than the idle timeout. */
	keepUntil(executionId: string, time: number): void {
		const tenant = this.tenants.get(executionId);
		if (tenant) tenant.parkedUntil = time;
	}

	async close(executionId: string, how: 'end' | 'detach' = 'end'): Promise<void> {
		const tenant = this.tenants.get(executionId);
		if (!tenant) return;
		this.tenants.delete(executionId);
		clearInterval(tenant.timer);
		await Promise.all([...tenant.slots.values()].map((slot) => slot.close(how)));
	}

	private closeIfIdle(executionId: string, { slots, parkedUntil }: Tenant): void {
		const isAwaited = slots.values().some((slot) => slot.hasUnfinishedCalls);
		const idleSince = Date.now() - (isAwaited ? UNFINISHED_IDLE_MS : this.options.idleMs);
		const isIdle = ({ users, lastUsedAt }: SessionSlot): boolean =>
			users === 0 && lastUsedAt < idleSince;
		if (parkedUntil > idleSince || ![...slots.values()].every(isIdle)) return;
		void this.close(executionId, this.options.hasOtherWorkers ? 'detach' : 'end');
	}
}
