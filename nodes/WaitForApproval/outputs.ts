import type {
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
	IPairedItemData,
} from 'n8n-workflow';
import { type JsonObject, omit } from '../../core/json';
import type { Closed, Posted } from '../../core/waiting/board';
import { countVotes } from '../../core/waiting/vote';
import { attributeOutputTo } from '../shared/internals/nodeContext';
import type { Bypassing } from '../../core/waiting/admitCalls';

/** A node before this one may have set them, and they must not pass for an approver's. */
export const DECISION_FIELDS = [
	'decision',
	'approver',
	'decidedAt',
	'reason',
	'editedArgs',
	'input',
	'error',
	'undelivered',
	'stillWaiting',
];

const originOf = ({ posting }: Posted | Closed): IPairedItemData =>
	posting.origin as unknown as IPairedItemData;

export function itemFor(entry: Posted | Closed, fields: JsonObject = {}): INodeExecutionData {
	const json = { ...omit<unknown>(entry.posting.shown, DECISION_FIELDS), ...fields };
	return { json: json as IDataObject, pairedItem: originOf(entry) };
}

/** For the nodes that follow. The agent reads the votes from the board. */
function outcomeFields({ closure, posting }: Closed): JsonObject {
	if (closure.kind === 'expired') return {};
	if (closure.kind === 'unasked') return { undelivered: `${closure.message}. ${closure.remedy}` };
	const count = countVotes(posting.votes, closure.required);
	const votes = 'votes' in count ? count.votes : [count.vote];
	const { decision, at, reason, editedArgs, input } = votes[votes.length - 1];
	const approver = votes.map(({ by }) => by.name).join(', ');
	return {
		decision,
		approver,
		decidedAt: at,
		...(reason && { reason }),
		...(editedArgs && { editedArgs }),
		...(input && { input }),
	};
}

function errorOf({ closure }: Closed): string | undefined {
	return closure.kind === 'unasked' && closure.effect === 'passedOn'
		? `${closure.message}. ${closure.remedy}`
		: undefined;
}

/** Where the node's error output leads: nowhere, to nodes that lead on to the agent, or to a dead end such as an alert. */
export type ErrorBranch = 'none' | 'fallback' | 'deadEnd';

/** n8n looks the items of the error output up under one node, so only those that came from one can take it. */
function errorsOfOneSource(context: IExecuteFunctions, closed: Closed[]): Closed[] {
	const failed = closed.filter(errorOf);
	const source = failed.length > 0 ? originOf(failed[0]).sourceOverwrite : undefined;
	if (source) attributeOutputTo(context, source);
	return failed.filter(
		(entry) => originOf(entry).sourceOverwrite?.previousNode === source?.previousNode,
	);
}

export function handBackOutput(
	context: IExecuteFunctions,
	closed: Closed[],
	{ ruled, diverted }: Bypassing,
	errorBranch: ErrorBranch,
): INodeExecutionData[][] {
	const input = context.getInputData();
	const failed = errorBranch === 'none' ? [] : errorsOfOneSource(context, closed);
	const takenOver = new Set(errorBranch === 'fallback' ? failed : []);
	// n8n moves a lone `error` to the error output, and puts back the fields of the item that it is paired with.
	const errors = [
		...failed.map((entry) => ({ json: { error: errorOf(entry) }, pairedItem: originOf(entry) })),
		...diverted.map((item) => ({
			json: { error: 'Another node is asking about this call.' },
			pairedItem: { item },
		})),
	];
	return [
		[
			...ruled.map((item) => ({ ...input[item], pairedItem: { item } })),
			...closed
				.filter((entry) => !takenOver.has(entry))
				.map((entry) => itemFor(entry, outcomeFields(entry))),
			...errors,
		],
	];
}
