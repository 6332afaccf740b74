import type {
	IConnections,
	IExecuteData,
	IExecuteFunctions,
	INode,
	INodeExecutionData,
	INodeInputConfiguration,
	IRunExecutionData,
	ISourceData,
	ISupplyDataFunctions,
	IWebhookFunctions,
	IWorkflowExecuteAdditionalData,
	Workflow,
} from 'n8n-workflow';

/** The fields of n8n's node context that it does not document. Only this folder touches them. */
interface Internals {
	workflow: Workflow;
	node: INode;
	parentNode?: INode;
	runIndex: number;
	runExecutionData: IRunExecutionData;
	additionalData: IWorkflowExecuteAdditionalData;
	connectionInputData: INodeExecutionData[];
	inputData: IExecuteData['data'];
	executeData: IExecuteData;
}

export type RunningContext = IExecuteFunctions | ISupplyDataFunctions;

export type AnyContext = RunningContext | IWebhookFunctions;

export const internals = (context: AnyContext): Internals => context as unknown as Internals;

/** Stays the same when Retry On Fail or "retry execution" runs a node again. */
export function passNumber(context: RunningContext): number {
	return internals(context).runIndex;
}

/** `getChildNodes` does not say which output a child hangs on. */
export function canvas(context: AnyContext): {
	nodes: Record<string, INode>;
	connections: IConnections;
} {
	const { nodes, connectionsBySourceNode } = internals(context).workflow;
	return { nodes, connections: connectionsBySourceNode };
}

/** The input of a parked node. An expression could read it too, but copies all of it twice for each request. */
export function parkedInput(context: IWebhookFunctions): INodeExecutionData[] {
	return internals(context).connectionInputData;
}

/** The node that a sub-node is supplying. */
export function suppliedNode(context: RunningContext): INode | undefined {
	return internals(context).parentNode;
}

/** The credential as it is stored, with its expressions still in it. */
export function storedCredential(
	context: RunningContext,
	type: string,
	node = internals(context).node,
): Promise<object> {
	const { additionalData, executeData } = internals(context);
	const reference = node.credentials?.[type] ?? { id: null, name: type };
	return additionalData.credentialsHelper.getDecrypted(
		additionalData,
		reference,
		type,
		context.getMode(),
		executeData,
		true,
	);
}

/**
 * A view of the context whose input is the given items, for `getCredentials` and sub-nodes.
 * After a wait the real input is the decisions, and many sub-nodes read only the first item.
 */
export function withInput(
	context: IExecuteFunctions,
	items: INodeExecutionData[],
	source: ISourceData | null,
): IExecuteFunctions {
	const data = { main: [items] };
	const executeData = { ...context.getExecuteData(), data, source: source && { main: [source] } };
	const view: Pick<Internals, 'connectionInputData' | 'inputData' | 'executeData'> = {
		connectionInputData: items,
		inputData: data,
		executeData,
	};
	return Object.assign(Object.create(context), view);
}

/** Tells n8n the node's inputs, which it would otherwise work out from their expression for each view. */
export function declareInputs(context: IExecuteFunctions, inputs: INodeInputConfiguration[]): void {
	Object.defineProperty(context, 'nodeInputs', { value: inputs, configurable: true });
}

/** n8n's error routing looks an item up in the node's source, and loses every item if it is not there. */
export function attributeOutputTo(context: IExecuteFunctions, source: ISourceData | null): void {
	if (source) context.getExecuteData().source = { main: [source] };
}
