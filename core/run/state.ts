import { z } from 'zod';
import { type Call, call, isSettled, type SettledCall } from '../calls/call';
import type { Fault } from '../fault';
import { usage } from '../models/usage';
import { content } from '../storage/fileStore';
import { storedLevel } from '../net/limiter/level';
import { jsonObject } from '../storedShape';
import { agentSettings, modelApiName, toolsetSettings } from './settings';

/** Parked executions store a run, so a change to its shape needs a new version and a migration. */
export const STATE_VERSION = 3;

const tool = z.object({
	name: z.string(),
	title: z.string().optional(),
	description: z.string(),
	inputSchema: jsonObject,
	annotations: jsonObject,
});

/** As the server listed it, which is why its fields are taken as they come. */
export interface Skill {
	name: string;
	description: string;
	arguments: Array<{ name: string; description?: string; required?: boolean }>;
}

/** What a server offered when the run began. The questions keep to it until they end. */
const storedCatalog = z.object({
	name: z.string(),
	description: z.string(),
	address: z.string(),
	tools: z.array(tool),
	setAside: z.array(z.object({ name: z.string(), reason: z.string() })),
	instructions: z.string(),
	skills: z.array(z.custom<Skill>()),
	/** Tools that were found changed or gone after a wait. */
	changed: z.array(z.string()),
});

/** Signatures and caches bind to these bytes, so they are kept as they were sent, and a release may reword its own. */
const sentPrompt = z.object({
	defaultOpening: z.string(),
	sections: z.string(),
	tools: z.array(z.object({ name: z.string(), description: z.string(), schema: jsonObject })),
	/** The Output Schema as the API's structured output takes it, until an API refuses it. */
	outputFormat: jsonObject.optional(),
});

/** Settings that questions share. A run holds each distinct set once. */
const setup = z.object({
	agent: agentSettings,
	toolsets: z.array(z.object({ node: z.string(), catalog: z.number(), settings: toolsetSettings })),
	warnings: z.array(z.string()),
	/** The titles of the servers that were down. */
	leftOut: z.array(z.string()),
	/** Absent until a model is first asked. */
	prompt: sentPrompt.optional(),
});

const turn = z.object({
	/** What the model wrote beside its calls. */
	text: z.string(),
	calls: z.array(call),
	/** The provider's own form of the turn. Null when the arguments were mapped without a model, and its message when it is to be retold. */
	native: z.object({ api: modelApiName, message: z.unknown() }).nullable(),
	/** Our reply to a turn that had no calls and was not an acceptable answer. */
	feedback: z.string().optional(),
});

const ending = z.discriminatedUnion('finishReason', [
	z.object({
		finishReason: z.literal('answered'),
		output: z.string(),
		structuredOutput: z.unknown().optional(),
	}),
	z.object({ finishReason: z.literal('maxSteps'), output: z.string() }),
	z.object({
		finishReason: z.literal('error'),
		fault: z.object({ message: z.string(), remedy: z.string() }),
		/** Running the agent again would only hide a fault of the Approval branch. */
		isFromBranch: z.boolean(),
	}),
]);

/** One of the files on the question's item, which n8n keeps. */
const questionFile = z.object({ key: z.string(), fileName: z.string(), mimeType: z.string() });

/** How a question is put to the model, apart from its text and turns. */
const conversation = z.object({
	/** Sentences that follow the question, such as its date. */
	notes: z.array(z.string()).readonly(),
	files: z.array(questionFile).readonly(),
	usesFallback: z.boolean(),
	/** So many of the first turns are sent from their text and calls, and not in their own form. */
	retoldTurns: z.number(),
	/** So many of the first turns came before something earlier was shortened or left out. */
	turnsWithChangedPast: z.number(),
	/** By call id, the text that is sent in place of a result and its images. */
	replacedResults: z.record(z.string(), z.string()).readonly(),
	/** By call id, how many of a result's images are still sent, where that is not all. */
	keptImages: z.record(z.string(), z.number()).readonly(),
	/** Set once the context window has proved too small for Max Result Characters. */
	pageCharacters: z.number().nullable(),
});

