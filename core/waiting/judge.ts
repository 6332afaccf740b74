import { isoTime } from '../clock';
import { Fault } from '../fault';
import { digest, type JsonObject } from '../json';
import { type Approval, shownDigest } from './approval';
import type { ReturningCall } from './returned';
import { approvalFor } from './dispatch';
import { argumentProblem, fixedArgs } from '../calls/arguments';
import type { Work } from '../run/work';
import { block, settle } from '../calls/applyEvent';
import { type Call, openCalls, warn } from '../run/state';

function expire(work: Work, call: Call): void {
	settle(work, call, {
		status: 'expired',
		result: 'The call did not run: the request for approval expired before anybody decided.',
	});
}

/** Guarantee 2: a wait node vouches for what it showed, and a rule for the item that it judged. */
function wasAltered(work: Work, call: Call, item: ReturningCall): boolean {
	const original = approvalFor(work, call);
	if (item.shownDigest) return item.shownDigest !== shownDigest(original);
	if (item.round) return true;
	return (['server', 'tool', 'args'] as const).some(
		(key) => item[key] !== undefined && digest(item[key]) !== digest(original[key]),
	);
}

function accept(work: Work, call: Call, item: ReturningCall): void {
	if (wasAltered(work, call, item)) {
		return block(
			work,
			call,
			'a node on the Approval branch altered it, so what was approved is not this call.',
		);
	}
	if (item.editedArgs) {
		const offered = work.toolbox.toolOf(call);
		const edited: JsonObject = { ...item.editedArgs, ...fixedArgs(work, offered) };
		if (digest(edited) !== digest(call.args)) [call.requestedArgs, call.args] = [call.args, edited];
		const problem = argumentProblem(offered, edited);
		if (problem) return block(work, call, `after the approver's edit, ${problem}`);
	}
	Object.assign(call, { phase: 'cleared', status: 'accepted' });
}

function decide(work: Work, call: Call, item: ReturningCall, rule: string): void {
	if (item.decidedAt && item.expiresAt && Date.parse(item.decidedAt) > Date.parse(item.expiresAt))
		return expire(work, call);
	call.approver = item.approver || rule;
	call.decidedAt = item.decidedAt || isoTime(work.host.clock.now());
	call.reason = item.reason || undefined;
	if (item.decision === 'accept') return accept(work, call, item);
	const reason = call.reason ? ` The reason given: ${call.reason}` : '';
	settle(work, call, {
		status: 'rejected',
		reason: call.reason,
		result: `The call did not run: the approver rejected it.${reason}`,
	});
}

/** Judges one returning call, and returns it if it was woken early and has to wait on. */
function judgeCall(
	work: Work,
	call: Call,
	item: ReturningCall,
	rule: string,
): Approval | undefined {
	const { missedApprovers = [], expiresAt, round } = item;
	if (missedApprovers.length > 0)
		warn(work.question, `The request for approval did not reach: ${missedApprovers.join(', ')}.`);
	const undelivered = item.undelivered ?? (round ? undefined : item.error);
	if (item.decision) {
		decide(work, call, item, rule);
	} else if (undelivered) {
		warn(work.question, undelivered);
		block(work, call, `nobody could be asked. ${undelivered}`);
	} else if (!expiresAt || !round) {
		throw new Fault(
			'setup',
			`The call to ${call.tool} came back from the Approval branch with no decision, and nothing waited for one`,
			'Lead it through an enabled Wait for Approval node, or set its "decision" field to accept or reject.',
		);
	} else if (work.host.clock.now() >= Date.parse(expiresAt)) {
		expire(work, call);
	} else {
		return {
			...approvalFor(work, call),
			expiresAt,
			round,
			missedApprovers,
			shownDigest: item.shownDigest,
		};
	}
	return undefined;
}

/**
 * Applies what came back from the Approval branch. `rule` names the approver of a decision that
 * no wait node made. Calls that are settled or unknown are dropped.
 */
export function judge(
	works: Work[],
	items: ReturningCall[],
	rule: string,
): Array<{ work: Work; approval: Approval }> {
	const sent = new Map(
		works.flatMap((work) =>
			openCalls(work.question)
				.filter(({ phase }) => phase === 'sent')
				.map((call) => [call.id, { work, call }] as const),
		),
	);
	return items.flatMap((item) => {
		const { work, call } = sent.get(item.callId) ?? {};
		if (!work || !call) return [];
		sent.delete(item.callId);
		const approval = judgeCall(work, call, item, rule);
		return approval ? [{ work, approval }] : [];
	});
}

/**
 * Guarantee 3: "retry execution" starts from stored state under a new id, and the first execution
 * may have gone on to run any call that is open in that state.
 */
export function disown(work: Work, askedAfresh: Set<string>): void {
	const reason = `it belongs to execution ${work.run.executionId}, and never runs under another.`;
	for (const call of openCalls(work.question)) {
		if (askedAfresh.has(call.id)) block(work, call, reason);
		else
			settle(work, call, {
				status: call.status,
				reason,
				outcome: 'unknown',
				result: `The outcome is unknown, and the call may have run: ${reason} Do not repeat it.`,
			});
	}
}
