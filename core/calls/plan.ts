import { digest, isDeeperThan, isObject, type JsonObject, tryParseJson } from '../json';
import { LIMITS } from '../limits';
import type { RequestedCall } from '../models/model';
import { callsOf, settledCalls, type Turn } from '../run/state';
import type { Work } from '../run/work';
import { mendArguments } from '../schema/mend';
import { inTurn } from '../timeLimit';
import { planBuiltInCall } from '../tools/builtInCalls';
import { CALL_TOOL } from '../tools/builtInTools';
import type { OfferedTool } from '../tools/toolbox';
import { allow, applyEvent, block } from './applyEvent';
import { argsFromModel, argumentProblem, fixedArgs, fixedProblem } from './arguments';
import type { Call, CallIdentity, SettledCall } from './call';
import { needsApproval } from './policy';
import { newCall } from './transition';
import { SENT_EARLIER, writeOf } from './writes';

function readArgs(written: unknown): JsonObject | undefined {
	const args = typeof written === 'string' ? tryParseJson(written.trim() || '{}') : (written ?? {});
	return isObject(args) && !isDeeperThan(args, LIMITS.schemaDepth) ? args : undefined;
}

/** With tool search, the real call is inside a `call_tool`. */
function unwrap({ toolbox }: Work, request: RequestedCall): Omit<RequestedCall, 'id'> {
	const outer =
		toolbox.searches && request.name === CALL_TOOL.name ? readArgs(request.args) : undefined;
	if (typeof outer?.name !== 'string') return request;
	return { name: outer.name, args: mendArguments(CALL_TOOL.schema, outer).arguments };
}

const repeatKey = (call: Call, args: unknown): string => digest([call.toolset, call.tool, args]);

function whyNotRepeatable(work: Work, call: SettledCall): string | undefined {
	const { end } = call;
	if (end.kind === 'notRun') {
		if (end.refusal.status === 'blocked') return undefined;
		const what = end.refusal.status === 'rejected' ? 'was rejected' : 'expired without approval';
		return `the same call already ${what} in this question.`;
	}
	const isResultWithheld = end.kind === 'ran' && end.outcome === 'success' && end.problem;
	if ((end.kind === 'ran' && !isResultWithheld) || !writeOf(work, call)) return undefined;
	return `the same call ${isResultWithheld ? 'has already' : 'may already have'} run, and is never repeated.`;
}

/** Why each earlier call of the question may not be asked for again, by its repeat key. */
function unrepeatableCalls(work: Work): Map<string, string> {
	const reasons = new Map<string, string>();
	for (const call of settledCalls(work.question)) {
		const reason = whyNotRepeatable(work, call);
		if (!reason) continue;
		reasons.set(repeatKey(call, call.args), reason);
		if (call.end.kind !== 'notRun') reasons.set(repeatKey(call, call.requestedArgs), reason);
	}
	return reasons;
}

function obstacleTo(
	work: Work,
	call: Call,
	offered: OfferedTool,
	unrepeatable: Map<string, string>,
): string | undefined {
	const invalid = argumentProblem(offered, call.args);
	if (invalid) return fixedProblem(offered, fixedArgs(work, offered)) ?? invalid;
	if (work.toolbox.catalogOf(offered.toolset).changed.includes(call.tool))
		return 'the server has changed this tool since the question began.';
	return unrepeatable.size > 0 ? unrepeatable.get(repeatKey(call, call.args)) : undefined;
}

/** The journal is read before anybody is asked, so that nobody approves what cannot run. */
async function admit(work: Work, call: Call, { settings, tool }: OfferedTool): Promise<void> {
	const admitted = needsApproval(settings, tool) ? call : allow(work, call);
	const write = work.host.journal.isBehind && writeOf(work, call);
	const earlier = write ? await work.host.journal.findEarlierSend(write) : 'none';
	if (earlier !== 'none')
		applyEvent(work, admitted, { type: 'lost', reason: SENT_EARLIER[earlier] });
}

export interface TurnPlan extends Pick<Turn, 'text' | 'native'> {
	requests: RequestedCall[];
	/** Why none of the calls may run. */
	refusal?: string;
}

/** Adds a turn, and sorts each of its calls into blocked, ready to run, or waiting for a decision. */
export async function planTurn(work: Work, plan: TurnPlan): Promise<void> {
	const { run, index, question, toolbox } = work;
	const unrepeatable = unrepeatableCalls(work);
	const turn: Turn = { text: plan.text, native: plan.native, calls: [] };
	const earlierCount = callsOf(question).length;
	question.turns.push(turn);

	for (const request of plan.requests) {
		const { name, args: written } = unwrap(work, request);
		const offered = toolbox.named(name);
		const builtIn = toolbox.builtInNamed(name);
		const args = readArgs(written);
		const isOneChosen =
			toolbox.setup.agent.mode !== 'agent' && turn.calls.some(({ state }) => state !== 'settled');
		const addCall = (fields: Partial<CallIdentity> = {}): Call => {
			const call = newCall({
				id: `${run.id}-${index + 1}-${earlierCount + turn.calls.length + 1}`,
				request: { id: request.id ?? undefined, name: String(request.name) },
				kind: builtIn ? 'builtIn' : 'tool',
				toolset: offered?.toolset ?? null,
				server: offered?.server ?? '',
				tool: offered?.tool.name ?? String(name),
				args: args ?? (typeof written === 'string' ? written : null),
				...fields,
			});
			turn.calls.push(call);
			return call;
		};
		if (plan.refusal) {
			block(work, addCall(), plan.refusal);
		} else if (!args) {
			block(work, addCall(), 'the arguments are not a valid JSON object.');
		} else if (builtIn) {
			const mended = await inTurn(() =>
				mendArguments(builtIn.schema, args, { written: request.args }),
			);
			await planBuiltInCall(work, builtIn, mended, (fields) =>
				addCall({ args: mended, ...fields }),
			);
		} else if (!offered) {
			block(work, addCall(), `there is no tool called ${name} (unknown tool).`);
		} else if (isOneChosen) {
			block(work, addCall(), 'only one call is made in this mode.');
		} else {
			const own = plan.native
				? await inTurn(() => argsFromModel(work, offered, args, request.args))
				: args;
			const call = addCall({ args: { ...own, ...fixedArgs(work, offered) } });
			const obstacle = await inTurn(() => obstacleTo(work, call, offered, unrepeatable));
			if (obstacle) block(work, call, obstacle);
			else await admit(work, call, offered);
		}
	}
}
