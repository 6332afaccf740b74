import type { JsonObject } from '../../json';
import { memo } from '../../memo';
import type { Approval } from '../../waiting/approval';
import { type Board, close, type Posted, type Request, type Terms } from '../../waiting/board';
import { dispatchedAs, waitingCalls } from '../../waiting/dispatch';
import type { Vote } from '../../waiting/vote';
import type { Run } from '../state';
import { unfinishedQuestions } from '../work';

/** Version 1 had no board: a wait node stamped its round, and then the decision, on the items. */
export type Version1Item = Approval & {
	round?: { id: string; nodeId: string; receipts?: JsonObject[] };
	expiresAt?: string;
	missedApprovers?: string[];
	decision?: Vote['decision'];
	approver?: string;
	decidedAt?: string;
	reason?: string;
	editedArgs?: JsonObject;
};

/** An item of the execution's stack, with n8n's pairing of it. */
export interface StackedItem {
	json: Version1Item;
	origin: JsonObject;
}

const TERMS: Terms = {
	approvers: [],
	escalateTo: [],
	excludedIds: [],
	portal: null,
	required: 1,
	timeoutMs: 0,
	remindAfterMs: null,
	allowEdits: true,
	standingApprovals: 'none',
	subject: '',
	context: '',
	sender: '',
};

/** All of a round's links share its id, and each is signed for its own approver. */
const EVERY_RECIPIENT = { id: '', name: '' };

function postStamped(
	board: Board,
	{ json, origin }: StackedItem,
	requests: Map<string, Request>,
): void {
	const {
		round,
		expiresAt,
		missedApprovers = [],
		decision,
		approver = '',
		decidedAt: at,
		reason,
		editedArgs,
	} = json;
	const entry = board.entries[json.callId];
	if (!round || !expiresAt || entry?.stage !== 'sent') return;
	const { nodeId, receipts = [] } = round;
	const posted: Posted = {
		stage: 'posted',
		call: entry.call,
		posting: {
			nodeId,
			shown: json,
			origin,
			votes: [],
			voidVotes: [],
			askedOf: [],
			missed: missedApprovers,
			earlierNodeIds: [],
		},
		terms: TERMS,
		asking: { requestIds: [round.id], expiresAt: Date.parse(expiresAt), remindAt: null },
		isEscalated: false,
		isResent: false,
	};
	board.entries[json.callId] = posted;
	const request = (): Request => ({
		nodeId,
		approver: EVERY_RECIPIENT,
		sender: '',
		portal: null,
		voters: 'link',
		calls: [],
		announced: '',
		ownVote: null,
		previousId: null,
		nextId: null,
		receipts,
		ending: { kind: 'expired' },
	});
	(board.requests[round.id] = memo(requests, round.id, request)).calls.push(json);
	if (!decision || !at) return;
	const vote = {
		by: { id: approver.toLowerCase(), name: approver },
		decision,
		at,
		reason,
		editedArgs,
	};
	posted.posting.votes = [...posted.posting.votes, vote];
	close(board, posted, { kind: 'voted', required: 1 });
}

/** Puts on the board the calls that version 1 had sent down the branch, so that their links stay good. */
export function postVersion1Calls(board: Board, run: Run, items: StackedItem[]): void {
	const onBranch = new Set(items.map(({ json }) => json.callId));
	for (const asked of unfinishedQuestions(run))
		for (const call of waitingCalls(asked).filter(({ id }) => onBranch.has(id)))
			board.entries[call.id] = { stage: 'sent', call: dispatchedAs(asked, call) };
	const requests = new Map<string, Request>();
	for (const item of items) postStamped(board, item, requests);
}
