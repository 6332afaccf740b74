import pLimit from 'p-limit';
import { cancelledFault, type Fault, toFault } from '../fault';
import type { Approval } from '../waiting/approval';
import type { ReturningCall } from '../waiting/returned';
import { plural } from '../text';
import { sendPending } from '../waiting/dispatch';
import type { Host, Work } from './work';
import { disown, judge } from '../waiting/judge';
import { chosenCall, present } from './oneCallModes';
import { runClearedCalls } from '../calls/runCalls';
import { block } from '../calls/applyEvent';
import { fail, openCalls, type Run } from './state';
import { takeTurn } from './takeTurn';
import { Toolbox } from '../tools/toolbox';

export type PassResult =
	/** Calls for the Approval branch, each with its question's place. None, if all are already on it. */
	| { kind: 'waiting'; approvals: Array<{ question: number; approval: Approval }> }
	/** Every question has ended. With a fault, the run was stopped, and that ended the open ones. */
	| { kind: 'ended'; fault?: Fault };

/** Advances one question until it ends or needs a decision. */
async function advance(work: Work): Promise<void> {
	const { question, toolbox, host } = work;
	while (!question.ending) {
		await runClearedCalls(work);
		await host.audit.flush();
		if (openCalls(question).length > 0 || host.audit.failure || host.signal?.aborted) return;
		const chosen = chosenCall(work);
		if (chosen) {
			await present(work, chosen);
		} else if (question.turns.length < toolbox.setup.agent.maxSteps) {
			await takeTurn(work);
		} else {
			const output = `Stopped at the step limit of ${plural(question.turns.length, 'model turn')}, without an answer.`;
			question.ending = { finishReason: 'maxSteps', output };
			host.stream?.(work.index, output);
		}
	}
}

function abandon(work: Work, fault: Fault): void {
	for (const call of openCalls(work.question))
		block(work, call, `the question failed first. ${fault.message}.`);
	if (!work.question.ending) fail(work.question, fault);
}

function unfinished(run: Run, host: Host): Work[] {
	return run.questions.flatMap((question, index) =>
		question.ending || question.setup === undefined
			? []
			: [{ run, index, question, host, toolbox: Toolbox.of(run, run.setups[question.setup]) }],
	);
}

/** Ends every open question with a fault, leaving each call with its audit row. */
export async function stopRun(run: Run, host: Host, fault: Fault): Promise<PassResult> {
	for (const work of unfinished(run, host)) abandon(work, fault);
	await host.audit.flush();
	return { kind: 'ended', fault };
}

/** One execution of the agent node: judges the calls that came back, then advances every question. */
export async function runPass(
	run: Run,
	host: Host,
	returning: ReturningCall[] = [],
	rule = '',
): Promise<PassResult> {
	const works = unfinished(run, host);
	try {
		let waitingOn = judge(works, returning, rule);
		if (run.executionId !== host.executionId) {
			const askedAfresh = returning.filter(({ round }) => round?.executionId === host.executionId);
			const callIds = new Set(askedAfresh.map(({ callId }) => callId));
			for (const work of works) disown(work, callIds);
			[run.executionId, waitingOn] = [host.executionId, []];
		}
		await pLimit(host.concurrency).map(works, (work) =>
			advance(work).catch((error: unknown) => abandon(work, toFault(error))),
		);
		await host.audit.flush();
		if (host.signal?.aborted) throw cancelledFault();
		if (host.audit.failure) throw host.audit.failure;
		if (works.every(({ question }) => question.ending)) return { kind: 'ended' };
		// A round that was woken early goes back alone. New calls would need a message of their own.
		const outgoing =
			waitingOn.length > 0
				? waitingOn
				: works.flatMap((work) => sendPending(work).map((approval) => ({ work, approval })));
		return {
			kind: 'waiting',
			approvals: outgoing.map(({ work, approval }) => ({ question: work.index, approval })),
		};
	} catch (error) {
		return stopRun(run, host, toFault(error));
	}
}

/** Lets a pass that n8n runs again take up its failed questions where they stopped. */
export function reopenFailed(run: Run): void {
	for (const question of run.questions) {
		if (question.ending?.finishReason === 'error' && question.setup !== undefined)
			delete question.ending;
	}
}
