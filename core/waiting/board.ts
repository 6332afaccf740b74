import { z } from 'zod';
import { progress } from '../mcp/callStep';
import { randomId } from '../randomId';
import { sharing } from '../sharing';
import { jsonObject } from '../storedShape';
import { eachInTurn } from '../timeLimit';
import { type Approval, isApproval } from './approval';
import { person, vote } from './vote';

const approval = z.custom<Approval>(isApproval);

const portal = z.object({
	/** As links give it. */
	url: z.string(),
	/** As the portal itself knows it, which is what tickets are signed for. */
	path: z.string(),
	hasSignIn: z.boolean(),
	hasSlackButtons: z.boolean(),
});

/** What a wait node's parameters say for one call. Those who are excluded are in neither list. */
const terms = z.object({
	approvers: z.array(person),
	escalateTo: z.array(person),
	/** For a Slack channel, whose members are not known until they vote. */
	excludedIds: z.array(z.string()),
	portal: portal.nullable(),
	required: z.number(),
	timeoutMs: z.number(),
	remindAfterMs: z.number().nullable(),
	allowEdits: z.boolean(),
	standingApprovals: z.enum(['readOnly', 'all', 'none']),
	subject: z.string(),
	context: z.string(),
	/** Whatever else the channel needs to send a message, such as the From address. */
	sender: z.string(),
});

/** A call at a wait node. */
const posting = z.object({
	nodeId: z.string(),
	/** The item as it arrived, which is what approvers see. */
	shown: approval,
	/** n8n's pairing of that item. */
	origin: jsonObject,
	votes: z.array(vote).readonly(),
	/** Given at an earlier wait node by people who do not count at this one. They are kept for the audit. */
	voidVotes: z.array(vote).readonly(),
	askedOf: z.array(z.string()).readonly(),
	missed: z.array(z.string()).readonly(),
	/** The wait nodes that it reached before, and that passed it on. */
	earlierNodeIds: z.array(z.string()).readonly(),
});

/** The present asking. There is none before the messages go out, nor at the start of an escalation. */
const asking = z.object({
	/** The requests that may still vote on the call. */
	requestIds: z.array(z.string()).readonly(),
	expiresAt: z.number(),
	remindAt: z.number().nullable(),
});

/** What becomes of a call that nobody was asked about. Under a Continue setting it is `passedOn`: another node may take it over. */
const effect = z.enum(['blocksCall', 'failsQuestion', 'passedOn']);

const closure = z.discriminatedUnion('kind', [
	z.object({ kind: z.literal('voted'), required: z.number() }),
	z.object({ kind: z.literal('expired') }),
	z.object({
		kind: z.literal('unasked'),
		message: z.string(),
		remedy: z.string(),
		effect,
	}),
]);

/** What the agent vouches for, out of reach of the nodes on the branch. */
const dispatched = z
	.object({
		runId: z.string(),
		/** The server's address and the tool's definition. */
		toolKey: z.string(),
		isReadOnly: z.boolean(),
		alwaysAsks: z.boolean(),
		carriedVotes: z.array(vote).readonly(),
	})
	.readonly();

const entry = z.discriminatedUnion('stage', [
	z.object({ stage: z.literal('sent'), call: dispatched }),
	/** A rule before the wait node had decided it. `ruling` is a digest of what it said. */
	z.object({ stage: z.literal('ruled'), call: dispatched, node: z.string(), ruling: z.string() }),
	z.object({
		stage: z.literal('posted'),
		call: dispatched,
		posting,
		terms,
		asking: asking.nullable(),
		isEscalated: z.boolean(),
		/** The agent has sent its item again, alone, to bring the execution back to the wait node. */
		isResent: z.boolean(),
	}),
	z.object({
		stage: z.literal('closed'),
		call: dispatched,
		posting,
		closure,
		isHandedBack: z.boolean(),
	}),
]);

const voteSummary = z.object({
	by: z.string(),
	accepted: z.number(),
	rejected: z.number(),
	wasEdited: z.boolean(),
});

const requestEnding = z.discriminatedUnion('kind', [
	z.object({ kind: z.literal('expired') }),
	/** The agent took its calls back, as when their question failed. */
	z.object({ kind: z.literal('withdrawn') }),
	voteSummary.extend({ kind: z.literal('decided') }),
]);

