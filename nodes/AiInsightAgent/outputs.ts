import type {
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
	IPairedItemData,
} from 'n8n-workflow';
import { answerOf, filesOf } from '../../core/run/answer';
import type { Run } from '../../core/run/state';
import { Fault } from '../../core/fault';
import type { Approval } from '../../core/waiting/approval';
import { attributeOutputTo } from '../shared/internals/nodeContext';
import { toNodeError } from '../shared/nodeError';
import { binaryOf, showWarnings } from '../shared/output';
import type { Origin } from './runStore';

function pairedWith({ source }: Origin, item: number): IPairedItemData {
	return { item, ...(source && { sourceOverwrite: source }) };
}

export function approvalOutput(
	origin: Origin,
	approvals: Array<{ question: number; approval: Approval }>,
): INodeExecutionData[][] {
	return [
		[],
		approvals.map(({ question, approval }) => ({
			json: approval as IDataObject,
			pairedItem: pairedWith(origin, question),
		})),
	];
}

/** Throws if every question failed, unless the node is set to continue. */
export async function answerOutput(
	context: IExecuteFunctions,
	origin: Origin,
	run: Run,
): Promise<INodeExecutionData[][]> {
	const node = context.getNode();
	const faults = run.questions.flatMap(({ ending }) => ending?.fault ?? []);
	if (faults.length === run.questions.length && !context.continueOnFail()) {
		const [{ message, remedy }] = faults;
		const prefix = faults.length > 1 ? `All ${faults.length} questions failed. The first: ` : '';
		throw toNodeError(node, new Fault('model', prefix + message, remedy), 0);
	}
	const items: INodeExecutionData[] = [];
	const warnings =
		faults.length > 0
			? [
					`${faults.length} of ${run.questions.length} questions failed. The first: ${faults[0].message}`,
				]
			: [];
	for (const [index, question] of run.questions.entries()) {
		const answer = answerOf(run, question);
		const json =
			answer.errorMessage && node.onError === 'continueErrorOutput'
				? { error: answer.errorMessage, details: answer }
				: answer;
		warnings.push(...answer.warnings);
		items.push({
			json: json as IDataObject,
			...(await binaryOf(context, filesOf(question))),
			pairedItem: pairedWith(origin, index),
		});
	}
	showWarnings(context, warnings);
	attributeOutputTo(context, origin.source);
	return [items, []];
}
