import { type Decider, permitOf, type SettledCall } from './call';
import { reasonOf } from './transition';

export type CallStatus = 'accepted' | 'rejected' | 'expired' | 'allowed' | 'blocked';
export type Outcome = 'success' | 'failed' | 'unknown';

export type AuditRow = {
	callId: string;
	executionId: string;
	question: string;
	server: string;
	tool: string;
	args: string;
	requestedArgs: string | null;
	status: CallStatus;
	reason: string | null;
	approver: string | null;
	decidedAt: string | null;
	verified: boolean;
	votes: string;
	askedOf: string;
	outcome: Outcome | null;
	result: string;
	durationMs: number | null;
};

export function statusOf({ end }: SettledCall): CallStatus {
	if (end.kind === 'notRun') return end.refusal.status;
	if (!end.permit) return 'blocked';
	return end.permit.by === 'policy' ? 'allowed' : 'accepted';
}

export function outcomeOf({ end }: SettledCall): Outcome | null {
	if (end.kind === 'notRun') return null;
	return end.kind === 'ran' ? end.outcome : 'unknown';
}

export function durationOf({ end }: SettledCall): number | null {
	return end.kind === 'notRun' ? null : end.durationMs;
}

export function deciderOf(call: SettledCall): Decider | undefined {
	const { end } = call;
	if (end.kind === 'notRun' && end.refusal.status === 'rejected') return end.refusal.decider;
	const permit = permitOf(call);
	return permit && permit.by !== 'policy' ? permit : undefined;
}

function decisionFields(
	decider: Decider | undefined,
): Pick<AuditRow, 'approver' | 'decidedAt' | 'verified'> {
	if (!decider) return { approver: null, decidedAt: null, verified: false };
	if (decider.by === 'rule')
		return { approver: decider.node, decidedAt: decider.at, verified: false };
	return {
		approver: decider.votes.map(({ by }) => by.name).join(', '),
		decidedAt: decider.votes.map(({ at }) => at).reduce((a, b) => (a > b ? a : b)),
		verified: decider.votes.every(({ isVerified }) => isVerified),
	};
}

function auditedReason(call: SettledCall): string | undefined {
	const { end } = call;
	if (end.kind === 'mayHaveRun') return end.reason;
	if (end.kind === 'notRun' && end.refusal.status === 'blocked') return end.refusal.reason;
	const decider = deciderOf(call);
	return decider && reasonOf(decider);
}

export function auditRow(question: string, call: SettledCall): AuditRow {
	const votes = call.votes.map(({ by, decision, at }) => ({ approver: by.name, decision, at }));
	return {
		callId: call.id,
		executionId: call.executionId,
		question,
		server: call.server,
		tool: call.tool,
		args: JSON.stringify(call.args),
		requestedArgs: call.requestedArgs === undefined ? null : JSON.stringify(call.requestedArgs),
		status: statusOf(call),
		reason: auditedReason(call) ?? null,
		...decisionFields(deciderOf(call)),
		votes: JSON.stringify(votes),
		askedOf: JSON.stringify(call.askedOf),
		outcome: outcomeOf(call),
		result: call.result,
		durationMs: durationOf(call),
	};
}

/** What the workflow's owner should know of a call that did not go as asked. A rejection is an answer, and has none. */
export function warningAbout({ id, tool, server, end }: SettledCall): string | undefined {
	const call = `The call to ${tool}${server && ` of ${server}`} (${id})`;
	if (end.kind === 'mayHaveRun') return `${call} may have run: ${end.reason}`;
	if (end.kind === 'ran')
		return (
			end.problem && `${call} ${end.outcome === 'failed' ? 'failed:' : 'ran, but'} ${end.problem}`
		);
	if (end.refusal.status === 'blocked') return `${call} was blocked: ${end.refusal.reason}`;
	return end.refusal.status === 'expired' ? `${call} expired before it was decided.` : undefined;
}
