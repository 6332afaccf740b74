import type { IExecuteFunctions } from 'n8n-workflow';
import { readReturned, type Returned } from '../../core/waiting/returned';
import { followedUpRun, holdingNodes } from '../shared/internals/storedExecution';
import type { Origin, RunStore, StoredRun } from './runStore';
import { approvalBranch } from './wiring';

/** What the agent's input is. */
export type PassInput =
	| { kind: 'questions' }
	| { kind: 'returnedCalls'; stored: StoredRun; returned: Returned[] }
	/** n8n runs a pass again that has already taken its input: Retry On Fail, or "retry execution". */
	| { kind: 'repeatedPass'; stored: StoredRun }
	/** Nothing came back from the Approval branch, and nothing more will. */
	| { kind: 'followUp'; stored: StoredRun }
	/** Calls of a run that has ended, or a follow-up that came before a Merge node gave up its calls. */
	| { kind: 'nothingToDo' };

function readFollowUp(context: IExecuteFunctions, stored: StoredRun | undefined): PassInput {
	const branch = approvalBranch(context);
	const mayStillReturn = holdingNodes(context).some((name) => branch.has(name));
	return stored && !mayStillReturn ? { kind: 'followUp', stored } : { kind: 'nothingToDo' };
}

export function readPassInput(
	context: IExecuteFunctions,
	store: RunStore,
	{ items, source }: Origin,
): PassInput {
	const retried = store.retried();
	if (retried) return { kind: 'repeatedPass', stored: retried };
	const followedUp = followedUpRun(items);
	if (followedUp)
		return readFollowUp(
			context,
			store.all().find(({ run }) => run.id === followedUp),
		);
	const fromNode = source?.previousNode ?? '';
	const runIds = new Set(items.map(({ json }) => json.insightRunId).filter(Boolean));
	// Items from the branch that lost their run id must not start over as new questions.
	const stored =
		runIds.size > 0
			? store.all().find(({ run }) => runIds.has(run.id))
			: store.all().findLast(() => approvalBranch(context).has(fromNode));
	if (!stored) return { kind: runIds.size > 0 ? 'nothingToDo' : 'questions' };
	const returned = items.map(({ json }) => readReturned(json, stored.run.id, fromNode));
	return { kind: 'returnedCalls', stored, returned };
}
