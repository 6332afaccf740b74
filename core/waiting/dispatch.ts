import type { Approval, FinishedCall } from './approval';
import type { JsonObject } from '../json';
import { fixedArgs, schemaToCheck } from '../calls/arguments';
import type { Work } from '../run/work';
import { type Call, callsOf, openCalls } from '../run/state';

export function approvalFor(work: Work, call: Call): Approval {
	const offered = work.toolbox.toolOf(call);
	return {
		insightRunId: work.run.id,
		callId: call.id,
		question: work.question.text,
		server: call.server,
		tool: call.tool,
		description: offered.tool.description,
		annotations: offered.tool.annotations,
		args: call.args as JsonObject,
		inputSchema: schemaToCheck(offered),
		fixedArgNames: Object.keys(fixedArgs(work, offered)),
	};
}

export function finishedCall({ server, tool, status, outcome, durationMs }: Call): FinishedCall {
	return {
		server,
		tool,
		status: status ?? 'blocked',
		outcome: outcome ?? null,
		durationMs: durationMs ?? null,
	};
}

/** The calls that finished since the last time, in order, so that each is reported once. */
function takeFinished({ question }: Work): FinishedCall[] {
	const unreported = callsOf(question).slice(question.reportedCalls);
	const firstOpen = unreported.findIndex(({ phase }) => phase !== 'settled');
	question.reportedCalls += firstOpen;
	return unreported
		.slice(0, firstOpen)
		.filter(({ kind }) => kind !== 'helper')
		.map(finishedCall);
}

/** Puts the question's pending calls on the Approval branch. */
export function sendPending(work: Work): Approval[] {
	const pending = openCalls(work.question).filter(({ phase }) => phase === 'pending');
	return pending.map((call, position) => {
		call.phase = 'sent';
		return {
			...approvalFor(work, call),
			...(position === 0 && { finishedCalls: takeFinished(work) }),
		};
	});
}
