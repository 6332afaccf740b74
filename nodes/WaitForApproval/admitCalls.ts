import type { IExecuteFunctions } from 'n8n-workflow';
import { Fault, toFault } from '../../core/fault';
import { type Approval, isApproval } from '../../core/waiting/approval';
import { type Board, type Entry, entryOf, type Terms } from '../../core/waiting/board';
import { type Arrival, closeUnasked, post } from '../../core/waiting/postings';
import { readRuling, rulingDigest } from '../../core/waiting/returned';
import { pairedWith } from '../shared/pairing';

/** The input's calls that are not for this node to ask about, by their place. */
export interface Bypassing {
	/** A rule has decided them. */
	ruled: number[];
	/** They wait at the node that this one's error output led them to. */
	diverted: number[];
}

export interface Reception {
	termsAt(item: number): Promise<Terms>;
	/** What becomes of a call for which the node's parameters cannot be used. */
	badTerms: 'blocksCall' | 'failsQuestion';
	hasErrorBranch: boolean;
}

function inputCalls(context: IExecuteFunctions): Approval[] {
	return context.getInputData().map(({ json }, place) => {
		if (isApproval(json)) return json;
		throw new Fault(
			'setup',
			`Item ${place + 1} is not a tool call from the AI Insight Agent`,
			"Connect this node to the agent's Approval output. A Set node in between needs Include Other Input Fields.",
		);
	});
}

/** In a row, the second node could pass on, or overrule, what the first one's approver never accepted. */
function wasDecidedElsewhere(entry: Entry, nodeId: string): boolean {
	return (
		entry.stage === 'closed' && entry.posting.nodeId !== nodeId && entry.closure.kind !== 'unasked'
	);
}

const IN_A_ROW = new Fault(
	'setup',
	'A call has already been through another Wait for Approval node',
	'Route each call to one of them with an IF node, and lead each back to the agent. For two approvers, use Approvals Required.',
);

/** Puts the input's new calls on the board. Those that are there already only brought the execution here. */
export async function admitCalls(
	context: IExecuteFunctions,
	board: Board,
	reception: Reception,
): Promise<Bypassing> {
	const nodeId = context.getNode().id;
	const source = context.getInputSourceData();
	const bypassing: Bypassing = { ruled: [], diverted: [] };
	for (const [place, shown] of inputCalls(context).entries()) {
		const entry = entryOf(board, shown.callId);
		if (!entry) continue;
		const arrival: Arrival = { nodeId, shown, origin: { ...pairedWith(source, place) } };
		const ruling = readRuling(shown);
		if ('posting' in entry && entry.posting.nodeId === nodeId) {
			if (entry.stage === 'posted') entry.isResent = false;
		} else if (
			entry.stage === 'posted' &&
			reception.hasErrorBranch &&
			entry.posting.earlierNodeIds.includes(nodeId)
		) {
			bypassing.diverted.push(place);
		} else if (wasDecidedElsewhere(entry, nodeId)) {
			closeUnasked(board, entry, arrival, IN_A_ROW, 'failsQuestion');
		} else if (entry.stage !== 'posted' && ruling.kind !== 'none') {
			// The agent would otherwise take this node for the rule.
			if (entry.stage === 'sent')
				board.entries[shown.callId] = {
					stage: 'ruled',
					call: entry.call,
					node: source.previousNode,
					ruling: rulingDigest(ruling),
				};
			bypassing.ruled.push(place);
		} else {
			try {
				post(board, entry, arrival, await reception.termsAt(place));
			} catch (error) {
				closeUnasked(board, entry, arrival, toFault(error), reception.badTerms);
			}
		}
	}
	return bypassing;
}
