import { z } from 'zod';
import { jsonObject } from '../../storedShape';
import { progress } from '../callStep';

/** A question that is with a person. */
const asked = z.object({
	key: z.string(),
	/** For the fields that the answer leaves out. */
	defaults: jsonObject,
});

const round = { asked: z.array(asked), rounds: z.number() };

const task = z.object({
	kind: z.literal('task'),
	...round,
	taskId: z.string(),
	/** Moved on by the time spent waiting for people, which does not count. */
	startedAt: z.number(),
	polledAt: z.number(),
	intervalMs: z.number(),
	progress: progress.nullable(),
	/** When the polls began to fail, and how many have failed since. */
	trouble: z.object({ since: z.number(), polls: z.number() }).nullable(),
	/** A server may list a question for a while after its answer, and another process may still hold it. */
	answeredKeys: z.array(z.string()),
	/** Revision 2025-11-25: the fingerprint of the only session in which the keys mean anything. */
	askedIn: z.string().nullable(),
});

/** Parked executions store these, so every later release must read them. */
export const continuation = z.discriminatedUnion('kind', [
	/** The call is sent again, with the answers and with the server's own state, untouched. */
	z.object({ kind: z.literal('resend'), ...round, requestState: z.string().nullable() }),
	/** The call is sent again as it was, once its pages have been visited. */
	z.object({ kind: z.literal('visit'), ...round }),
	/** The call's request is still open, in the process that sent it. */
	z.object({ kind: z.literal('open'), ...round, request: z.string() }),
	task,
]);

export type OpenQuestion = z.output<typeof asked>;
export type TaskState = z.output<typeof task>;
export type CallState = z.output<typeof continuation>;
