import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';

export async function runSubWorkflow(
	context: IExecuteFunctions,
	id: string,
	items: object[],
): Promise<void> {
	const { waitTill } = await context.executeWorkflow(
		{ id },
		items.map((json) => ({ json: json as IDataObject })),
	);
	if (waitTill)
		throw new Fault(
			'setup',
			'The sub-workflow parked at a node that waits',
			'Remove that node: it must run to its end.',
		);
}
