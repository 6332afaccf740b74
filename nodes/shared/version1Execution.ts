import { digest } from '../../core/json';
import { rememberedReply } from '../../core/answer/answer';
import { DEFAULTS } from '../../core/limits';
import {
	postVersion1Calls,
	type StackedItem,
	type Version1Item,
} from '../../core/run/migrations/version1Board';
import { migrateVersion1Run, type Version1Run } from '../../core/run/migrations/version1Run';
import type { Run } from '../../core/run/state';
import type { Board } from '../../core/waiting/board';
import { type AnyContext, canvas } from './internals/nodeContext';
import { executionContexts, stackedNodes } from './internals/storedExecution';
import { pairedWith } from './pairing';

interface Version1StoredRun {
	run: Version1Run | Run;
	options: { modelRetries?: number };
	/** The questions whose answers the memory had. */
	remembered?: number[];
}

function stackedItems(context: AnyContext): StackedItem[] {
	return stackedNodes(context).flatMap(({ data, source }) =>
		(data.main?.[0] ?? []).map(({ json }, item) => ({
			json: json as Version1Item,
			origin: { ...pairedWith(source?.main?.[0], item) },
		})),
	);
}

function migrateStoredRun(stored: Version1StoredRun, old: Version1Run, nodeNames: string[]): Run {
	const run = migrateVersion1Run(old, nodeNames);
	for (const index of stored.remembered ?? [])
		run.questions[index].remembered = digest(rememberedReply(run, run.questions[index]));
	delete stored.remembered;
	// Version 1 stored the default as though the user had set it.
	if (stored.options.modelRetries === DEFAULTS.modelRetries) delete stored.options.modelRetries;
	stored.run = run;
	return run;
}

/** Brings every agent's runs to the present version, and puts their waiting calls on the board. */
export function migrateVersion1Execution(context: AnyContext, board: Board): void {
	const { nodes } = canvas(context);
	const contexts = executionContexts(context);
	const storedRuns = Object.values(nodes)
		.filter(({ type }) => type.endsWith('.aiInsightAgent'))
		.flatMap(({ name }) => Object.values<Version1StoredRun>(contexts[`node:${name}`]?.runs ?? {}));
	for (const stored of storedRuns) {
		if (stored.run.version !== 1) continue;
		const run = migrateStoredRun(stored, stored.run, Object.keys(nodes));
		postVersion1Calls(board, run, stackedItems(context));
		board.executionId = run.executionId;
		// What the stored execution, which has no board, is compared with before it is resumed.
		board.parkId = '';
	}
}
