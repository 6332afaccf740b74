import { isoTime } from '../clock';
import { memo } from '../memo';
import type { Board, Posted, Request, VoteSummary } from './board';
import { closeIfDecided, routeOf } from './postings';
import { type Awaited, awaitedCalls, type Decision, isSameSeries } from './requests';
import type { Person, Vote } from './vote';

/** One submission through one link. */
export interface Ballot {
	requestId: string;
	/** The name that the link was signed for. */
	approver: string;
	/** The Slack member who pressed a button. */
	member?: string;
	isVerified?: boolean;
	decisions: Decision[];
	at: number;
}

function voterOf({ approver: asked, voters }: Request, { approver, member }: Ballot): Person {
	if (voters === 'members' && member) return { id: member, name: member };
	// A request from state version 1 does not say whom it went to.
	return { id: asked.id || approver.toLowerCase(), name: approver };
}

function grantStanding(
	{ standingVotes }: Board,
	{ runId, toolKey }: Posted['call'],
	vote: Vote,
): void {
	const isGranted = standingVotes.some(
		(each) => each.runId === runId && each.toolKey === toolKey && each.vote.by.id === vote.by.id,
	);
	if (isGranted) return;
	const reason = `${vote.by.name} accepted this tool for the rest of the run.`;
	standingVotes.push({ runId, toolKey, vote: { ...vote, reason, isStanding: true } });
}

/** Returns the requests that no longer cover the call: the voter's own, and all others once it is decided. */
function castVote(board: Board, awaited: Awaited, vote: Vote, given: Decision): readonly string[] {
	const { call, posting, terms, asking, isEscalated } = awaited;
	const { reason, editedArgs, input, forRestOfRun } = given;
	const plain = { ...vote, ...(isEscalated && { inPlaceOf: routeOf(terms) }) };
	const cast = {
		...plain,
		...(reason && { reason }),
		...(editedArgs && { editedArgs }),
		...(input && { input }),
	};
	posting.votes = [...posting.votes, cast];
	if (forRestOfRun) grantStanding(board, call, plain);
	const before = asking.requestIds;
	const isOwn = (id: string): boolean => [vote.by.id, ''].includes(board.requests[id].approver.id);
	asking.requestIds = before.filter((id) => !isOwn(id));
	return closeIfDecided(board, awaited) ? before : before.filter(isOwn);
}

function summaryOf(by: Person, given: Decision[]): VoteSummary {
	const accepted = given.filter(({ decision }) => decision === 'accept').length;
	const wasEdited = given.some(({ editedArgs }) => editedArgs);
	return { by: by.name, accepted, rejected: given.length - accepted, wasEdited };
}

function otherOpenRequest(board: Board, requestId: string): string | undefined {
	return Object.keys(board.requests).find(
		(id) =>
			id !== requestId &&
			isSameSeries(board.requests[id], board.requests[requestId]) &&
			awaitedCalls(board, id).length > 0,
	);
}

export function castBallot(board: Board, ballot: Ballot): void {
	const { requestId, isVerified, decisions, at } = ballot;
	const request = board.requests[requestId];
	const by = voterOf(request, ballot);
	const byCall = new Map(decisions.map((decision) => [decision.callId, decision]));
	const answered = new Map<string, Decision[]>();
	for (const awaited of awaitedCalls(board, requestId)) {
		const given = byCall.get(awaited.posting.shown.callId);
		if (!given) continue;
		const vote: Vote = {
			by,
			decision: given.decision,
			at: isoTime(at),
			...(isVerified && { isVerified }),
		};
		for (const id of castVote(board, awaited, vote, given)) {
			memo(answered, id, (): Decision[] => []).push(given);
			if (awaited.posting.shown.kind !== 'input') continue;
			const reply = given.decision === 'accept' ? 'answered' : 'declined';
			(board.requests[id].replies ??= {})[given.callId] = { reply, by: by.name };
		}
	}
	for (const [id, given] of answered)
		board.requests[id].ending = { kind: 'decided', ...summaryOf(by, given) };
	if (ballot.member) return;
	request.ownVote = summaryOf(by, decisions);
	request.nextId = otherOpenRequest(board, requestId) ?? null;
}
