import { allow, applyEvent, block } from '../calls/applyEvent';
import type { BegunCall, Call } from '../calls/call';
import { needsApproval } from '../calls/policy';
import { wasAbandoned } from '../calls/transition';
import { SENT_EARLIER, writeGroupOf, writeOf } from '../calls/writes';
import { randomId } from '../randomId';
import { latestCalls, openCalls, type Run, warn } from '../run/state';
import type { Host, Work } from '../run/work';
import { dropRun, entryOf } from './board';
import { takeBack } from './takeBack';
import { type Count, countVotes, type Vote } from './vote';

/** How the state that a pass was given stands to what has really happened. */
interface Past {
	/** "Retry execution". Otherwise n8n has written an older snapshot over a newer one. */
	isRetry: boolean;
	/** A pass has started from this state before, and may have sent any read. */
	wasPassRun: boolean;
	/** Nothing was journaled, so it may have sent any write too. */
	isUnrecorded: boolean;
}

const OVERWRITTEN =
	'n8n went back to an older state of this execution, so a decision about it may have been lost.';

function countOnBoard({ host }: Work, call: Call): Count | undefined {
	const entry = entryOf(host.board, call.id);
	if (entry?.stage !== 'closed' || entry.closure.kind !== 'voted') return undefined;
	return countVotes(entry.posting.votes, entry.closure.required);
}

function isExempt({ toolbox }: Work, call: Call): boolean {
	if (call.kind !== 'tool') return true;
	const { settings, tool } = toolbox.toolOf(call);
	return !needsApproval(settings, tool);
}

/** Any vote stores the execution anew, so what still waited for one in the last snapshot was never sent. */
function wasStillAwaited({ host }: Work, call: Call, { isRetry }: Past): boolean {
	const entry = entryOf(host.board, call.id);
	const { busySince } = host.board;
	return (
		isRetry && entry?.stage === 'posted' && (entry.asking?.expiresAt ?? Infinity) > (busySince ?? 0)
	);
}

async function mayHaveBeenSent(work: Work, call: Call, past: Past): Promise<boolean> {
	const write = writeOf(work, call);
	if (!write && isExempt(work, call)) return false;
	if (!write) return past.isUnrecorded || (past.wasPassRun && !wasStillAwaited(work, call, past));
	return past.isUnrecorded || (await work.host.journal.findEarlierSend(write)) === 'same';
}

/** Gives a call that may have run the acceptance under which it would have. */
function withAcceptance(work: Work, call: Call, count: Count | undefined): Call {
	const permitted = (each: Call, votes: Vote[]): Call =>
		applyEvent(work, each, { type: 'permitted', permit: { by: 'people', votes } });
	if (count?.result === 'accepted') return permitted(call, count.votes);
	if (count?.result !== 'edited') return call;
	return permitted(applyEvent(work, call, { type: 'edited', args: count.args, votes: [] }), [
		count.vote,
	]);
}

/** A poll repeats nothing, but an answer may have been sent already. */
function reconcileBegunCall(work: Work, call: BegunCall): void {
	if (call.on.kind === 'task') return;
	const reason =
		"it had begun, and an earlier attempt at this execution may have answered the server's question. Check on the server.";
	applyEvent(work, takeBack(work, call), { type: 'lost', reason });
}

/** An acceptance belongs to the execution in which it was given. A rejection stands, unless it came too late. */
async function reconcileCall(work: Work, open: Call, past: Past): Promise<void> {
	const count = countOnBoard(work, open);
	const wasRejectedInTime = past.isRetry && count?.result === 'rejected';
	const isLost = !wasRejectedInTime && (await mayHaveBeenSent(work, open, past));
	const call = takeBack(work, open);
	if (isLost) {
		applyEvent(work, withAcceptance(work, call, count), {
			type: 'lost',
			reason: SENT_EARLIER.same,
		});
	} else if (count?.result === 'rejected') {
		applyEvent(work, call, { type: 'rejected', decider: { by: 'people', votes: [count.vote] } });
	} else if (!isExempt(work, call)) {
		if (past.isRetry) applyEvent(work, call, { type: 'askedAfresh' });
		else block(work, call, OVERWRITTEN);
	}
}

/** The calls that never ran because their question failed, which a retry has taken up again. */
function reviveAbandoned(work: Work): void {
	for (const call of latestCalls(work.question).filter(wasAbandoned)) {
		const revived = applyEvent(work, call, { type: 'askedAfresh' });
		if (isExempt(work, revived)) allow(work, revived);
	}
}

/**
 * Guarantee 3: enters the pass in the journal before it acts. False if the state has a history that
 * it knows nothing of. Its open calls are then settled or put back, and the pass's input is void.
 */
export async function reconcileWithJournal(run: Run, host: Host, works: Work[]): Promise<boolean> {
	const isRetry = run.executionId !== host.executionId;
	const hasBegun = works.some(({ question }) => question.turns.length > 0);
	const wasPassRun = hasBegun && !(await host.journal.enterOnce(run.nextPassId));
	const past = { isRetry, wasPassRun, isUnrecorded: isRetry && run.predatesJournal };
	if (isRetry || wasPassRun) {
		for (const work of works) {
			if (isRetry) reviveAbandoned(work);
			for (const call of openCalls(work.question)) {
				if (call.state === 'begun') reconcileBegunCall(work, call);
				else await reconcileCall(work, call, past);
			}
		}
		dropRun(host.board, run.id);
	}
	run.executionId = host.executionId;
	run.nextPassId = randomId();
	run.predatesJournal = false;
	return !isRetry && !wasPassRun;
}

/** A write of an earlier attempt that the model did not ask for again has no row to tell of it. */
export async function warnOfUnmatchedWrites(work: Work): Promise<void> {
	const { journal } = work.host;
	if (!journal.isBehind || !(await journal.hasUnaccounted(writeGroupOf(work)))) return;
	warn(
		work.question,
		'An earlier attempt at this execution may have sent a write for this question that is not among its calls. Check on the server.',
	);
}
