import { declineUnasked } from '../calls/answerInput';
import { applyEvent, block } from '../calls/applyEvent';
import { argumentProblem, fixedArgs } from '../calls/arguments';
import type { Call, Decider } from '../calls/call';
import { isoTime } from '../clock';
import { explanationOf, Fault } from '../fault';
import { digest, type JsonObject } from '../json';
import { abandon } from '../run/abandon';
import { latestCalls } from '../run/state';
import type { Work } from '../run/work';
import { giveWay } from '../timeLimit';
import { shownDigest } from './approval';
import { type Closed, type Entry, entryOf } from './board';
import { approvalFor, callsOnBranch, inputIdOf, waitingCalls } from './dispatch';
import { judgeInput } from './judgeInput';
import { type Returned, type ReturnedCall, ruleNodeOf, type Ruling } from './returned';
import { takeBack } from './takeBack';
import { countVotes, type Vote } from './vote';

type Verdict = Extract<Ruling, { kind: 'accept' | 'reject' }>;

const ALTERED = 'a node on the Approval branch altered it, so what was approved is not this call.';

/** Applies an edit. The result is settled if the new arguments cannot run, and otherwise still waits. */
function edit(work: Work, call: Call, args: JsonObject, votes: Vote[]): Call {
	const offered = work.toolbox.toolOf(call);
	const whole = { ...args, ...fixedArgs(work, offered) };
	if (digest(whole) === digest(call.args)) return call;
	const edited = applyEvent(work, call, { type: 'edited', args: whole, votes });
	const problem = argumentProblem(offered, whole);
	return problem ? block(work, edited, `after the edit, ${problem}`) : edited;
}

function ruleDecider({ host }: Work, node: string, { reason }: Verdict): Decider {
	return { by: 'rule', node, at: isoTime(host.clock.now()), ...(reason && { reason }) };
}

function applyRule(work: Work, call: Call, node: string, ruling: Verdict, item: JsonObject): Call {
	const decider = ruleDecider(work, node, ruling);
	if (ruling.kind === 'reject') return applyEvent(work, call, { type: 'rejected', decider });
	const wasAltered = (['server', 'tool', 'args'] as const).some(
		(key) => item[key] !== undefined && digest(item[key]) !== digest(call[key]),
	);
	if (wasAltered) return block(work, call, ALTERED);
	if ('problem' in ruling.edit) {
		const remedy = 'Give the whole arguments there, or leave the field out.';
		return block(work, call, `the "editedArgs" of "${node}" ${ruling.edit.problem}. ${remedy}`);
	}
	const edited = ruling.edit.kind === 'args' ? edit(work, call, ruling.edit.args, []) : call;
	if (edited.state === 'settled') return edited;
	return applyEvent(work, edited, { type: 'permitted', permit: decider });
}

/** Guarantee 2: a later node may still stop a call, under its own name, but can make nothing else run. */
function applyAcceptance(
	work: Work,
	call: Call,
	entry: Closed,
	required: number,
	returned: ReturnedCall,
): void {
	const { ruling, fromNode } = returned;
	const count = countVotes(entry.posting.votes, required);
	const votedArgs = count.result === 'edited' ? count.args : call.args;
	const laterEdit = ruling.kind === 'accept' ? ruling.edit : undefined;
	const isEditedUnseen =
		laterEdit?.kind === 'unusable' ||
		(laterEdit?.kind === 'args' && digest(laterEdit.args) !== digest(votedArgs));

	if (ruling.kind === 'reject') {
		applyEvent(work, call, { type: 'rejected', decider: ruleDecider(work, fromNode, ruling) });
	} else if (shownDigest(entry.posting.shown) !== shownDigest(approvalFor(work, call))) {
		block(work, call, ALTERED);
	} else if (isEditedUnseen) {
		block(work, call, `"${fromNode}" edited its arguments after the vote, and nobody saw them.`);
	} else if (count.result === 'edited') {
		// It still waits, and so goes down the branch again.
		const { by, decision, at, reason, isVerified, inPlaceOf } = count.vote;
		edit(work, call, count.args, [{ by, decision, at, reason, isVerified, inPlaceOf }]);
	} else if (count.result === 'accepted') {
		applyEvent(work, call, { type: 'permitted', permit: { by: 'people', votes: count.votes } });
	}
}

