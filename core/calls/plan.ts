import { digest, isDeeperThan, isObject, type JsonObject, omit, tryParseJson } from '../json';
import { LIMITS } from '../limits';
import { isReadOnly } from '../mcp/catalog';
import type { RequestedCall } from '../models/model';
import { argumentProblem, fixedArgs, fixedProblem } from './arguments';
import { planHelperCall } from '../tools/builtInCalls';
import { CALL_TOOL, FIND_TOOLS } from '../tools/builtInTools';
import type { Work } from '../run/work';
import { concealedNames, fitted } from '../tools/toolSchemas';
import { needsApproval } from './policy';
import { block } from './applyEvent';
import { type Call, callsOf, type Turn, warn } from '../run/state';
import type { OfferedTool } from '../tools/toolbox';

function readArgs(written: unknown): JsonObject | undefined {
	const args = typeof written === 'string' ? tryParseJson(written.trim() || '{}') : (written ?? {});
	return isObject(args) && !isDeeperThan(args, LIMITS.schemaDepth) ? args : undefined;
}

/** With tool search, the real call is inside a `call_tool`. */
function unwrap({ toolbox }: Work, request: RequestedCall): Omit<RequestedCall, 'id'> {
	const outer =
		toolbox.searches && request.name === CALL_TOOL.name ? readArgs(request.args) : undefined;
	return typeof outer?.name === 'string' ? { name: outer.name, args: outer.arguments } : request;
}

const identity = (call: Call, args: unknown): string => digest([call.toolset, call.tool, args]);

/** Why each earlier call of the question may not be asked for again, by its identity. */
function unrepeatable({ question, toolbox }: Work): Map<string, string> {
	const reasons = new Map<string, string>();
	for (const call of callsOf(question)) {
		if (call.status === 'rejected' || call.status === 'expired') {
			const what = call.status === 'rejected' ? 'was rejected' : 'expired without approval';
			reasons.set(identity(call, call.args), `the same call already ${what} in this question.`);
		} else if (
			call.kind === 'tool' &&
			call.outcome === 'unknown' &&
			!isReadOnly(toolbox.toolOf(call).tool)
		) {
			const reason = 'the same call may already have run, and is never repeated.';
			reasons
				.set(identity(call, call.args), reason)
				.set(identity(call, call.requestedArgs), reason);
		}
	}
	return reasons;
}

function planToolCall(
	work: Work,
	call: Call,
	offered: OfferedTool,
	args: JsonObject,
	earlier: Map<string, string>,
): void {
	const { tool, settings, toolset } = offered;
	const fixed = fixedArgs(work, offered);
	call.args = { ...args, ...fixed };
	const invalid = argumentProblem(offered, call.args);
	const inFixed = invalid && fixedProblem(offered, fixed);
	if (inFixed) warn(work.question, `The call to ${tool.name} was blocked: ${inFixed}`);
	const problem =
		inFixed ??
		invalid ??
		(earlier.size > 0 ? earlier.get(identity(call, call.args)) : undefined) ??
		(work.toolbox.catalogOf(toolset).changed.includes(tool.name)
			? 'the server has changed this tool since the question began.'
			: undefined);
	if (problem) block(work, call, problem);
	else if (!needsApproval(settings, tool))
		Object.assign(call, { phase: 'cleared', status: 'allowed' });
}

function inServerTerms({ tool, settings }: OfferedTool, args: JsonObject): JsonObject {
	const concealed = concealedNames(settings, tool);
	return omit(fitted(tool, concealed).restore(args), concealed);
}

export interface TurnPlan {
	native?: unknown;
	requests: RequestedCall[];
	/** Why none of the calls may run. */
	refusal?: string;
}

/** Adds a turn, and sorts each of its calls into blocked, cleared to run, or in need of a decision. */
export async function planTurn(work: Work, { native, requests, refusal }: TurnPlan): Promise<void> {
	const { run, index, question, toolbox } = work;
	const earlier = unrepeatable(work);
	const helpers = [...toolbox.helpers(), ...(toolbox.searches ? [FIND_TOOLS] : [])];
	const turn: Turn = { native, calls: [] };
	let count = callsOf(question).length;
	let oneIsChosen = false;
	question.turns.push(turn);

	for (const request of requests) {
		const { name, args: written } = unwrap(work, request);
		const offered = toolbox.named(name);
		const helper = helpers.find((each) => each.name === name);
		const args = readArgs(written);
		const call: Call = {
			id: `${run.id}-${index + 1}-${++count}`,
			request: { id: request.id, name: request.name },
			kind: helper ? 'helper' : 'tool',
			phase: 'pending',
			toolset: offered?.toolset,
			server: offered?.server ?? '',
			tool: offered?.tool.name ?? String(name),
			args: args ?? (typeof written === 'string' ? written : null),
		};
		turn.calls.push(call);
		if (refusal) block(work, call, refusal);
		else if (!args) block(work, call, 'the arguments are not a valid JSON object.');
		else if (helper) await planHelperCall(work, call, helper, args);
		else if (!offered) block(work, call, `there is no tool called ${name} (unknown tool).`);
		else if (oneIsChosen) block(work, call, 'only one call is made in this mode.');
		else
			planToolCall(
				work,
				call,
				offered,
				native === undefined ? args : inServerTerms(offered, args),
				earlier,
			);
		oneIsChosen ||= toolbox.setup.agent.mode !== 'agent' && call.phase !== 'settled';
	}
}
