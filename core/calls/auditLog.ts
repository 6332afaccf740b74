import { Fault, toFault } from '../fault';
import type { AuditRow } from './auditRow';

export interface AuditSinks {
	/** n8n's log view, under the sub-node that the call belongs to. */
	show(row: AuditRow, node: string | undefined): void;
	/** The Audit Workflow, if there is one. */
	deliver?(rows: AuditRow[]): Promise<void>;
}

/** Passes rows on as they are settled. Those that settle during a delivery share the next one. */
export class AuditLog {
	/** Set by a failed delivery. From then on, no call may run in this pass. */
	failure?: Fault;
	private delivery: Promise<void> = Promise.resolve();

	constructor(
		private readonly sinks: AuditSinks,
		/** Stored with the run, so that a retry delivers what a failed pass could not. */
		private readonly undelivered: AuditRow[] = [],
	) {}

	record(row: AuditRow, node: string | undefined): void {
		this.sinks.show(row, node);
		if (this.sinks.deliver) this.undelivered.push(row);
	}

	/** Resolves once every row so far is delivered, or has failed to be. */
	flush(): Promise<void> {
		if (this.undelivered.length > 0) this.delivery = this.delivery.then(() => this.deliver());
		return this.delivery;
	}

	private async deliver(): Promise<void> {
		const rows = [...this.undelivered];
		if (rows.length === 0 || this.failure) return;
		try {
			await this.sinks.deliver?.(rows);
			this.undelivered.splice(0, rows.length);
		} catch (error) {
			const remedy = 'No further call was run. Check that it exists, is published and works.';
			this.failure = new Fault(
				'setup',
				`The Audit Workflow failed: ${toFault(error).message}`,
				remedy,
			);
		}
	}
}
