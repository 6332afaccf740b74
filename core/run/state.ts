import { Fault } from '../fault';
import type { JsonObject } from '../json';
import type { SetAsideTool, Tool } from '../mcp/catalog';
import type { ResultFile } from '../mcp/result';
import type { Usage } from '../models/model';
import type { AgentSettings, ToolsetSettings } from './settings';

/** Parked executions store a run, so a change to its shape needs a new version and a migration. */
export const STATE_VERSION = 1;

export interface Skill {
	name: string;
	description: string;
	arguments: Array<{ name: string; description?: string; required?: boolean }>;
}

/** What a server offered when the run began. The questions keep to it until they end. */
export interface StoredCatalog {
	name: string;
	description: string;
	address: string;
	tools: Tool[];
	setAside: SetAsideTool[];
	instructions: string;
	skills: Skill[];
	/** Tools that were found changed or gone after a wait. */
	changed: string[];
}

export interface StoredToolset {
	/** The name of the sub-node. */
	node: string;
	catalog: number;
	settings: ToolsetSettings;
}

/** Settings that questions share. A run holds each distinct set once. */
export interface Setup {
	agent: AgentSettings;
	toolsets: StoredToolset[];
	warnings: string[];
	/** The titles of the servers that were down. */
	leftOut: string[];
}

export type CallStatus = 'accepted' | 'rejected' | 'expired' | 'allowed' | 'blocked';
export type Outcome = 'success' | 'failed' | 'unknown';

export interface Call {
	id: string;
	/** The provider's id for the call, and the name that the model used. */
	request: { id?: string; name: string };
	/** `helper` calls are answered from the run's own data: they reach no server and have no audit row. */
	kind: 'tool' | 'skill' | 'helper';
	/** `pending` needs a decision, `sent` is on the Approval branch, and `cleared` may run. */
	phase: 'pending' | 'sent' | 'cleared' | 'started' | 'settled';
	/** An index into the setup's toolsets. Absent for a tool that does not exist. */
	toolset?: number;
	server: string;
	tool: string;
	args: unknown;
	requestedArgs?: unknown;
	status?: CallStatus;
	reason?: string;
	approver?: string;
	decidedAt?: string;
	outcome?: Outcome;
	/** The text that the model sees. */
	result?: string;
	/** The whole of a result that was cut. */
	wholeResult?: string;
	/** In the one-call modes: the result without our notes, and its structured data. */
	raw?: { text: string; data: unknown };
	files?: ResultFile[];
	durationMs?: number;
	/** The execution in which it was settled. */
	executionId?: string;
}

export interface Turn {
	/** The provider's own message. Absent when the arguments were mapped without a model. */
	native?: unknown;
	calls: Call[];
	/** Our reply to a turn that had no calls and was not an acceptable answer. */
	feedback?: string;
}

export interface Ending {
	finishReason: 'answered' | 'maxSteps' | 'error';
	output: string;
	fault?: { message: string; remedy: string };
	structuredOutput?: unknown;
	chart?: JsonObject;
}

export interface Question {
	text: string;
	/** Absent when the question's own settings were at fault, so that it never began. */
	setup?: number;
	systemPrompt: string;
	/** For each toolset, the values of its fixed arguments. */
	fixedValues: unknown[][];
	mappedArgs?: JsonObject;
	history: Array<{ role: 'user' | 'assistant'; text: string }>;
	turns: Turn[];
	usage: Usage;
	warnings: string[];
	/** How many of its calls an approver has been told the outcome of. */
	reportedCalls: number;
	ending?: Ending;
}

export interface Run {
	version: typeof STATE_VERSION;
	id: string;
	executionId: string;
	catalogs: StoredCatalog[];
	setups: Setup[];
	questions: Question[];
	pace: { nextRequestAt: number };
}

export function assertReadable({ version }: { version: number }): void {
	if (version === STATE_VERSION) return;
	const message = `This run was parked by a newer release of the package (state version ${version})`;
	throw new Fault('setup', message, 'Install the same release on every n8n process.');
}

export function callsOf({ turns }: Question): Call[] {
	return turns.flatMap(({ calls }) => calls);
}

/** Only the last turn can have calls that are not settled. */
export function openCalls({ turns }: Question): Call[] {
	return turns.at(-1)?.calls.filter(({ phase }) => phase !== 'settled') ?? [];
}

export function warn(question: Question, warning: string): void {
	if (!question.warnings.includes(warning)) question.warnings.push(warning);
}

export function fail(question: Question, { message, remedy }: Fault): void {
	question.ending = { finishReason: 'error', output: '', fault: { message, remedy } };
}
