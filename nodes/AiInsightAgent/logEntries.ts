import type { ExecutionError, IDataObject } from 'n8n-workflow';
import type { AuditRow } from '../../core/calls/auditRow';
import type { Fault } from '../../core/fault';
import type { ModelReply } from '../../core/models/model';
import type { Charge } from '../../core/report/costOfRequest';
import { markup } from '../../core/review/html';
import { excerpt } from '../../core/text';
import type { LogEntry } from '../shared/internals/logEntry';

export interface ModelTurn {
	model: string;
	question: string;
	result: ModelReply | Fault;
	/** The reply's, and those of attempts that failed after they had used tokens. */
	charges: Charge[];
	startedAt: number;
	endedAt: number;
}

/** Enough to recognise a text that the execution holds elsewhere in full. */
const SHOWN_CHARACTERS = 120;

const SUCCESS: LogEntry['ending'] = { executionStatus: 'success' };

/** A whole node error would store the node and a stack with each entry. The editor renders the description as HTML. */
function failure(message: string, description: string): LogEntry['ending'] {
	const error = { message, description: markup`${excerpt(description)}`.markup };
	return { executionStatus: 'error', error: error as ExecutionError };
}

/** n8n has no status for rejected, expired or blocked. */
function endingOf({ tool, outcome, result }: AuditRow): LogEntry['ending'] {
	if (outcome === null) return { executionStatus: 'canceled' };
	if (outcome === 'success') return SUCCESS;
	return failure(`${tool} ${outcome === 'failed' ? 'failed' : 'may have run'}`, result);
}

export function callEntry(row: AuditRow, endedAt: number): LogEntry {
	const { tool, status, approver, outcome, ...rest } = row;
	const executionTime = row.durationMs ?? 0;
	return {
		// An error is shown in place of the output, so the input has the decision too.
		input: { tool, status, approver, args: row.args },
		output: { tool, status, approver, outcome, ...rest },
		timing: { startTime: endedAt - executionTime, executionTime },
		ending: endingOf(row),
	};
}

export function furtherCallsEntry(rows: AuditRow[], at: number): LogEntry {
	const failed = rows.filter(({ outcome }) => outcome !== null && outcome !== 'success').length;
	const input = { step: 'Further calls', calls: rows.length, failed };
	return { input, output: rows, timing: { startTime: at, executionTime: 0 }, ending: SUCCESS };
}

/** The editor finds tokens under these names, and adds them up for the agent and the execution. */
function tokenUsage(turns: ModelTurn[]): IDataObject {
	const used = turns.flatMap(({ charges }) => charges).map(({ usage }) => usage);
	const promptTokens = used.reduce((sum, { inputTokens }) => sum + inputTokens, 0);
	const completionTokens = used.reduce((sum, { outputTokens }) => sum + outputTokens, 0);
	return { promptTokens, completionTokens, totalTokens: promptTokens + completionTokens };
}

function timingOf(turns: ModelTurn[]): LogEntry['timing'] {
	const startTime = turns.reduce((first, turn) => Math.min(first, turn.startedAt), Infinity);
	const endTime = turns.reduce((last, turn) => Math.max(last, turn.endedAt), 0);
	return { startTime, executionTime: endTime - startTime };
}

export function turnEntry(turn: ModelTurn): LogEntry {
	const { model, question, result } = turn;
	const input = { step: 'Model turn', model, question: excerpt(question, SHOWN_CHARACTERS) };
	const timing = timingOf([turn]);
	const spent = { tokenUsage: tokenUsage([turn]) };
	if (result instanceof Error)
		return { input, output: spent, timing, ending: failure('No reply', result.message) };
	const output = {
		reply: excerpt(result.text, SHOWN_CHARACTERS),
		calls: result.calls.map(({ name }) => name).join(', '),
		...spent,
	};
	return { input, output, timing, ending: SUCCESS };
}

export function furtherTurnsEntry(turns: ModelTurn[]): LogEntry {
	const failed = turns.filter(({ result }) => result instanceof Error).length;
	return {
		input: { step: 'Further model turns' },
		output: { turns: turns.length, failed, tokenUsage: tokenUsage(turns) },
		timing: timingOf(turns),
		ending: SUCCESS,
	};
}

export function progressEntry(output: IDataObject, at: number): LogEntry {
	const timing = { startTime: at, executionTime: 0 };
	return { input: { step: 'Progress' }, output, timing, ending: SUCCESS };
}
