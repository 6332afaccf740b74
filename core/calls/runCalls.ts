import pLimit from 'p-limit';
import { toFault } from '../fault';
import { DEFAULTS } from '../limits';
import { groupsInOrder } from '../ordering';
import { openCalls } from '../run/state';
import type { Work } from '../run/work';
import type { ToolSource } from '../tools/toolSource';
import { declineUnasked, noteUnusedAnswer } from './answerInput';
import { applyEvent, block } from './applyEvent';
import { type BegunCall, type Call, isSettled, openRequestOf, type ReadyCall } from './call';
import { changeSinceShown } from './changeSinceShown';
import { sendCall } from './sendCall';
import { mayWrite, SENT_EARLIER, writeOf } from './writes';

/** The call's server or, as text, why it may not go there. */
async function checkedSource(work: Work, call: Call): Promise<ToolSource | string> {
	const { host, index, toolbox } = work;
	if (call.toolset === null) return 'no toolset has it.';
	try {
		const source = await host.source(index, toolbox.setup.toolsets[call.toolset].node);
		// A task that is only polled is sent nothing that anybody was shown.
		const isPoll = call.state === 'begun' && call.on.kind === 'task';
		const shown = call.kind === 'tool' && !isPoll ? toolbox.toolOf(call).tool : undefined;
		return (await changeSinceShown(source, toolbox.catalogOf(call.toolset), shown)) ?? source;
	} catch (error) {
		return `the server could not be checked first: ${toFault(error).explanation}`;
	}
}

async function start(work: Work, call: ReadyCall): Promise<Call> {
	const { audit, journal, signal } = work.host;
	const source = await checkedSource(work, call);
	await audit.flush();
	if (audit.failure || signal?.aborted) return call;
	if (typeof source === 'string') return block(work, call, source);

	const write = writeOf(work, call);
	const maySend = write ? await journal.enterWrite(write).catch(toFault) : true;
	if (maySend === false) return applyEvent(work, call, { type: 'lost', reason: SENT_EARLIER.same });
	if (maySend !== true)
		return block(work, call, `n8n's database could not record it first: ${maySend.explanation}`);
	const ending = await sendCall(work, call, source);
	if (write) journal.noteSettled(write);
	return applyEvent(work, call, ending);
}

async function carryOn(work: Work, call: BegunCall): Promise<Call> {
	const source = await checkedSource(work, call);
	if (work.host.signal?.aborted) return call;
	if (typeof source === 'string')
		return applyEvent(work, call, { type: 'lost', reason: `it had begun, but ${source}` });
	let current: Call = call;
	const event = await sendCall(work, call, source, (why) => {
		current = noteUnusedAnswer(work, current, why);
	});
	return applyEvent(work, current, event);
}

/** Returns the call as it is when it cannot move yet. */
async function move(work: Work, call: Call): Promise<Call> {
	const { clock, approvalBranch } = work.host;
	if (call.state === 'ready') return start(work, call);
	if (call.state !== 'begun') return call;
	if (call.on.kind === 'task') return call.on.dueAt <= clock.now() ? carryOn(work, call) : call;
	if (!openRequestOf(call)) return carryOn(work, call);
	if (approvalBranch !== 'none') return call;
	return declineUnasked(
		work,
		call,
		"the agent's Approval output does not lead back to it. Connect a Wait for Approval node.",
	);
}

async function moveAsFarAsPossible(work: Work, call: Call): Promise<Call> {
	const moved = await move(work, call);
	return moved === call ? call : moveAsFarAsPossible(work, moved);
}

function mayOverlap(work: Work, call: Call): boolean {
	return !mayWrite(work, call) || work.toolbox.toolOf(call).settings.concurrentWrites;
}

/**
 * Runs the turn's calls in the model's order. Read-only neighbours run together. A call that has
 * not ended holds back the writes after it, and a write that has not ended holds back everything.
 */
export async function runReadyCalls(work: Work): Promise<void> {
	let isBehindCall = false;
	let isBehindWrite = false;
	async function runCall(call: Call): Promise<void> {
		const isWrite = !mayOverlap(work, call);
		const isHeldBack = isWrite ? isBehindCall : isBehindWrite;
		if (!isHeldBack && isSettled(await moveAsFarAsPossible(work, call))) return;
		isBehindCall = true;
		isBehindWrite ||= isWrite;
	}
	const { concurrency = DEFAULTS.concurrency, limiters } = work.host;
	for (const group of groupsInOrder(openCalls(work.question), (call) => mayOverlap(work, call))) {
		const runGroup = (): Promise<void[]> => pLimit(concurrency).map(group, runCall);
		await (group.some((call) => mayWrite(work, call)) ? limiters.asWriter(runGroup) : runGroup());
	}
}
