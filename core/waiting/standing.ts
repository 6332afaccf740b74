import { digest } from '../json';
import type { Progress } from '../mcp/callStep';
import { type Approval, shownDigest } from './approval';
import {
	type Board,
	type CallOutcome,
	type Closed,
	entryOf,
	type Posted,
	type Request,
} from './board';
import { countVotes } from './vote';

/** Where the execution is. `gone` has ended without being saved. */
export type Phase = 'parked' | 'running' | 'ended' | 'failed' | 'gone';

/** How a server's question was closed. */
export type InputReply = { reply: 'answered' | 'declined' | 'expired'; by: string | null };

export type Standing =
	| { state: 'waiting'; acceptedBy: string[]; approvalsRequired: number; wasEdited: boolean }
	| { state: 'running' }
	/** It runs as a task on its server, whose last word on it is `progress`. */
	| { state: 'working'; progress: Progress | null }
	/** It has begun, and its server waits for somebody's answer. */
	| { state: 'needsInput' }
	/** The server's question is closed, and the call has not ended yet. */
	| ({ state: 'replied' } & InputReply)
	/** On its way down the branch again, where it may meet other approvers. */
	| { state: 'edited' }
	/** Accepted, and behind an earlier call of its question that still waits. */
	| { state: 'queued' }
	| ({ state: 'ended' } & CallOutcome)
	/** The execution stopped, and nothing says what became of the call. */
	| { state: 'unknown' };

/** What an approver may know of a call that they were asked about. It holds nothing of the result. */
export type CallReport = Pick<Approval, 'callId' | 'server' | 'tool'> &
	Standing &
	Partial<InputReply>;

function notRun(status: CallOutcome['status'], approver: string | null): Standing {
	return { state: 'ended', status, outcome: null, approver, durationMs: null, wasEdited: false };
}

/** The agent has not judged it yet, or what it found is not stored yet. */
function standingOfClosed({ closure, posting }: Closed): Standing {
	if (closure.kind === 'unasked') return notRun('blocked', null);
	if (closure.kind === 'expired') return notRun('expired', null);
	const count = countVotes(posting.votes, closure.required);
	if (count.result === 'rejected') return notRun('rejected', count.vote.by.name);
	return { state: count.result === 'edited' ? 'edited' : 'running' };
}

/** How the request's question was closed, once it is. This stays with the request after the call has ended. */
function replyTo({ replies = {} }: Request, { callId }: Approval): InputReply {
	return Object.hasOwn(replies, callId) ? replies[callId] : { reply: 'expired', by: null };
}

/** For a call whose server has a question, which need not be what this request was about. */
function standingOfInput(entry: Posted | Closed, request: Request, asked: Approval): Standing {
	if (entry.stage === 'posted') return { state: 'needsInput' };
	if (shownDigest(entry.posting.shown) !== shownDigest(asked)) return { state: 'running' };
	return { state: 'replied', ...replyTo(request, asked) };
}

function standingWhileAlive(
	board: Board,
	request: Request,
	asked: Approval,
	phase: Phase,
): Standing {
	const entry = entryOf(board, asked.callId);
	if (entry && 'posting' in entry && entry.posting.shown.kind === 'input')
		return standingOfInput(entry, request, asked);
	if (Object.hasOwn(board.tasks, asked.callId))
		return { state: 'working', progress: board.tasks[asked.callId] };
	if (entry?.stage === 'closed') return standingOfClosed(entry);
	if (entry?.stage === 'posted') {
		const { votes, shown } = entry.posting;
		const wasEdited = shown !== asked && digest(shown.args) !== digest(asked.args);
		const acceptedBy = votes.map(({ by }) => by.name);
		return { state: 'waiting', acceptedBy, approvalsRequired: entry.terms.required, wasEdited };
	}
	if (!entry && Object.hasOwn(board.outcomes, asked.callId))
		return { state: 'ended', ...board.outcomes[asked.callId] };
	return { state: phase === 'parked' ? 'queued' : 'running' };
}

export function isOver(phase: Phase): boolean {
	return phase !== 'parked' && phase !== 'running';
}

/** A question that nobody answered has expired, unless it is still open or was taken back. */
function hasReply(
	{ replies = {}, ending }: Request,
	asked: Approval,
	{ state }: Standing,
): boolean {
	if (asked.kind !== 'input') return false;
	if (Object.hasOwn(replies, asked.callId)) return true;
	return state !== 'needsInput' && ending.kind !== 'withdrawn';
}

export function reportsOn(board: Board, request: Request, phase: Phase): CallReport[] {
	return request.calls.map((asked) => {
		const { callId, server, tool } = asked;
		const standing = standingWhileAlive(board, request, asked, phase);
		const reply = hasReply(request, asked, standing) && replyTo(request, asked);
		const call = { callId, server, tool, ...reply };
		if (standing.state === 'ended' || !isOver(phase)) return { ...call, ...standing };
		const last =
			standing.state === 'waiting' && phase !== 'gone' ? notRun('blocked', null) : undefined;
		return { ...call, ...(last ?? { state: 'unknown' }) };
	});
}
