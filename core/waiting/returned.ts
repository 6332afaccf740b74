import { z } from 'zod/v4';
import { Fault } from '../fault';
import { isObject, type JsonObject, tryParseJson } from '../json';

/** Set nodes and forms give blank text or null for "nothing". */
function optional<Schema extends z.ZodType>(
	schema: Schema,
): z.ZodType<z.output<Schema> | undefined> {
	return z.preprocess(
		(value) => (value === '' || value === null ? undefined : value),
		schema.optional(),
	);
}

const verdict = z
	.string()
	.trim()
	.toLowerCase()
	.pipe(z.enum(['accept', 'reject']));

/** Passes the object itself on, since a copy would lose a key named `__proto__`. */
const jsonObject = z.preprocess(
	(value) => (typeof value === 'string' ? (tryParseJson(value) ?? value) : value),
	z.custom<JsonObject>(isObject, 'expected a JSON object'),
);

export const decisionShape = z.object({
	callId: z.string(),
	decision: verdict,
	reason: optional(z.string().trim().max(2_000)).optional(),
	editedArgs: optional(jsonObject).optional(),
});

const returningShape = decisionShape.extend({
	insightRunId: z.string(),
	decision: optional(verdict).optional(),
	reason: optional(z.coerce.string()).optional(),
	approver: optional(z.coerce.string()).optional(),
	decidedAt: optional(z.string()).optional(),
	expiresAt: z.iso.datetime().optional(),
	round: z
		.object({
			id: z.string(),
			nodeId: z.string(),
			executionId: z.string(),
			receipts: z.array(z.custom<JsonObject>(isObject)).optional(),
		})
		.optional(),
	shownDigest: z.string().optional(),
	missedApprovers: z.array(z.string()).optional(),
	undelivered: z.string().optional(),
	/** Set by a node's error output. */
	error: z.string().optional().catch(undefined),
	server: z.unknown().optional(),
	tool: z.unknown().optional(),
	args: z.unknown().optional(),
});

/** An item that came back to the agent from the Approval branch. */
export type ReturningCall = z.output<typeof returningShape>;

export function describeIssues({ issues }: z.ZodError): string {
	return issues
		.slice(0, 3)
		.map(({ path, message }) => `${path.join('.') || 'the body'}: ${message}`)
		.join('; ');
}

export function readReturningCall(item: unknown): ReturningCall {
	const parsed = returningShape.safeParse(item);
	if (parsed.success) return parsed.data;
	throw new Fault(
		'setup',
		`An item from the Approval branch is not a valid call (${describeIssues(parsed.error)})`,
		'Keep "insightRunId" and "callId" on every item (in a Set node, turn on Include Other Input Fields), and set "decision" to accept or reject.',
	);
}
