import type { Fault } from '../fault';
import { digest, type JsonObject } from '../json';
import { plural } from '../text';
import type { Approval } from './approval';
import {
	type Board,
	close,
	type Dispatched,
	type Entry,
	type Posted,
	postedEntries,
	type Terms,
} from './board';
import { countVotes, type Person, type Vote } from './vote';

/** A call's item as it reaches a wait node. */
export interface Arrival {
	nodeId: string;
	shown: Approval;
	origin: JsonObject;
}

export function mayStand(
	{ alwaysAsks, isReadOnly }: Dispatched,
	{ standingApprovals }: Terms,
): boolean {
	if (alwaysAsks || standingApprovals === 'none') return false;
	return standingApprovals === 'all' || isReadOnly;
}

export const routeOf = ({ approvers }: Terms): string =>
	digest(approvers.map(({ id }) => id).toSorted());

const isAmong = (people: Person[], { id }: Person): boolean =>
	people.some((each) => each.id === id);

/** An escalation's approver stands in for those who were asked first, and for nobody else. */
function countsUnder(terms: Terms, { by, inPlaceOf }: Vote): boolean {
	return (
		isAmong(terms.approvers, by) || (isAmong(terms.escalateTo, by) && inPlaceOf === routeOf(terms))
	);
}

function votesInAdvance({ standingVotes }: Board, call: Dispatched, terms: Terms): Vote[] {
	const standing = standingVotes
		.filter(({ runId, toolKey }) => runId === call.runId && toolKey === call.toolKey)
		.map(({ vote }) => vote);
	const offered = [...(mayStand(call, terms) ? standing : []), ...call.carriedVotes];
	const counting = offered.filter((vote) => countsUnder(terms, vote));
	return [...new Map(counting.map((vote) => [vote.by.id, vote])).values()];
}

/** A call that another wait node could not deliver keeps the record of that attempt. */
function postingFor(entry: Entry, arrival: Arrival, votes: Vote[]): Posted['posting'] {
	const { nodeId, shown, origin } = arrival;
	const fresh = { nodeId, shown, origin, votes, askedOf: [], missed: [], earlierNodeIds: [] };
	if (!('posting' in entry)) return fresh;
	const { askedOf, missed, earlierNodeIds } = entry.posting;
	const passedOnBy = entry.posting.nodeId === nodeId ? [] : [entry.posting.nodeId];
	return { ...fresh, askedOf, missed, earlierNodeIds: [...earlierNodeIds, ...passedOnBy] };
}

/** Those who could still vote on the call, if they were asked now. */
export function peopleToAsk({ terms, posting, isEscalated }: Posted): Person[] {
	const voters = posting.votes.map(({ by }) => by);
	return (isEscalated ? terms.escalateTo : terms.approvers).filter(
		(each) => !isAmong(voters, each),
	);
}

export function closeIfDecided(board: Board, posted: Posted): boolean {
	const { required } = posted.terms;
	const isDecided = countVotes(posted.posting.votes, required).result !== 'open';
	if (isDecided) close(board, posted, { kind: 'voted', required });
	return isDecided;
}

export function post(board: Board, entry: Entry, arrival: Arrival, terms: Terms): void {
	const { call } = entry;
	const posting = postingFor(entry, arrival, votesInAdvance(board, call, terms));
	const posted: Posted = {
		stage: 'posted',
		call,
		posting,
		terms,
		asking: null,
		isEscalated: false,
		isResent: false,
	};
	board.entries[arrival.shown.callId] = posted;
	if (closeIfDecided(board, posted) || terms.approvers.length >= terms.required) return;
	const eligible = terms.approvers.length;
	close(board, posted, {
		kind: 'unasked',
		message: `It needs ${plural(terms.required, 'approval')}, and ${eligible ? `only ${plural(eligible, 'approver')}` : 'no approver'} may decide it`,
		remedy:
			'Name more approvers, or lower Approvals Required. A link that several people share is one vote, and none where Exclude Approvers names anybody.',
		effect: 'blocksCall',
		isError: false,
	});
}

/** For a call that nobody could be asked about, because of the node's settings or its channel. */
export function closeUnasked(
	board: Board,
	entry: Entry,
	arrival: Arrival,
	{ message, remedy }: Fault,
	effect: 'blocksCall' | 'failsQuestion',
): void {
	const votes = 'posting' in entry ? entry.posting.votes : [];
	board.entries[arrival.shown.callId] = {
		stage: 'closed',
		call: entry.call,
		posting: postingFor(entry, arrival, votes),
		closure: { kind: 'unasked', message, remedy, effect, isError: true },
	};
}

/** Escalates each call whose time is up or, if that could not decide it, lets it expire. */
export function closeOverdue(board: Board, now: number): void {
	for (const posted of postedEntries(board)) {
		const { asking, posting, terms } = posted;
		if (!asking || asking.expiresAt >= now) continue;
		for (const id of asking.requestIds) board.requests[id].ending = { kind: 'expired' };
		const escalated: Posted = { ...posted, asking: null, isEscalated: true };
		const couldBeAccepted = posting.votes.length + peopleToAsk(escalated).length >= terms.required;
		if (!posted.isEscalated && couldBeAccepted) board.entries[posting.shown.callId] = escalated;
		else close(board, posted, { kind: 'expired' });
	}
}
