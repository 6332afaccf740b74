import { runReadyCalls } from '../calls/runCalls';
import { cancelledFault, type Fault, toFault } from '../fault';
import { storeFiles, storeLatestResults } from '../storage/storeFiles';
import { DEFAULTS } from '../limits';
import { plural } from '../text';
import { giveWay } from '../timeLimit';
import { dropRun } from '../waiting/board';
import { dispatch, type Outgoing } from '../waiting/dispatch';
import { blockDroppedCalls, judge } from '../waiting/judge';
import { reconcileWithJournal, warnOfUnmatchedWrites } from '../waiting/lostHistory';
import type { Returned } from '../waiting/returned';
import { dispatchTasks, sleepUntilPoll } from '../waiting/tasks';
import { abandon } from './abandon';
import { blockCallsPastBudget, budgetFault } from './budget';
import { chosenCall, endWithCall } from './oneCallModes';
import { shareAlike } from './shareAlike';
import { openCalls, type Run } from './state';
import { takeTurn } from './turn/takeTurn';
import { type Host, unfinishedQuestions, type Work } from './work';

export type PassResult =
	/** Calls for the Approval branch. None, if all that wait are on their way through it. */
	| { kind: 'waiting'; outgoing: Outgoing[] }
	/** Every question has ended. With a fault, the run was stopped, and that ended the open ones. */
	| { kind: 'ended'; fault?: Fault };

/** Advances one question until it ends, needs a decision or waits for a task. */
async function advance(work: Work): Promise<void> {
	const { question, toolbox, host } = work;
	while (!question.ending) {
		await giveWay();
		blockCallsPastBudget(work);
		await runReadyCalls(work);
		await host.audit.flush();
		if (openCalls(question).length > 0 || host.audit.failure || host.signal?.aborted) return;
		const chosen = chosenCall(work);
		if (chosen) {
			await endWithCall(work, chosen);
		} else if (question.turns.length < toolbox.setup.agent.maxSteps) {
			await takeTurn(work);
		} else {
			const output = `Stopped at the step limit of ${plural(question.turns.length, 'model turn')}, without an answer.`;
			question.ending = { finishReason: 'maxSteps', output };
			host.stream?.(work.index, output);
		}
		await storeLatestResults(work);
	}
	await warnOfUnmatchedWrites(work);
}

/** Each request under way may overshoot a budget, and holds its question's files in memory. */
function mostAtOnce(works: Work[]): number {
	const isCostly = works.some(
		({ run, question }) => run.budget || question.conversation.files.length > 0,
	);
	return isCostly ? DEFAULTS.concurrency : Infinity;
}

async function advanceAll(works: Work[], host: Host): Promise<void> {
	const advanceOpen = (): Promise<void> =>
		host.limiters.runAll(
			works.filter(({ question }) => !question.ending),
			(work) => advance(work).catch((error: unknown) => abandon(work, toFault(error))),
			host.concurrency ?? mostAtOnce(works),
		);
	await advanceOpen();
	// One question may have used up the budget after another had stopped to ask for approval.
	if (works.some(({ run }) => budgetFault(run))) await advanceOpen();
	await host.audit.flush();
	if (host.signal?.aborted) throw cancelledFault();
	if (host.audit.failure) throw host.audit.failure;
}

/** One execution of the agent node: judges the calls that came back, then advances every question. */
export async function runPass(run: Run, host: Host, returned: Returned[]): Promise<PassResult> {
	const works = unfinishedQuestions(run).map((asked): Work => ({ ...asked, host }));
	try {
		const isStateCurrent = await reconcileWithJournal(run, host, works);
		if (isStateCurrent) await judge(works, returned);
		if (!host.hasPendingNodes) works.forEach(blockDroppedCalls);
		do await advanceAll(works, host);
		while (await sleepUntilPoll(works, host));
	} catch (error) {
		const fault = toFault(error);
		for (const work of works) abandon(work, fault);
		await host.audit.flush();
		dropRun(host.board, run.id);
		return { kind: 'ended', fault };
	} finally {
		await storeFiles(run, host);
	}
	if (works.some(({ question }) => !question.ending)) {
		const { board, clock } = host;
		const outgoing = [
			...(await dispatch(works, board)),
			...dispatchTasks(works, board, clock.now()),
		];
		await shareAlike(run);
		return { kind: 'waiting', outgoing };
	}
	dropRun(host.board, run.id);
	return { kind: 'ended' };
}

/** Lets a pass that n8n runs again take up its failed questions where they stopped. */
export function reopenFailed(run: Run, executionId: string): void {
	for (const question of run.questions) {
		const { ending, setup } = question;
		if (ending?.finishReason !== 'error' || setup === undefined) continue;
		if (!ending.isFromBranch || run.executionId !== executionId) delete question.ending;
	}
}
