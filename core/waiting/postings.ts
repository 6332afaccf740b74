import type { Fault } from '../fault';
import { digest, type JsonObject } from '../json';
import { plural } from '../text';
import type { Approval } from './approval';
import {
	type Board,
	close,
	type Dispatched,
	type Effect,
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

export function possibleVotes(people: Person[]): number {
	return people.some(({ isGroup }) => isGroup)
		? Infinity
		: new Set(people.map(({ id }) => id)).size;
}

/** The setting for which it matters who in a group votes, so that the group's own link will not do. */
export function identityNeededBy({ excludedIds, portal, required }: Terms): string | undefined {
	if (excludedIds.length > 0) return 'Exclude Approvers';
	if (portal?.hasSignIn) return "the portal's sign-in";
	return required > 1 ? 'Approvals Required' : undefined;
}

/**
 * Whether a vote that was cast under other terms could have been cast under these. An escalation's
 * approver stands in for those who were asked first, and for nobody else.
 */
function countsUnder(terms: Terms, { by, inPlaceOf, isVerified }: Vote): boolean {
	if (terms.portal?.hasSignIn && !isVerified) return false;
	const standIns = inPlaceOf && inPlaceOf === routeOf(terms) ? terms.escalateTo : [];
	const voter = [...terms.approvers, ...standIns].find(({ id }) => id === by.id);
	return voter !== undefined && !(voter.isGroup && identityNeededBy(terms));
}

const earlierVotes = (entry: Entry): readonly Vote[] =>
	'posting' in entry ? entry.posting.votes : [];

function votesInAdvance({ standingVotes }: Board, entry: Entry, terms: Terms): Vote[] {
	const { call } = entry;
	const standing = standingVotes
		.filter(({ runId, toolKey }) => runId === call.runId && toolKey === call.toolKey)
		.map(({ vote }) => vote);
	const offered = [
		...(mayStand(call, terms) ? standing : []),
		...call.carriedVotes,
		...earlierVotes(entry),
	];
	const counting = offered.filter((vote) => countsUnder(terms, vote));
	return [...new Map(counting.map((vote) => [vote.by.id, vote])).values()];
}

/** A call that another wait node could not deliver keeps the record of that attempt. */
function postingFor(entry: Entry, arrival: Arrival, votes: readonly Vote[]): Posted['posting'] {
	const { nodeId, shown, origin } = arrival;
	const fresh = {
		nodeId,
		shown,
		origin,
		votes,
		voidVotes: [],
		askedOf: [],
		missed: [],
		earlierNodeIds: [],
	};
	if (!('posting' in entry)) return fresh;
	const { askedOf, missed, earlierNodeIds } = entry.posting;
	const passedOnBy = entry.posting.nodeId === nodeId ? [] : [entry.posting.nodeId];
	const voidVotes = [
		...entry.posting.voidVotes,
		...entry.posting.votes.filter((vote) => !votes.includes(vote)),
	];
	return {
		...fresh,
		voidVotes,
		askedOf,
		missed,
		earlierNodeIds: [...earlierNodeIds, ...passedOnBy],
	};
}

function yetToVote({ posting }: Posted, people: Person[]): Person[] {
	const voters = posting.votes.map(({ by }) => by);
	return people.filter((each) => !isAmong(voters, each));
}

/** Where an escalation has too few people to decide the call, the first approvers are asked again beside them. */
export function peopleToAsk(posted: Posted): Person[] {
	const { approvers, escalateTo, required } = posted.terms;
	if (!posted.isEscalated) return yetToVote(posted, approvers);
	const escalation = yetToVote(posted, escalateTo);
	if (posted.posting.votes.length + possibleVotes(escalation) >= required) return escalation;
	return [
		...escalation,
		...yetToVote(posted, approvers).filter((each) => !isAmong(escalation, each)),
	];
}

export function closeIfDecided(board: Board, posted: Posted): boolean {
	const { required } = posted.terms;
	const isDecided = countVotes(posted.posting.votes, required).result !== 'open';
	if (isDecided) close(board, posted, { kind: 'voted', required });
	return isDecided;
}

export function post(board: Board, entry: Entry, arrival: Arrival, terms: Terms): void {
	const { call } = entry;
	const posting = postingFor(entry, arrival, votesInAdvance(board, entry, terms));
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
	if (closeIfDecided(board, posted) || possibleVotes(terms.approvers) >= terms.required) return;
	const eligible = terms.approvers.length;
	close(board, posted, {
		kind: 'unasked',
		message: `It needs ${plural(terms.required, 'approval')}, and ${eligible ? `only ${plural(eligible, 'approver')}` : 'no approver'} may decide it`,
		remedy:
			'Name more approvers, or lower Approvals Required. A link that several people share is one vote, and none where Exclude Approvers names anybody or the portal asks for sign-in. A channel with buttons is asked only if Slack finds everybody who is excluded.',
		effect: 'blocksCall',
	});
}

/** For a call that nobody could be asked about, because of the node's settings or its channel. */
export function closeUnasked(
	board: Board,
	entry: Entry,
	arrival: Arrival,
	{ message, remedy }: Fault,
	effect: Effect,
): void {
	const posting = postingFor(entry, arrival, earlierVotes(entry));
	close(board, { call: entry.call, posting }, { kind: 'unasked', message, remedy, effect });
}

/** Escalates each call whose time is up or, with nobody to escalate to, lets it expire. */
export function closeOverdue(board: Board, now: number): void {
	for (const posted of postedEntries(board)) {
		const { asking, posting, terms } = posted;
		if (!asking || asking.expiresAt >= now) continue;
		for (const id of asking.requestIds) board.requests[id].ending = { kind: 'expired' };
		if (!posted.isEscalated && yetToVote(posted, terms.escalateTo).length > 0)
			board.entries[posting.shown.callId] = { ...posted, asking: null, isEscalated: true };
		else close(board, posted, { kind: 'expired' });
	}
}
