import { z } from 'zod';
import { Fault } from '../fault';
import { digest, isDeeperThan, isObject, type JsonObject, tryParseJson } from '../json';
import { LIMITS } from '../limits';
import { describeIssues } from '../storedShape';
import { asText, excerpt, plainKey } from '../text';
import type { Entry } from './board';

/** What an item's own fields say of its call. Only a rule's words are taken from there. */
export type Ruling =
	| { kind: 'none'; error?: string }
	| { kind: 'invalid'; fault: Fault }
	| { kind: 'reject'; reason?: string }
	| { kind: 'accept'; reason?: string; edit: Edit };

export type Edit =
	| { kind: 'none' }
	| { kind: 'args'; args: JsonObject }
	| { kind: 'blank' | 'unusable'; problem: string };

/** An item that came back to the agent from the Approval branch. */
export type Returned =
	| { kind: 'call'; callId: string; fromNode: string; ruling: Ruling; item: JsonObject }
	| { kind: 'unreadable'; fault: Fault };

export type ReturnedCall = Extract<Returned, { kind: 'call' }>;

export const verdict = z
	.string()
	.trim()
	.toLowerCase()
	.pipe(z.enum(['accept', 'reject']));

const ids = z.object({ insightRunId: z.string(), callId: z.string() });

/** Set nodes and forms give blank text or null for "nothing". */
export const isBlank = (value: unknown): boolean =>
	value === undefined || value === null || (typeof value === 'string' && !value.trim());

/** Arguments arrive as an object or as JSON text. */
export function readArgsObject(value: unknown): JsonObject | undefined {
	const args = typeof value === 'string' ? tryParseJson(value) : value;
	return isObject(args) && !isDeeperThan(args, LIMITS.schemaDepth) ? args : undefined;
}

/** An edit that went wrong must not pass for no edit, which would run the original arguments. */
function readEdit(item: JsonObject): Edit {
	const name = Object.keys(item).find((key) => /^editedarg(ument)?s$/.test(plainKey(key)));
	if (name === undefined) return { kind: 'none' };
	if (name !== 'editedArgs') return { kind: 'unusable', problem: `is misnamed as "${name}"` };
	if (isBlank(item.editedArgs)) return { kind: 'blank', problem: 'is blank' };
	const args = readArgsObject(item.editedArgs);
	return args ? { kind: 'args', args } : { kind: 'unusable', problem: 'is not a JSON object' };
}

export function readRuling(item: JsonObject): Ruling {
	if (isBlank(item.decision))
		return { kind: 'none', ...(!isBlank(item.error) && { error: excerpt(asText(item.error)) }) };
	const { data: decision } = verdict.safeParse(item.decision);
	const reason = isBlank(item.reason) ? undefined : asText(item.reason).trim();
	if (decision === 'reject') return { kind: 'reject', reason };
	if (decision === 'accept') return { kind: 'accept', reason, edit: readEdit(item) };
	const message = `A node on the Approval branch set "decision" to ${excerpt(JSON.stringify(item.decision))}`;
	return { kind: 'invalid', fault: new Fault('setup', message, 'Set it to accept or reject.') };
}

export function rulingDigest(ruling: Ruling): string {
	return digest(ruling);
}

/** The rule that gave a ruling. If a wait node has passed the item on since, that is not the last node. */
export function ruleNodeOf(entry: Entry, { ruling, fromNode }: ReturnedCall): string {
	return entry.stage === 'ruled' && entry.ruling === rulingDigest(ruling) ? entry.node : fromNode;
}

export function readReturned(item: JsonObject, runId: string, fromNode: string): Returned {
	const parsed = ids.safeParse(item);
	if (!parsed.success) {
		const fault = new Fault(
			'setup',
			`An item from the Approval branch is not a valid call (${describeIssues(parsed.error)})`,
			'Keep "insightRunId" and "callId" on every item (in a Set node, turn on Include Other Input Fields), and set "decision" to accept or reject.',
		);
		return { kind: 'unreadable', fault };
	}
	if (parsed.data.insightRunId === runId)
		return { kind: 'call', callId: parsed.data.callId, fromNode, ruling: readRuling(item), item };
	const fault = new Fault(
		'setup',
		'Calls of several runs came back together',
		'Remove the Merge node that joins them, or give each trigger an agent of its own.',
	);
	return { kind: 'unreadable', fault };
}
