import { fixedArgs, schemaToCheck } from '../calls/arguments';
import { durationOf, outcomeOf, statusOf } from '../calls/auditRow';
import { type Call, isSettled, openRequestOf, type SettledCall } from '../calls/call';
import { alwaysAsks } from '../calls/policy';
import { digest, isObject } from '../json';
import { fingerprint, isReadOnly } from '../mcp/catalog';
import { memo } from '../memo';
import { callsOf, openCalls } from '../run/state';
import type { Asked } from '../run/work';
import { type Share, sharing } from '../sharing';
import { shorten } from '../text';
import { eachInTurn } from '../timeLimit';
import type { OfferedTool } from '../tools/toolbox';
import type { Approval, FinishedCall, Purpose } from './approval';
import { type Board, type Dispatched, entryOf, isOnBranch } from './board';

/** An item for the Approval output, with its question's place. */
export interface Outgoing {
	question: number;
	approval: Approval;
}

const RATIONALE_CHARACTERS = 2_000;

const toolKeys = new WeakMap<OfferedTool, string>();

const NO_FIELDS = { type: 'object', properties: {} };

/** Each answer adds a note, so no two questions of a call have the same id. */
export function inputIdOf(call: Call): string {
	return `${call.id}/${call.state === 'begun' ? call.notes.length : 0}`;
}

function purposeOf(call: Call, offered: OfferedTool): Purpose & Pick<Approval, 'inputSchema'> {
	if (call.state === 'begun' && call.on.kind === 'task')
		return { kind: 'task', progress: call.on.progress, inputSchema: NO_FIELDS };
	const request = openRequestOf(call);
	if (!request) return { kind: 'approval', inputSchema: schemaToCheck(offered) };
	const question = { kind: 'input', inputId: inputIdOf(call), message: request.message } as const;
	return request.mode === 'form'
		? { ...question, inputSchema: request.schema }
		: { ...question, url: request.url, inputSchema: NO_FIELDS };
}

export function approvalFor(asked: Asked, call: Call): Approval {
	const offered = asked.toolbox.toolOf(call);
	return {
		insightRunId: asked.run.id,
		callId: call.id,
		...purposeOf(call, offered),
		question: asked.question.text,
		rationale: shorten(asked.question.turns.at(-1)?.text.trim() ?? '', RATIONALE_CHARACTERS),
		server: call.server,
		tool: call.tool,
		description: offered.tool.description,
		annotations: offered.tool.annotations,
		args: isObject(call.args) ? call.args : {},
		fixedArgNames: Object.keys(fixedArgs(asked, offered)),
	};
}

export function dispatchedAs({ run, toolbox }: Asked, call: Call): Dispatched {
	const offered = toolbox.toolOf(call);
	const { tool, settings, toolset } = offered;
	return {
		runId: run.id,
		toolKey: memo(toolKeys, offered, () =>
			digest([toolbox.catalogOf(toolset).address, fingerprint(tool)]),
		),
		isReadOnly: isReadOnly(tool),
		alwaysAsks: alwaysAsks(settings, tool),
		carriedVotes: call.state === 'waiting' ? call.on.votes : [],
	};
}

export function finishedCall(call: SettledCall): FinishedCall {
	const { server, tool } = call;
	return {
		server,
		tool,
		status: statusOf(call),
		outcome: outcomeOf(call),
		durationMs: durationOf(call),
	};
}

/** The calls that finished since the last time, in order, so that each is reported once. */
function takeFinished({ question }: Asked): FinishedCall[] {
	const unreported = callsOf(question).slice(question.reportedCalls);
	const firstOpen = Math.max(
		0,
		unreported.findIndex((call) => !isSettled(call)),
	);
	question.reportedCalls += firstOpen;
	return unreported
		.slice(0, firstOpen)
		.filter(isSettled)
		.filter(({ kind }) => kind !== 'builtIn')
		.map(finishedCall);
}

/** The calls that wait for a decision, or for the answer to a server's question. */
export function waitingCalls({ question }: Asked): Call[] {
	return openCalls(question).filter((call) => call.state === 'waiting' || openRequestOf(call));
}

function sendNewCalls(asked: Asked, board: Board, share: Share): Outgoing[] {
	const unsent = waitingCalls(asked).filter(({ id }) => !entryOf(board, id));
	return unsent.map((call, position) => {
		board.entries[call.id] = { stage: 'sent', call: dispatchedAs(asked, call) };
		const report = position === 0 && { finishedCalls: share(takeFinished(asked)) };
		const approval = approvalFor(asked, call);
		const fixedArgNames = share(approval.fixedArgNames);
		return { question: asked.index, approval: { ...approval, fixedArgNames, ...report } };
	});
}

/**
 * The wait node has every call that still waits, so one of them is enough to bring the execution
 * back to it. Sending them all would store calls times votes items.
 */
function resendOneCall(questions: Asked[], board: Board): Outgoing[] {
	const posted = questions.flatMap((asked) =>
		waitingCalls(asked).flatMap((call) => {
			const entry = entryOf(board, call.id);
			return entry?.stage === 'posted' ? { asked, call, entry } : [];
		}),
	);
	if (posted.length === 0) return [];
	const { asked, call, entry } = posted.find((each) => each.entry.asking) ?? posted[0];
	entry.isResent = true;
	return [{ question: asked.index, approval: { ...approvalFor(asked, call), stillWaiting: true } }];
}

/** The question's calls whose items have left the agent or a wait node, and reached neither since. */
export function callsOnBranch(asked: Asked, board: Board): Call[] {
	return waitingCalls(asked).filter(({ id }) => {
		const entry = entryOf(board, id);
		return entry !== undefined && isOnBranch(entry);
	});
}

/** Puts the calls that need a decision on the Approval branch. Any item that is on it leads to another pass. */
export async function dispatch(questions: Asked[], board: Board): Promise<Outgoing[]> {
	const outgoing: Outgoing[] = [];
	const share = sharing();
	await eachInTurn(questions, (asked) => outgoing.push(...sendNewCalls(asked, board, share)));
	const isBranchBusy = questions.some((asked) => callsOnBranch(asked, board).length > 0);
	return isBranchBusy ? outgoing : resendOneCall(questions, board);
}
