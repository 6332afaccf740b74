import type { IExecuteFunctions, INodeExecutionData, ISourceData } from 'n8n-workflow';
import type { AuditRow } from '../../core/calls/auditLog';
import { assertReadable, type Run } from '../../core/run/state';
import { passNumber } from '../shared/internals/nodeContext';
import type { RunOptions } from './readSettings';

/** The items that a run's questions came from, and the node that gave them. */
export interface Origin {
	items: INodeExecutionData[];
	source: ISourceData | null;
}

/** A run with what n8n needs to carry it across waits. It is versioned by `run.version`. */
export interface StoredRun extends Origin {
	run: Run;
	options: RunOptions;
	undeliveredRows: AuditRow[];
	/** The questions whose answers the memory already has. */
	remembered: number[];
	lastPass: number;
	hasEnded: boolean;
	/** A fault of the branch, which running the pass again would only hide. */
	fatal?: { message: string; remedy: string };
}

/** The agent's runs, in its node context, which n8n stores with the execution. */
export class RunStore {
	private readonly runs: Record<string, StoredRun>;
	private readonly pass: number;

	constructor(context: IExecuteFunctions) {
		this.runs = (context.getContext('node').runs ??= {}) as Record<string, StoredRun>;
		this.pass = passNumber(context);
		for (const stored of Object.values(this.runs)) {
			assertReadable(stored.run);
			if (stored.hasEnded && stored.lastPass !== this.pass) this.forget(stored);
		}
	}

	open(): StoredRun[] {
		return Object.values(this.runs);
	}

	/** The run that this same pass worked on, if n8n is running the pass again. */
	retried(): StoredRun | undefined {
		return this.open().find(({ lastPass }) => lastPass === this.pass);
	}

	keep(stored: Omit<StoredRun, 'lastPass'>): StoredRun {
		return (this.runs[stored.run.id] = Object.assign(stored, { lastPass: this.pass }));
	}

	forget({ run }: StoredRun): void {
		delete this.runs[run.id];
	}
}
