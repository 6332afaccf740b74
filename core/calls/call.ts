import { z } from 'zod';
import { inputAnswer, type InputRequest, inputRequest, progress } from '../mcp/callStep';
import { content, reference } from '../storage/fileStore';
import { jsonObject } from '../storedShape';
import { vote } from '../waiting/vote';

const identity = z.object({
	id: z.string(),
	/** The provider's id for the call, and the name that the model used. */
	request: z.object({ id: z.string().optional(), name: z.string() }),
	/** `builtIn` calls are answered from the run's own data: they reach no server and have no audit row. */
	kind: z.enum(['tool', 'skill', 'builtIn']),
	/** An index into the setup's toolsets. Null for a tool that no toolset has. */
	toolset: z.number().nullable(),
	server: z.string(),
	tool: z.string(),
	args: z.unknown(),
	/** After an edit: what the model asked for. */
	requestedArgs: z.unknown().optional(),
	/** For the audit: every vote, void ones included, and everybody who was asked. */
	votes: z.array(vote).readonly(),
	askedOf: z.array(z.string()).readonly(),
});

const byRule = z.object({
	by: z.literal('rule'),
	node: z.string(),
	at: z.string(),
	reason: z.string().optional(),
});
const byPeople = z.object({ by: z.literal('people'), votes: z.array(vote).min(1) });
const decider = z.discriminatedUnion('by', [byRule, byPeople]);
const permit = z.discriminatedUnion('by', [
	z.object({ by: z.literal('policy') }),
	byRule,
	byPeople,
]);

const refusal = z.discriminatedUnion('status', [
	z.object({ status: z.literal('rejected'), decider }),
	z.object({ status: z.literal('expired') }),
	z.object({
		status: z.literal('blocked'),
		reason: z.string(),
		/** What had let it pass, before something else stopped it. */
		permit: permit.nullable(),
		/** Its question failed first. "Retry execution" may ask for it afresh. */
		wasAbandoned: z.boolean(),
	}),
]);

const notRun = z.object({ kind: z.literal('notRun'), refusal });

const file = z.object({ mimeType: z.string(), data: content, fileName: z.string().optional() });

const rawResult = z.object({ text: z.string(), data: z.unknown() });

const ran = z.object({
	kind: z.literal('ran'),
	permit,
	/** The server's own word, whatever became of the result. */
	outcome: z.enum(['success', 'failed']),
	durationMs: z.number().nullable(),
	/** Why it failed or, after a success, why the model was not given the result. */
	problem: z.string().optional(),
	/** The whole of a result that was cut. */
	wholeResult: content.optional(),
	/** In the one-call modes: the result without our notes, and its structured data. */
	raw: z.union([rawResult, reference]).optional(),
	files: z.array(file).optional(),
});

const mayHaveRun = z.object({
	kind: z.literal('mayHaveRun'),
	/** Null when the decision was lost together with the outcome. */
	permit: permit.nullable(),
	reason: z.string(),
	durationMs: z.number().nullable(),
});

/** What a call that has reached its server waits for. */
const pause = z.discriminatedUnion('kind', [
	z.object({
		kind: z.literal('input'),
		requests: z.array(inputRequest),
		answers: z.record(z.string(), inputAnswer),
	}),
	z.object({ kind: z.literal('task'), dueAt: z.number(), progress: progress.nullable() }),
]);

export const call = z.discriminatedUnion('state', [
	identity.extend({
		state: z.literal('waiting'),
		/** Its votes are those that came with the present arguments: after an edit, the editor's. */
		on: z.object({ kind: z.literal('approval'), votes: z.array(vote) }),
	}),
	identity.extend({ state: z.literal('ready'), permit }),
	/** It has reached its server, so it can no longer end as not run. */
	identity.extend({
		state: z.literal('begun'),
		permit,
		startedAt: z.number(),
		on: pause,
		continuation: jsonObject,
		/** What the server has asked so far and how it was answered, for the model and the audit. */
		notes: z.array(z.string()),
	}),
	identity.extend({
		state: z.literal('settled'),
		end: z.discriminatedUnion('kind', [notRun, ran, mayHaveRun]),
		/** The text that the model sees. */
		result: z.string(),
		executionId: z.string(),
	}),
]);

export type CallIdentity = z.output<typeof identity>;
export type Call = z.output<typeof call>;
export type ReadyCall = Extract<Call, { state: 'ready' }>;
export type BegunCall = Extract<Call, { state: 'begun' }>;
export type SettledCall = Extract<Call, { state: 'settled' }>;
export type Permit = z.output<typeof permit>;
export type Decider = z.output<typeof decider>;
export type Pause = z.output<typeof pause>;
export type RawResult = z.output<typeof rawResult>;
export type Ran = z.output<typeof ran>;

export function isSettled(each: Call): each is SettledCall {
	return each.state === 'settled';
}

/** The server's question that is to be answered next. They are asked one at a time. */
export function openRequestOf(each: Call): InputRequest | undefined {
	if (each.state !== 'begun' || each.on.kind !== 'input') return undefined;
	const { requests, answers } = each.on;
	return requests.find(({ key }) => !Object.hasOwn(answers, key));
}

/** What let a call pass, if anything has. */
export function permitOf(each: Call): Permit | null {
	if (each.state === 'waiting') return null;
	if (each.state !== 'settled') return each.permit;
	const { end } = each;
	if (end.kind !== 'notRun') return end.permit;
	return end.refusal.status === 'blocked' ? end.refusal.permit : null;
}

export function ranOf(each: Call): Ran | undefined {
	return each.state === 'settled' && each.end.kind === 'ran' ? each.end : undefined;
}
