import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { withoutParking } from './internals/subExecutions';

async function refuseParkedChild(): Promise<never> {
	throw new Fault(
		'setup',
		'The sub-workflow parked at a node that waits',
		'Remove that node: it must run to its end.',
	);
}

export async function runSubWorkflow(
	context: IExecuteFunctions,
	id: string,
	items: object[],
): Promise<void> {
	await withoutParking(context, { ofParkedChild: refuseParkedChild }).executeWorkflow(
		{ id },
		items.map((json) => ({ json: json as IDataObject })),
	);
}
