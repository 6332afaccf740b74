import { type INode, NodeApiError, NodeOperationError } from 'n8n-workflow';
import { toFault } from '../../core/fault';

export function toNodeError(node: INode, error: unknown, itemIndex?: number): NodeOperationError {
	const { message, remedy } = toFault(error);
	const nodeError = new NodeOperationError(node, message, { description: remedy, itemIndex });
	// n8n swaps any message that mentions a code such as ECONNRESET for a general one.
	nodeError.message = message;
	return nodeError;
}

/** The one place where a fault leaves a node's method, as n8n's own error. */
export async function reportingFaults<Result>(
	context: { getNode(): INode },
	work: () => Promise<Result>,
): Promise<Result> {
	return work().catch((error: unknown) =>
		Promise.reject(
			error instanceof NodeOperationError ? error : toNodeError(context.getNode(), error),
		),
	);
}

/** Under a searchable list, the editor shows the description of this one kind of error, and of no other. */
export async function reportingInLocator<Result>(
	context: { getNode(): INode },
	work: () => Promise<Result>,
): Promise<Result> {
	return work().catch((error: unknown) => {
		const { message, remedy } = toFault(error);
		const apiError = new NodeApiError(context.getNode(), {}, { message });
		return Promise.reject(Object.assign(apiError, { message, description: remedy }));
	});
}
