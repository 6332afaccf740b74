import { digest, isObject, type JsonObject } from '../json';
import type { Progress } from '../mcp/callStep';

export type FinishedCall = {
	server: string;
	tool: string;
	status: string;
	outcome: string | null;
	durationMs: number | null;
};

/** What a call is on the branch for. */
export type Purpose =
	| { kind: 'approval' }
	/** It has begun, and its server asks for input, or for a visit to `url`. Both texts are the server's. `inputId` tells its questions apart. */
	| { kind: 'input'; inputId: string; message: string; url?: string }
	/** It runs as a task. The item only leads the execution to a wait node, to be parked there. */
	| { kind: 'task'; progress: Progress | null };

/** One item on the Approval branch. */
export type Approval = Purpose & {
	insightRunId: string;
	callId: string;
	question: string;
	/** What the model wrote beside the call. Nothing checks it. */
	rationale: string;
	server: string;
	tool: string;
	description: string;
	annotations: JsonObject;
	args: JsonObject;
	/** What an approver's edit is checked against or, for `input`, the values that they give. */
	inputSchema: JsonObject;
	fixedArgNames: string[];
	/** On a question's first item: its calls that finished since its last round. */
	finishedCalls?: FinishedCall[];
	/** Approvers have it already. The item only leads the execution to a wait node or the agent. */
	stillWaiting?: true;
};

export type ServerQuestion = Extract<Approval, { kind: 'input' }>;
export type Task = Extract<Approval, { kind: 'task' }>;

/** Nodes on the branch may have changed any other field, which `shownDigest` then gives away. */
export function isApproval(item: unknown): item is Approval {
	return (
		isObject(item) &&
		typeof item.insightRunId === 'string' &&
		typeof item.callId === 'string' &&
		typeof item.tool === 'string' &&
		isObject(item.args)
	);
}

export function shownDigest(call: Approval): string {
	const { insightRunId, callId, question, server, tool, description, annotations, args } = call;
	const rationale = call.rationale ?? '';
	return digest([
		insightRunId,
		callId,
		question,
		rationale,
		server,
		tool,
		description,
		annotations,
		args,
		...(call.kind === 'input' ? [call.message, call.url ?? '', call.inputSchema] : []),
	]);
}