/** `png` is base64. It is null for a chart of a release that drew none. */
const chart = z.object({
	configuration: jsonObject,
	title: z.string(),
	png: content.nullable(),
});

/** Its read-only parts may be shared with other questions, so they are replaced and never changed. */
const question = z.object({
	text: z.string(),
	/** Absent when the question's own settings were at fault, so that it never began. */
	setup: z.number().optional(),
	systemPrompt: z.string(),
	/** For each toolset, the values of its fixed arguments. */
	fixedValues: z.array(z.array(z.unknown()).readonly()).readonly(),
	mappedArgs: jsonObject.optional(),
	history: z.array(z.object({ role: z.enum(['user', 'assistant']), text: z.string() })).readonly(),
	turns: z.array(turn),
	charts: z.array(chart).readonly(),
	conversation,
	usage,
	/** The model of the latest reply. */
	model: z.string().nullable(),
	/** Null once a request had no known price. */
	costUsd: z.number().nullable(),
	warnings: z.array(z.string()).readonly(),
	/** How many of its calls an approver has been told the outcome of. */
	reportedCalls: z.number(),
	ending: ending.optional(),
	/** A digest of the reply that the memory already has. */
	remembered: z.string().optional(),
});

const budget = z.object({
	maxUsd: z.number().nullable(),
	maxTokens: z.number().nullable(),
	spentUsd: z.number(),
	spentTokens: z.number(),
	/** A reply that could not be counted, after which nobody knows what is left. */
	uncounted: z.object({ model: z.string(), lacks: z.enum(['price', 'tokens']) }).nullable(),
});

export const run = z.object({
	version: z.literal(STATE_VERSION),
	id: z.string(),
	executionId: z.string(),
	/** The next pass enters this in the journal. If it is there already, this state has come back. */
	nextPassId: z.string(),
	/** Parked by a release that kept no journal, which therefore proves nothing about its calls. */
	predatesJournal: z.boolean(),
	catalogs: z.array(storedCatalog),
	setups: z.array(setup),
	questions: z.array(question),
	budget: budget.nullable(),
	pace: z.object({ nextRequestAt: z.number() }),
	/** By a digest of the model or the server. */
	levels: z.record(z.string(), storedLevel),
});

export type StoredCatalog = z.output<typeof storedCatalog>;
export type SentPrompt = z.output<typeof sentPrompt>;
export type Setup = z.output<typeof setup>;
export type Turn = z.output<typeof turn>;
export type Ending = z.output<typeof ending>;
export type QuestionFile = z.output<typeof questionFile>;
export type Question = z.output<typeof question>;
export type Budget = z.output<typeof budget>;
export type Run = z.output<typeof run>;

export function newConversation(
	notes: string[] = [],
	files: QuestionFile[] = [],
): Question['conversation'] {
	return {
		notes,
		files,
		usesFallback: false,
		retoldTurns: 0,
		turnsWithChangedPast: 0,
		replacedResults: {},
		keptImages: {},
		pageCharacters: null,
	};
}

export function callsOf({ turns }: Question): Call[] {
	return turns.flatMap(({ calls }) => calls);
}

export function settledCalls(asked: Question): SettledCall[] {
	return callsOf(asked).filter(isSettled);
}

export function latestCalls({ turns }: Question): Call[] {
	return turns.at(-1)?.calls ?? [];
}

/** Only the last turn can have calls that are not settled. */
export function openCalls(asked: Question): Call[] {
	return latestCalls(asked).filter((each) => !isSettled(each));
}

export function warn(asked: Question, warning: string): void {
	if (!asked.warnings.includes(warning)) asked.warnings = [...asked.warnings, warning];
}

/** From now on, the model is sent this text in place of the call's result and its images. */
export function replaceResult({ conversation: sent }: Question, { id }: Call, text: string): void {
	sent.replacedResults = { ...sent.replacedResults, [id]: text };
}

export function failure(
	{ message, remedy }: Pick<Fault, 'message' | 'remedy'>,
	isFromBranch = false,
): Ending {
	return { finishReason: 'error', fault: { message, remedy }, isFromBranch };
}
