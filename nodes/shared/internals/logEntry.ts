import {
	type IDataObject,
	type ISupplyDataFunctions,
	type ITaskData,
	NodeConnectionTypes,
} from 'n8n-workflow';
import { internals } from './nodeContext';

/** A row of n8n's log view, for something that is already over. */
export interface LogEntry {
	input: IDataObject;
	output: IDataObject | IDataObject[];
	timing: Pick<ITaskData, 'startTime' | 'executionTime'>;
	/** The editor colours a row red only if it has an error. */
	ending: Pick<ITaskData, 'executionStatus' | 'error'>;
}

/** n8n would time the entry itself and call it a success. It sends it to the editor only after this returns. */
export function addLogEntry(context: ISupplyDataFunctions, entry: LogEntry): void {
	const { index } = context.addInputData(NodeConnectionTypes.AiTool, [[{ json: entry.input }]]);
	context.addOutputData(NodeConnectionTypes.AiTool, index, [
		[entry.output].flat().map((json) => ({ json })),
	]);
	const task = internals(context).runExecutionData.resultData.runData[context.getNode().name];
	Object.assign(task?.[index] ?? {}, entry.timing, entry.ending);
}
