import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { Fault, type FaultCode, toFault } from '../../core/fault';
import { digest } from '../../core/json';
import { lazy } from '../../core/memo';
import type { EarlierSend, Write } from '../../core/waiting/journal';
import { passNumber } from '../shared/internals/nodeContext';
import { openJournal } from '../shared/journal';
import type { Task } from './item';

export type Result = INodeExecutionData[] | Fault;

type Entry =
	| { outputs: INodeExecutionData[] }
	| { code: FaultCode; message: string; remedy: string; executionId: string };

interface Stored {
	pass: number;
	entries: Record<number, Entry>;
}

const SENT_EARLIER = {
	same: 'An earlier attempt at this execution may have sent this call, so it was not sent again',
	similar:
		'An earlier attempt at this execution may have sent this call with other arguments, so it was not sent',
};

/**
 * Guarantee 3 in the connector. Retry On Fail and "retry execution" run the whole node again, so it
 * remembers each call that reached the server until every item has succeeded. What a crash wipes
 * from that record is in the journal.
 */
export class Ledger {
	private readonly entries: Stored['entries'];
	private readonly journal = lazy(() => openJournal(this.context));

	constructor(private readonly context: IExecuteFunctions) {
		const state = context.getContext('node');
		const stored: Stored | undefined = state.ledger;
		this.entries = stored?.pass === passNumber(context) ? stored.entries : {};
		// n8n stores a stopped execution at once, so the record is in the context from the start.
		state.ledger = { pass: passNumber(context), entries: this.entries } satisfies Stored;
	}

	recall(index: number): Result | undefined {
		const entry = this.entries[index];
		if (!entry || 'outputs' in entry) return entry?.outputs;
		// A person who retries the execution may ask again for what the server itself refused.
		const isRetriedByHand =
			entry.code === 'rejected' && entry.executionId !== this.context.getExecutionId();
		return isRetriedByHand ? undefined : new Fault(entry.code, entry.message, entry.remedy);
	}

	/** Runs a task, unless it is a write that may have been sent before. */
	async runOnce(
		index: number,
		{ isCall, writeContent }: Task,
		run: () => Promise<Result>,
	): Promise<Result> {
		if (!isCall) return run();
		if (!writeContent) return this.note(index, await run());
		const write = { content: writeContent, group: digest(this.context.getNode().id) };
		const earlier = await this.enter(write).catch(toFault);
		if (earlier instanceof Fault) return earlier;
		if (earlier !== 'none') {
			const remedy = 'Its outcome is unknown. Check on the server whether it ran.';
			return this.note(index, new Fault('sentEarlier', SENT_EARLIER[earlier], remedy));
		}
		const journal = await this.journal();
		const result = await run();
		journal.noteSettled(write);
		return this.note(index, result);
	}

	forget(): void {
		delete this.context.getContext('node').ledger;
	}

	private async enter(write: Write): Promise<EarlierSend> {
		const journal = await this.journal();
		const earlier = await journal.findEarlierSend(write);
		if (earlier !== 'none') return earlier;
		return (await journal.enterWrite(write)) ? 'none' : 'same';
	}

	private note(index: number, result: Result): Result {
		if (!(result instanceof Fault)) {
			this.entries[index] = { outputs: result };
		} else if (!result.details.hadNoEffect) {
			const { code, message, remedy } = result;
			this.entries[index] = { code, message, remedy, executionId: this.context.getExecutionId() };
		}
		return result;
	}
}
