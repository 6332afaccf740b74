import { digest, type JsonObject } from '../json';
import { plural } from '../text';

export type FinishedCall = {
	server: string;
	tool: string;
	status: string;
	outcome: string | null;
	durationMs: number | null;
};

/** What a wait node stamps on each call that it has asked about. */
export type RoundStamp = {
	id: string;
	nodeId: string;
	executionId: string;
	/** Whatever the channel needs to find its messages again. */
	receipts?: JsonObject[];
};

/** One item on the Approval branch. */
export type Approval = {
	insightRunId: string;
	callId: string;
	question: string;
	server: string;
	tool: string;
	description: string;
	annotations: JsonObject;
	args: JsonObject;
	/** What an approver's edit is checked against. */
	inputSchema: JsonObject;
	fixedArgNames: string[];
	/** On a question's first item: its calls that finished since its last round. */
	finishedCalls?: FinishedCall[];
	expiresAt?: string;
	round?: RoundStamp;
	shownDigest?: string;
	missedApprovers?: string[];
};

export type Decision = {
	callId: string;
	decision: 'accept' | 'reject';
	reason?: string;
	editedArgs?: JsonObject;
};

export function shownDigest(call: Approval): string {
	const { insightRunId, callId, question, server, tool, description, annotations, args } = call;
	return digest([insightRunId, callId, question, server, tool, description, annotations, args]);
}

export type Risk = 'destructive' | 'readOnly' | 'writes';

/** By the server's own hints, which nothing here can verify. */
export function riskOf({ annotations }: Approval): Risk {
	if (annotations?.destructiveHint === true) return 'destructive';
	return annotations?.readOnlyHint === true ? 'readOnly' : 'writes';
}

export const RISK_LABELS: Record<Risk, string> = {
	destructive: 'Destructive',
	readOnly: 'Read-only, says the server',
	writes: 'May change data',
};

export function decisionsInWords(decisions: Decision[]): string {
	const accepted = decisions.filter(({ decision }) => decision === 'accept').length;
	const rejected = decisions.length - accepted;
	if (decisions.length === 1) return accepted ? 'Accepted' : 'Rejected';
	return [
		accepted && `${plural(accepted, 'call')} accepted`,
		rejected && `${plural(rejected, 'call')} rejected`,
	]
		.filter(Boolean)
		.join(', ');
}
