import type { IExecuteFunctions, INodeExecutionData, ISourceData } from 'n8n-workflow';
import type { AuditRow } from '../../core/calls/auditRow';
import { migrateVersion2Run, type Version2Run } from '../../core/run/migrations/version2Run';
import { type Run, run as runShape } from '../../core/run/state';
import { assertStoredShape } from '../../core/storedShape';
import { assertNotNewer } from '../shared/board';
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
	lastPass: number;
	hasEnded: boolean;
}

/** The agent's runs, in its node context, which n8n stores with the execution. */
export class RunStore {
	private readonly runs: Record<string, StoredRun>;
	private readonly pass: number;

	constructor(context: IExecuteFunctions) {
		this.runs = context.getContext('node').runs ??= {};
		for (const stored of this.all()) {
			const found = stored.run as Run | Version2Run;
			assertNotNewer(found.version);
			if (found.version === 2) stored.run = migrateVersion2Run(found);
			assertStoredShape(runShape, stored.run);
		}
		this.pass = passNumber(context);
		for (const stored of this.all())
			if (stored.hasEnded && stored.lastPass !== this.pass) this.forget(stored);
	}

	all(): StoredRun[] {
		return Object.values(this.runs);
	}

	/** The run that this same pass worked on, if n8n is running the pass again. */
	retried(): StoredRun | undefined {
		return this.all().find(({ lastPass }) => lastPass === this.pass);
	}

	keep(stored: Omit<StoredRun, 'lastPass'>): StoredRun {
		const kept = Object.assign(stored, { lastPass: this.pass, hasEnded: false });
		this.runs[stored.run.id] = kept;
		return kept;
	}

	forget({ run }: StoredRun): void {
		delete this.runs[run.id];
	}
}
