import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { answerOf } from '../../core/answer/answer';
import type { Run } from '../../core/run/state';
import { Fault } from '../../core/fault';
import { giveWay } from '../../core/timeLimit';
import type { Outgoing } from '../../core/waiting/dispatch';
import { attributeOutputTo } from '../shared/internals/nodeContext';
import { toNodeError } from '../shared/nodeError';
import { showWarnings } from '../shared/output';
import { pairedWith } from '../shared/pairing';
import { answerItems } from './answerItem';
import type { Origin } from './runStore';

export function approvalOutput(origin: Origin, outgoing: Outgoing[]): INodeExecutionData[][] {
	return [
		[],
		outgoing.map(({ question, approval }) => ({
			json: approval as IDataObject,
			pairedItem: pairedWith(origin.source, question),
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
	const faults = run.questions.flatMap(({ ending }) =>
		ending?.finishReason === 'error' ? ending.fault : [],
	);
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
	const itemOf = answerItems(context, origin, run);
	for (const [index, question] of run.questions.entries()) {
		await giveWay();
		const answer = answerOf(run, question);
		warnings.push(...answer.warnings);
		items.push(await itemOf(answer, index));
	}
	showWarnings(context, warnings);
	attributeOutputTo(context, origin.source);
	return [items, []];
}
