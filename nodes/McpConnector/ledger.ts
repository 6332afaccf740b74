import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { Fault, type FaultCode } from '../../core/fault';
import { passNumber } from '../shared/internals/nodeContext';

type Entry =
	| { outputs: INodeExecutionData[] }
	| { code: FaultCode; message: string; remedy: string; executionId: string };

interface Stored {
	pass: number;
	entries: Record<number, Entry>;
}

/**
 * Guarantee 3 in the connector. Retry On Fail and "retry execution" run the whole node again,
 * so it remembers each call that reached the server until every item has succeeded.
 */
export class Ledger {
	private readonly entries: Stored['entries'];

	constructor(private readonly context: IExecuteFunctions) {
		const stored = context.getContext('node').ledger as Stored | undefined;
		this.entries = stored?.pass === passNumber(context) ? stored.entries : {};
	}

	recall(index: number): INodeExecutionData[] | Fault | undefined {
		const entry = this.entries[index];
		if (!entry || 'outputs' in entry) return entry?.outputs;
		// A person who retries the execution may ask again for what the server itself refused.
		const isRetriedByHand =
			entry.code === 'rejected' && entry.executionId !== this.context.getExecutionId();
		return isRetriedByHand ? undefined : new Fault(entry.code, entry.message, entry.remedy);
	}

	note(index: number, result: INodeExecutionData[] | Fault): void {
		if (!(result instanceof Fault)) {
			this.entries[index] = { outputs: result };
		} else if (!result.details.hadNoEffect) {
			const { code, message, remedy } = result;
			this.entries[index] = { code, message, remedy, executionId: this.context.getExecutionId() };
		}
	}

	close(mayBeRetried: boolean): void {
		const state = this.context.getContext('node');
		if (mayBeRetried)
			state.ledger = { pass: passNumber(this.context), entries: this.entries } satisfies Stored;
		else delete state.ledger;
	}
}
