import { Fault, toFault } from '../fault';
import { giveWay } from '../timeLimit';
import type { Approval } from './approval';
import { type Board, type Effect, type Entry, entryOf, type Terms } from './board';
import { type Arrival, closeUnasked, post } from './postings';
import { readRuling, rulingDigest } from './returned';

/** A wait node's input, and what its parameters say. */
export interface Reception {
	nodeId: string;
	fromNode: string;
	calls: Approval[];
	originOf(place: number): Arrival['origin'];
	termsAt(place: number): Promise<Terms>;
	/** What becomes of a call for which the parameters cannot be used. */
	badTerms: Effect;
	hasFallback: boolean;
}

/** The input's calls that are not for this node to ask about, by their place. */
export interface Bypassing {
	/** A rule has decided them. */
	ruled: number[];
	/** They wait at the node that this one's error output led them to. */
	diverted: number[];
	/** It runs as a task, and came only to have the execution parked. */
	task: number | undefined;
}

const IN_A_ROW = new Fault(
	'setup',
	'A call has already been through another Wait for Approval node',
	'Route each call to one of them with an IF node, and lead each back to the agent. For two approvers, use Approvals Required.',
);

/** The call has its approvals. Its question takes one person's answer, since two could differ. */
function forInput(terms: Terms): Terms {
	return { ...terms, required: 1, allowEdits: false, standingApprovals: 'none' };
}

function kindOfArrival(
	entry: Entry,
	shown: Approval,
	{ nodeId, hasFallback }: Reception,
): 'known' | 'diverted' | 'inARow' | 'ruled' | 'new' {
	if ('posting' in entry && entry.posting.nodeId === nodeId) return 'known';
	if (entry.stage === 'posted')
		return hasFallback && entry.posting.earlierNodeIds.includes(nodeId) ? 'diverted' : 'new';
	// A second node could pass on, or overrule, what the first one's approvers never accepted.
	if (entry.stage === 'closed' && entry.closure.kind !== 'unasked') return 'inARow';
	return readRuling(shown).kind === 'none' ? 'new' : 'ruled';
}

/** Puts the input's new calls on the board. One that is there already only brought the execution here. */
export async function admitCalls(board: Board, reception: Reception): Promise<Bypassing> {
	const { nodeId, fromNode, calls } = reception;
	const bypassing: Bypassing = { ruled: [], diverted: [], task: undefined };
	for (const [place, shown] of calls.entries()) {
		await giveWay();
		// By the board, since a node that picks its fields may have left out `kind`.
		if (board.poll && Object.hasOwn(board.tasks, shown.callId)) {
			board.poll.isOnBranch = false;
			bypassing.task = place;
		}
		const entry = entryOf(board, shown.callId);
		if (!entry || shown.kind === 'task') continue;
		const arrival: Arrival = { nodeId, shown, origin: reception.originOf(place) };
		switch (kindOfArrival(entry, shown, reception)) {
			case 'known':
				if (entry.stage === 'posted') entry.isResent = false;
				break;
			case 'diverted':
				bypassing.diverted.push(place);
				break;
			case 'inARow':
				closeUnasked(board, entry, arrival, IN_A_ROW, 'failsQuestion');
				break;
			case 'ruled': {
				// The agent would otherwise take this node for the rule.
				const ruling = rulingDigest(readRuling(shown));
				if (entry.stage === 'sent')
					board.entries[shown.callId] = {
						stage: 'ruled',
						call: entry.call,
						node: fromNode,
						ruling,
					};
				bypassing.ruled.push(place);
				break;
			}
			case 'new':
				await reception.termsAt(place).then(
					(terms) => post(board, entry, arrival, shown.kind === 'input' ? forInput(terms) : terms),
					(error: unknown) =>
						closeUnasked(board, entry, arrival, toFault(error), reception.badTerms),
				);
		}
	}
	return bypassing;
}
