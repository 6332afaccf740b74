import { z } from 'zod';
import type { JsonObject } from '../json';
import { jsonObject } from '../storedShape';
import type { ToolResult } from './result';

export const progress = z.object({
	progress: z.number(),
	total: z.number().optional(),
	message: z.string().optional(),
});

/** What a server asks a person for in the middle of a call. All of its text is the server's own. */
export const inputRequest = z.discriminatedUnion('mode', [
	z.object({ mode: z.literal('form'), key: z.string(), message: z.string(), schema: jsonObject }),
	z.object({ mode: z.literal('url'), key: z.string(), message: z.string(), url: z.string() }),
]);

/** In MCP's words: a person declines, and a request that nobody answered is cancelled. */
export const inputAnswer = z.discriminatedUnion('action', [
	z.object({ action: z.literal('accept'), content: jsonObject.optional() }),
	z.object({ action: z.enum(['decline', 'cancel']) }),
]);

export type Progress = z.output<typeof progress>;
export type InputRequest = z.output<typeof inputRequest>;
export type InputAnswer = z.output<typeof inputAnswer>;
export type OnProgress = (progress: Progress) => void;

/** By the key of each request. */
export type InputAnswers = Record<string, InputAnswer>;

/** What it takes to carry a call on. Parked executions store it, and only `core/mcp` reads it. */
export type Continuation = JsonObject;

/** How far a call has come. */
export type CallStep =
	| { kind: 'result'; result: ToolResult }
	/** It has at least one request, and goes on when all of them are answered. */
	| { kind: 'input'; requests: InputRequest[]; continuation: Continuation }
	/** The server works on it, and is to be asked again after `pollMs`. */
	| { kind: 'task'; pollMs: number; progress: Progress | null; continuation: Continuation };

export interface Delivery {
	answers: InputAnswers;
	/** Told why, if the server does not get an answer although the call goes on. */
	onUnusedAnswer?: (why: string) => void;
}

/** A call that has begun, and what it waited for. A task that is only polled has no answers. */
export interface Resumption extends Delivery {
	continuation: Continuation;
}

export const STOPPED_WAITING = 'The server had stopped waiting for an answer, and did not get it.';