/** One approver's share of a round: one message and one link. */
const request = z.object({
	nodeId: z.string(),
	approver: person,
	/** Where a shared link arrived. Two spellings of one place are one approver. */
	place: z.string().optional(),
	sender: z.string(),
	portal: portal.nullable(),
	/** `members`: it is in a Slack channel, where each member who presses a button is a vote. */
	voters: z.enum(['link', 'members']),
	/** In the order of the message. */
	calls: z.array(approval),
	/** Whatever the channel needs to find its messages again. */
	receipts: z.array(jsonObject),
	/** A digest of what its messages say, for a channel that updates them. */
	announced: z.string(),
	/** What last took a call from it. */
	ending: requestEnding,
	/** By call id, who answered or declined each of its questions. */
	replies: z
		.record(z.string(), z.object({ reply: z.enum(['answered', 'declined']), by: z.string() }))
		.optional(),
	/** What was submitted through its own link. */
	ownVote: voteSummary.nullable(),
	/** The same approver's request before this one. */
	previousId: z.string().nullable(),
	/** After a vote: the request that the `next` link is for. It is set once. */
	nextId: z.string().nullable(),
});

const callOutcome = z.object({
	status: z.enum(['accepted', 'rejected', 'expired', 'allowed', 'blocked']),
	outcome: z.enum(['success', 'failed', 'unknown']).nullable(),
	approver: z.string().nullable(),
	durationMs: z.number().nullable(),
	wasEdited: z.boolean(),
});

/**
 * Where the agent and the wait nodes of an execution keep what waits. Items only say which call is
 * meant: votes and deadlines are here, where no other node can change them.
 */
export const board = z.object({
	version: z.literal(3),
	executionId: z.string(),
	/** Changes whenever the execution resumes, so that a copy from before can be told apart. */
	parkId: z.string(),
	/** While the execution runs, the approvers' clocks stand at this time. */
	busySince: z.number().nullable(),
	entries: z.record(z.string(), entry),
	requests: z.record(z.string(), request),
	/** How each call ended that somebody was asked about. They outlast the run, for its links. */
	outcomes: z.record(z.string(), callOutcome.readonly()),
	standingVotes: z.array(z.object({ runId: z.string(), toolKey: z.string(), vote })),
	/** By call id, the server's last word on each task that runs. */
	tasks: z.record(z.string(), progress.nullable()),
	/** When the agent next polls a task. It may have sent a task's item, to have the execution parked until then. */
	poll: z.object({ dueAt: z.number(), isOnBranch: z.boolean() }).nullable(),
});

export type Board = z.output<typeof board>;
export type Entry = z.output<typeof entry>;
export type Posted = Extract<Entry, { stage: 'posted' }>;
export type Closed = Extract<Entry, { stage: 'closed' }>;
export type Asking = z.output<typeof asking>;
export type Closure = z.output<typeof closure>;
export type Dispatched = z.output<typeof dispatched>;
export type Effect = z.output<typeof effect>;
export type Request = z.output<typeof request>;
export type CallOutcome = z.output<typeof callOutcome>;
export type Portal = z.output<typeof portal>;
export type VoteSummary = z.output<typeof voteSummary>;
export type Terms = z.output<typeof terms>;

export function emptyBoard(executionId: string): Board {
	return {
		version: 3,
		executionId,
		parkId: randomId(),
		busySince: null,
		entries: {},
		requests: {},
		outcomes: {},
		standingVotes: [],
		tasks: {},
		poll: null,
	};
}

/** An item may name any id, `constructor` included. */
export function entryOf({ entries }: Board, callId: string): Entry | undefined {
	return Object.hasOwn(entries, callId) ? entries[callId] : undefined;
}

export function postedEntries({ entries }: Board): Posted[] {
	return Object.values(entries).filter((each) => each.stage === 'posted');
}

/** Whether the call's item is on its way to a wait node or back to the agent. */
export function isOnBranch(each: Entry): boolean {
	if (each.stage === 'posted') return each.isResent;
	return each.stage !== 'closed' || each.isHandedBack;
}

export function close(
	on: Board,
	{ call, posting: at }: Pick<Posted, 'call' | 'posting'>,
	how: Closure,
): void {
	on.entries[at.shown.callId] = {
		stage: 'closed',
		call,
		posting: at,
		closure: how,
		isHandedBack: false,
	};
}

/** Has the calls of a board that is to be stored share the read-only parts in which they are equal. */
export async function shareAlikeEntries({ entries, outcomes }: Board): Promise<void> {
	const share = sharing();
	await eachInTurn(Object.keys(outcomes), (id) => (outcomes[id] = share(outcomes[id])));
	await eachInTurn(Object.values(entries), (each) => {
		each.call = share(each.call);
		if (!('posting' in each)) return;
		const at = each.posting;
		at.votes = share(at.votes);
		at.voidVotes = share(at.voidVotes);
		at.askedOf = share(at.askedOf);
		at.missed = share(at.missed);
		at.earlierNodeIds = share(at.earlierNodeIds);
		if (each.stage === 'posted' && each.asking)
			each.asking.requestIds = share(each.asking.requestIds);
	});
}

export function dropRun(on: Board, runId: string): void {
	for (const [callId, { call }] of Object.entries(on.entries))
		if (call.runId === runId) delete on.entries[callId];
	on.standingVotes = on.standingVotes.filter((standing) => standing.runId !== runId);
	on.poll = null;
}
