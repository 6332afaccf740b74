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
import type { Bypassing } from './admitCalls';

/** A node before this one may have set them, and they must not pass for an approver's. */
const DECISION_FIELDS = [
	'decision',
	'approver',
	'decidedAt',
	'reason',
	'editedArgs',
	'error',
	'undelivered',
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
	const { decision, at, reason, editedArgs } = votes[votes.length - 1];
	const approver = votes.map(({ by }) => by.name).join(', ');
	return {
		decision,
		approver,
		decidedAt: at,
		...(reason && { reason }),
		...(editedArgs && { editedArgs }),
	};
}

function errorOf({ closure }: Closed): string | undefined {
	return closure.kind === 'unasked' && closure.isError
		? `${closure.message}. ${closure.remedy}`
		: undefined;
}

/** n8n moves a lone `error` to the error output, and puts back the fields of the item that it is paired with. */
function errorItems(context: IExecuteFunctions, failed: Closed[]): INodeExecutionData[] {
	const source = failed.length > 0 ? originOf(failed[0]).sourceOverwrite : undefined;
	if (source) attributeOutputTo(context, source);
	// n8n looks them all up under one node. Those from another leave the next time.
	return failed
		.filter((entry) => originOf(entry).sourceOverwrite?.previousNode === source?.previousNode)
		.map((entry) => ({ json: { error: errorOf(entry) }, pairedItem: originOf(entry) }));
}

export function handBackOutput(
	context: IExecuteFunctions,
	closed: Closed[],
	{ ruled, diverted }: Bypassing,
	hasErrorBranch: boolean,
): INodeExecutionData[][] {
	const input = context.getInputData();
	const failed = new Set(hasErrorBranch ? closed.filter(errorOf) : []);
	return [
		[
			...ruled.map((item) => ({ ...input[item], pairedItem: { item } })),
			...closed
				.filter((entry) => !failed.has(entry))
				.map((entry) => itemFor(entry, outcomeFields(entry))),
			...errorItems(context, [...failed]),
			...diverted.map((item) => ({
				json: { error: 'Another node is asking about this call.' },
				pairedItem: { item },
			})),
		],
	];
}
