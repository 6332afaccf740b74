import type { Call, CallIdentity, Decider, Permit, SettledCall } from '../../calls/call';
import type { JsonObject } from '../../json';
import type { ResultFile } from '../../mcp/result';
import { writePrompt } from '../../prompt/systemPrompt';
import { VERSION_1_WORDING } from '../../prompt/wording';
import { Toolbox } from '../../tools/toolbox';
import type { Vote } from '../../waiting/vote';
import { type Ending, failure, type Run, type SentPrompt, type Setup } from '../state';
import { migrateVersion2Run, type Version2Question } from './version2Run';

interface Version1Call {
	id: string;
	request: { id?: string | null; name: string };
	kind: 'tool' | 'skill' | 'helper';
	phase: 'pending' | 'sent' | 'cleared' | 'started' | 'settled';
	toolset?: number;
	server: string;
	tool: string;
	args: unknown;
	requestedArgs?: unknown;
	status?: 'accepted' | 'rejected' | 'expired' | 'allowed' | 'blocked';
	reason?: string;
	approver?: string;
	decidedAt?: string;
	outcome?: 'success' | 'failed' | 'unknown';
	result?: string;
	wholeResult?: string;
	raw?: { text: string; data: unknown };
	files?: ResultFile[];
	durationMs?: number;
	executionId?: string;
}

interface Version1Question extends Omit<Version2Question, 'turns' | 'ending'> {
	turns: Array<{ native?: unknown; calls: Version1Call[]; feedback?: string }>;
	ending?: {
		finishReason: Ending['finishReason'];
		output: string;
		fault?: { message: string; remedy: string };
		structuredOutput?: unknown;
		chart?: JsonObject;
	};
}

export interface Version1Run extends Pick<
	Run,
	'id' | 'executionId' | 'catalogs' | 'setups' | 'pace'
> {
	version: 1;
	questions: Version1Question[];
}

/** Version 1 kept only a name for whoever decided, which is a rule's if a node has it. */
function deciderOf(call: Version1Call, nodeNames: string[]): Decider | undefined {
	const { approver, decidedAt: at, status } = call;
	if (!approver || !at) return undefined;
	const reason = status === 'blocked' || call.outcome === 'unknown' ? undefined : call.reason;
	if (nodeNames.includes(approver)) return { by: 'rule', node: approver, at, reason };
	const decision = status === 'rejected' ? 'reject' : 'accept';
	const vote: Vote = { by: { id: approver, name: approver }, decision, at, reason };
	return { by: 'people', votes: [vote] };
}

function endOf(
	call: Version1Call,
	decider: Decider | undefined,
	permit: Permit | null,
): SettledCall['end'] {
	const {
		status,
		outcome,
		reason = call.result ?? '',
		durationMs = null,
		wholeResult,
		raw,
		files,
	} = call;
	if (outcome === 'unknown') return { kind: 'mayHaveRun', permit, reason, durationMs };
	if (outcome)
		return {
			kind: 'ran',
			permit: permit ?? { by: 'policy' },
			outcome,
			durationMs,
			wholeResult,
			raw,
			files,
		};
	if (status === 'rejected' && decider) return { kind: 'notRun', refusal: { status, decider } };
	if (status === 'expired') return { kind: 'notRun', refusal: { status } };
	return { kind: 'notRun', refusal: { status: 'blocked', reason, permit, wasAbandoned: false } };
}

function migrateCall(call: Version1Call, nodeNames: string[]): Call {
	const { id, request, kind, toolset = null, server, tool, args, requestedArgs, phase } = call;
	const decider = deciderOf(call, nodeNames);
	const votes = decider?.by === 'people' ? decider.votes : [];
	const identity: CallIdentity = {
		id,
		request: { id: request.id ?? undefined, name: request.name },
		kind: kind === 'helper' ? 'builtIn' : kind,
		toolset,
		server,
		tool,
		args,
		requestedArgs,
		votes,
		askedOf: votes.map(({ by }) => by.name),
	};
	const permit = decider ?? (call.status === 'allowed' ? { by: 'policy' } : null);
	if (phase === 'settled') {
		const { result = '', executionId = '' } = call;
		return {
			...identity,
			state: 'settled',
			end: endOf(call, decider, permit),
			result,
			executionId,
		};
	}
	// A started call was stored only by an execution that stopped, and a retry takes it for sent.
	if (permit) return { ...identity, state: 'ready', permit };
	return { ...identity, state: 'waiting', on: { kind: 'approval', votes: [] } };
}

function migrateEnding(
	ending: NonNullable<Version1Question['ending']>,
): Ending & { chart?: JsonObject } {
	const {
		finishReason,
		output,
		fault = { message: output, remedy: '' },
		structuredOutput,
		chart,
	} = ending;
	return finishReason === 'error'
		? failure(fault)
		: { finishReason, output, structuredOutput, chart };
}

function migrateQuestion(
	question: Version1Question,
	setups: Setup[],
	nodeNames: string[],
): Version2Question {
	const api = question.setup === undefined ? undefined : setups[question.setup].agent.api;
	return {
		...question,
		turns: question.turns.map(({ native, calls, feedback }) => ({
			text: '',
			calls: calls.map((call) => migrateCall(call, nodeNames)),
			native: api && native !== undefined ? { api, message: native } : null,
			feedback,
		})),
		ending: question.ending && migrateEnding(question.ending),
	};
}

/** Version 1 sent every pattern, and a model's signatures hold only for the tools as they were sent. */
function promptOf(toolbox: Toolbox): SentPrompt {
	const prompt = writePrompt(toolbox, VERSION_1_WORDING);
	const tools = prompt.tools.map((tool) => {
		const offered = toolbox.named(tool.name);
		return offered ? toolbox.describe(offered, 'schemaWithEveryPattern') : tool;
	});
	return { ...prompt, tools };
}

export function migrateVersion1Run(old: Version1Run, nodeNames: string[]): Run {
	const run = migrateVersion2Run({
		...old,
		version: 2,
		nextPassId: old.id,
		predatesJournal: true,
		questions: old.questions.map((question) => migrateQuestion(question, old.setups, nodeNames)),
	});
	// Version 1 stored no prompt, and wrote it anew for each request.
	for (const setup of run.setups) setup.prompt = promptOf(Toolbox.of(run, setup));
	return run;
}
