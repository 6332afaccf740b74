import { toFault } from '../../../core/fault';
import type { JsonObject } from '../../../core/json';
import type { Delivery } from './channel';

const AT_ONCE = 5;

/** Tells every approver, whether or not the others can be told. */
export async function tellEach(
	approvers: string[],
	tell: (approver: string) => Promise<JsonObject | void>,
): Promise<Delivery[]> {
	const { default: pLimit } = await import('p-limit');
	return pLimit(AT_ONCE).map(approvers, (approver) =>
		tell(approver).then(
			(receipt): Delivery => ({ approver, ...(receipt && { receipt }) }),
			(error: unknown): Delivery => ({ approver, fault: toFault(error) }),
		),
	);
}
