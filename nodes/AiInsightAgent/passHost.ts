import type { IExecuteFunctions } from 'n8n-workflow';
import { AuditLog } from '../../core/calls/auditLog';
import type { Host } from '../../core/run/work';
import { systemClock as clock } from '../../core/clock';
import { memo } from '../../core/memo';
import type { ModelSource } from '../../core/models/model';
import { connectModel, type Model } from '../../core/models/modelClient';
import { Pacer } from '../../core/models/pacer';
import { Limiters } from '../../core/net/limiter/limiters';
import type { Board } from '../../core/waiting/board';
import { hasPendingNodes } from '../shared/internals/storedExecution';
import { openJournal } from '../shared/journal';
import { runSubWorkflow } from '../shared/subWorkflow';
import { AnswerStream } from './answerStream';
import { binaryStorage } from './binaryStorage';
import { readFile } from './questionFiles';
import type { Parts } from './readRun';
import { LogView } from './logView';
import type { StoredRun } from './runStore';
import { kindOfApprovalBranch } from './wiring';

export interface PassHost extends Host {
	endPass(): Promise<void>;
}

/** What n8n gives the loop for one pass. */
export async function hostFor(
	context: IExecuteFunctions,
	{ subNodes, models }: Parts,
	stored: StoredRun,
	board: Board,
): Promise<PassHost> {
	const {
		provider,
		concurrency,
		requestsPerMinute,
		modelTimeoutMs,
		modelRetries,
		useFallback,
		prices,
		auditWorkflowId,
	} = stored.options;
	const signal = context.getExecutionCancelSignal();
	const pacer = new Pacer(clock, requestsPerMinute || Infinity, stored.run.pace);
	const limiters = new Limiters({ clock, signal, cap: concurrency }, stored.run.levels);
	const connected = new Map<ModelSource, Model>();
	const modelOptions = {
		clock,
		pacer,
		limiters,
		signal,
		timeoutMs: modelTimeoutMs,
		retries: modelRetries,
	};
	const connect = (source: ModelSource, hasFallback = false): Model =>
		memo(connected, source, () => connectModel(source, { ...modelOptions, prices, hasFallback }));
	const stream = context.isStreaming() ? new AnswerStream(context) : undefined;
	const unfinished = stored.run.questions.filter(({ ending }) => !ending);
	// A sub-node that cannot be supplied fails the calls that need it, and not the pass.
	const logView = new LogView(await subNodes.toolsets().catch(() => []), stored.run);
	return {
		executionId: context.getExecutionId(),
		concurrency,
		limiters,
		clock,
		signal,
		board,
		journal: await openJournal(context),
		files: binaryStorage(context),
		hasPendingNodes: hasPendingNodes(context),
		approvalBranch: kindOfApprovalBranch(context),
		readFile: (question, key) => readFile(context, stored.items[question], key),
		source: (question, node) => subNodes.source(question, node, limiters),
		async model(question) {
			const model = connect(await models.first(question), useFallback);
			return provider === 'chatModel' ? model : logView.showingTurns(model, question);
		},
		fallbackModel: useFallback
			? async (question) => connect(await models.fallback(question))
			: undefined,
		audit: new AuditLog(
			{
				show: (row, node) => logView.addCall(row, node),
				deliver: auditWorkflowId
					? (rows) => runSubWorkflow(context, auditWorkflowId, rows)
					: undefined,
			},
			stored.undeliveredRows,
		),
		stream: stream && ((question, text) => stream.write(question, text)),
		async endPass() {
			logView.end(stored.lastPass);
			await stream?.end(unfinished);
		},
	};
}