/** Whether any call of the question's turn has reached an approver, or is about to. */
function isAnybodyAsked({ question, host }: Work): boolean {
	return latestCalls(question).some(
		({ id, askedOf, state }) =>
			entryOf(host.board, id)?.stage === 'posted' ||
			state === 'begun' ||
			(askedOf.length > 0 && state === 'ready'),
	);
}

/** For a call that came back with no vote and no rule's decision. */
function leaveUndecided(work: Work, call: Call, entry: Entry, error: string | undefined): void {
	const closure = entry.stage === 'closed' ? entry.closure : undefined;
	if (closure?.kind === 'expired') {
		applyEvent(work, call, { type: 'expired' });
	} else if (
		closure?.kind === 'unasked' &&
		closure.effect === 'failsQuestion' &&
		!isAnybodyAsked(work)
	) {
		abandon(work, closure, true);
	} else if (closure?.kind === 'unasked') {
		// Workflows find such calls by these words, as the scheduled batch template does.
		const opening = closure.effect === 'passedOn' ? 'nobody could be asked. ' : '';
		block(work, call, opening + explanationOf(closure));
	} else if (error) {
		block(work, call, `a node on the Approval branch failed: ${error}`);
	} else {
		const fault = new Fault(
			'setup',
			`The call to ${call.tool} came back from the Approval branch with no decision, and nothing waited for one`,
			'Lead it through an enabled Wait for Approval node, or set its "decision" field to accept or reject.',
		);
		abandon(work, fault, true);
	}
}

/** A call that nobody was asked about is no expired one, unless the workflow has it passed on. */
function isOpenToRules(entry: Entry): boolean {
	return (
		entry.stage !== 'closed' ||
		entry.closure.kind !== 'unasked' ||
		entry.closure.effect === 'passedOn'
	);
}

/** A copy of the item from before the server's open question says nothing of that question. */
function isOutdated(call: Call, { kind, inputId }: JsonObject): boolean {
	if (call.state !== 'begun') return false;
	return kind === 'approval' || kind === 'task' || (inputId ?? inputIdOf(call)) !== inputIdOf(call);
}

function judgeCall(work: Work, waiting: Call, returned: ReturnedCall): void {
	const entry = entryOf(work.host.board, waiting.id);
	// It only passed through a wait node that is still waiting for its approvers.
	if (!entry || (entry.stage === 'posted' && !entry.isResent)) return;
	const { ruling, item } = returned;
	const call = takeBack(work, waiting);
	const rejection = call.votes.find(({ decision }) => decision === 'reject');
	if (call.state === 'begun') {
		judgeInput(work, call, entry, returned);
	} else if (rejection) {
		applyEvent(work, call, { type: 'rejected', decider: { by: 'people', votes: [rejection] } });
	} else if (ruling.kind === 'invalid') {
		abandon(work, ruling.fault, true);
	} else if (entry.stage === 'closed' && entry.closure.kind === 'voted') {
		applyAcceptance(work, call, entry, entry.closure.required, returned);
	} else if (ruling.kind === 'none' || !isOpenToRules(entry)) {
		leaveUndecided(work, call, entry, ruling.kind === 'none' ? ruling.error : undefined);
	} else {
		applyRule(work, call, ruleNodeOf(entry, returned), ruling, item);
	}
}

/** For when no node is left to run. Without this, the run would never end, and its finished answers be lost. */
export function blockDroppedCalls(work: Work): void {
	const reason =
		'a node on the Approval branch dropped it. Have that node reject the call instead.';
	for (const call of callsOnBranch(work, work.host.board)) {
		if (call.state === 'begun') declineUnasked(work, takeBack(work, call), reason);
		else block(work, takeBack(work, call), reason);
	}
}

/** Applies what came back from the Approval branch. Items of calls that no longer wait are dropped. */
export async function judge(works: Work[], returned: Returned[]): Promise<void> {
	const waiting = new Map(
		works.flatMap((work) => waitingCalls(work).map((call) => [call.id, { work, call }] as const)),
	);
	for (const each of returned) {
		await giveWay();
		if (each.kind === 'unreadable') {
			for (const work of works) abandon(work, each.fault, true);
			return;
		}
		const found = waiting.get(each.callId);
		if (!found || isOutdated(found.call, each.item)) continue;
		waiting.delete(each.callId);
		if (!found.work.question.ending) judgeCall(found.work, found.call, each);
	}
}
