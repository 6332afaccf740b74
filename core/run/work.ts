import type { AuditLog } from '../calls/auditLog';
import type { Clock } from '../clock';
import type { Model } from '../models/modelClient';
import type { FileStore } from '../storage/fileStore';
import type { Limiters } from '../net/limiter/limiters';
import { Toolbox } from '../tools/toolbox';
import type { ToolSource } from '../tools/toolSource';
import type { Board } from '../waiting/board';
import type { Journal } from '../waiting/journal';
import type { Question, Run } from './state';

/** What one pass of a run is given by n8n. Questions are named by their place in the run. */
export interface Host {
	executionId: string;
	/** The user's hard cap. */
	concurrency?: number;
	limiters: Limiters;
	clock: Clock;
	audit: AuditLog;
	board: Board;
	journal: Journal;
	files: FileStore;
	/** Whether n8n has other nodes to run after this pass, which may hold calls. */
	hasPendingNodes: boolean;
	/** What leads from the Approval output back to the agent. */
	approvalBranch: 'none' | 'rules' | 'waitNode';
	signal?: AbortSignal;
	model(question: number): Promise<Model>;
	/** Absent when the agent has no fallback model. */
	fallbackModel?(question: number): Promise<Model>;
	/** One of the question's files, in base64. */
	readFile(question: number, key: string): Promise<string>;
	source(question: number, node: string): Promise<ToolSource>;
	stream?(question: number, text: string): void;
}

/** One question, with its tools. */
export interface Asked {
	run: Run;
	index: number;
	question: Question;
	toolbox: Toolbox;
}

/** The same, with everything that the steps of the loop need. */
export interface Work extends Asked {
	host: Host;
}

export function unfinishedQuestions(run: Run): Asked[] {
	return run.questions.flatMap((question, index) =>
		question.ending || question.setup === undefined
			? []
			: [{ run, index, question, toolbox: Toolbox.of(run, run.setups[question.setup]) }],
	);
}
