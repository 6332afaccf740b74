import type { AuditRow } from '../../core/calls/auditRow';
import { toFault } from '../../core/fault';
import { memo } from '../../core/memo';
import type { Model } from '../../core/models/modelClient';
import type { Charge } from '../../core/report/costOfRequest';
import { openCalls, type Run } from '../../core/run/state';
import type { Toolset } from '../McpToolset/toolset';
import type { LogEntry } from '../shared/internals/logEntry';
import {
	callEntry,
	furtherCallsEntry,
	furtherTurnsEntry,
	type ModelTurn,
	progressEntry,
	turnEntry,
} from './logEntries';

/** Long enough for a burst of results to go out to the model first. */
const DELAY_MS = 40;

/** The rest of a pass's turns share one entry, so that a batch is not slowed down. */
const MOST_TURN_ENTRIES = 50;
/** Likewise for calls. n8n stores several times as much for an entry as for the row in it. */
const MOST_CALL_ENTRIES = 200;

/**
 * Shows one pass in n8n's log view. Only a sub-node can write there, so whatever has no toolset of its
 * own goes under the first. An entry costs n8n about as much as a request, so it waits its turn.
 */
export class LogView {
	private readonly waiting: Array<{ toolset: Toolset; entry: LogEntry }> = [];
	private readonly furtherTurns: ModelTurn[] = [];
	private readonly furtherCalls = new Map<Toolset | undefined, AuditRow[]>();
	private turnEntries = 0;
	private callEntries = 0;
	private timer?: NodeJS.Timeout;

	constructor(
		private readonly toolsets: Toolset[],
		private readonly run: Run,
	) {}

	/** n8n's own tools log the calls that run. */
	addCall(row: AuditRow, node: string | undefined): void {
		const toolset = this.toolsets.find((each) => each.node === node);
		if (!toolset && row.outcome) return;
		if (++this.callEntries > MOST_CALL_ENTRIES)
			memo(this.furtherCalls, toolset, (): AuditRow[] => []).push(row);
		else this.add(callEntry(row, Date.now()), toolset);
	}

	/** The same model, with its turns shown. Not for a Chat Model node, which logs its own. */
	showingTurns(model: Model, index: number): Model {
		const question = this.run.questions[index].text;
		return {
			...model,
			reply: async (settings, asking) => {
				const startedAt = Date.now();
				const charges: Charge[] = [];
				const onLostReply = (charge: Charge): void => {
					charges.push(charge);
					asking.onLostReply?.(charge);
				};
				const result = await model.reply(settings, { ...asking, onLostReply }).catch(toFault);
				if (!(result instanceof Error)) charges.push(result);
				const endedAt = Date.now();
				this.addTurn({ model: settings.model, question, result, charges, startedAt, endedAt });
				if (result instanceof Error) throw result;
				return result;
			},
		};
	}

	/** The editor says that no tool was used in the agent's nth pass unless a tool node has an nth entry. */
	end(pass: number): void {
		for (const [toolset, rows] of this.furtherCalls)
			this.add(furtherCallsEntry(rows, Date.now()), toolset);
		if (this.furtherTurns.length > 0) this.add(furtherTurnsEntry(this.furtherTurns.splice(0)));
		this.flush();
		const [first] = this.toolsets;
		if (!first || first.shownEntries > pass) return;
		const { questions } = this.run;
		const progress = {
			waitingCalls: questions.flatMap(openCalls).length,
			openQuestions: questions.filter(({ ending }) => !ending).length,
		};
		first.show(progressEntry(progress, Date.now()));
	}

	private addTurn(turn: ModelTurn): void {
		if (++this.turnEntries > MOST_TURN_ENTRIES) this.furtherTurns.push(turn);
		else this.add(turnEntry(turn));
	}

	private add(entry: LogEntry, toolset = this.toolsets.at(0)): void {
		if (!toolset) return;
		this.waiting.push({ toolset, entry });
		this.timer ??= setTimeout(() => this.flush(), DELAY_MS);
	}

	private flush(): void {
		clearTimeout(this.timer);
		this.timer = undefined;
		for (const { toolset, entry } of this.waiting.splice(0)) toolset.show(entry);
	}
}
