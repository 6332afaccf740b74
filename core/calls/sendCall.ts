import { type Fault, toFault } from '../fault';
import { digest, isObject } from '../json';
import type { CallStep, Delivery, OnProgress } from '../mcp/callStep';
import { warn } from '../run/state';
import type { Work } from '../run/work';
import { renderTemplate } from '../template';
import type { ToolSource } from '../tools/toolSource';
import { visibleArgs } from './arguments';
import type { BegunCall, Call, Pause, ReadyCall } from './call';
import { type Reading, readResult } from './callResult';
import type { CallEvent } from './transition';

/** For a server that asks to be polled without a pause. */
const SHORTEST_POLL_MS = 50;

function progressReporter(work: Work, call: Call): OnProgress | undefined {
	const { host, index, question, toolbox } = work;
	if (!host.stream) return undefined;
	const { progressTemplate } = toolbox.toolOf(call).settings;
	return (progress) => {
		const values = { ...progress, title: call.server, tool: call.tool };
		renderTemplate('The Progress Template', progressTemplate, values).then(
			(line) => line.trim() && host.stream?.(index, `${line.trim()}\n\n`),
			(error: unknown) => warn(question, toFault(error).explanation),
		);
	};
}

async function nextStep(
	work: Work,
	call: ReadyCall | BegunCall,
	source: ToolSource,
	onUnusedAnswer: Delivery['onUnusedAnswer'],
): Promise<CallStep> {
	const args = isObject(call.args) ? call.args : {};
	if (call.kind === 'skill' && source.fetchSkill)
		return {
			kind: 'result',
			result: await source.fetchSkill(call.tool.replace('prompt:', ''), args),
		};
	const { tool } = work.toolbox.toolOf(call);
	const onProgress = progressReporter(work, call);
	if (call.state === 'ready')
		return source.call(tool, args, onProgress, call.permit.by !== 'policy');
	if (!source.carryOn) throw new Error('its tool node was replaced while it ran');
	const answers = call.on.kind === 'input' ? call.on.answers : {};
	const from = { continuation: call.continuation, answers, onUnusedAnswer };
	return source.carryOn(tool, args, from, onProgress);
}

function pauseAt(work: Work, call: Call, step: Exclude<CallStep, { kind: 'result' }>): Pause {
	if (step.kind === 'input') return { kind: 'input', requests: step.requests, answers: {} };
	const before = call.state === 'begun' && call.on.kind === 'task' ? call.on.progress : null;
	const progress = step.progress ?? before;
	if (progress && digest(progress) !== digest(before)) progressReporter(work, call)?.(progress);
	const dueAt = work.host.clock.now() + Math.max(step.pollMs, SHORTEST_POLL_MS);
	return { kind: 'task', dueAt, progress };
}

function editNote({ toolbox }: Work, call: Call): string | undefined {
	if (call.requestedArgs === undefined) return undefined;
	return `[The approver edited the arguments. The call ran with: ${JSON.stringify(visibleArgs(toolbox, call))}]`;
}

/** Sends a call, or carries on one that has begun, and says how far that took it. */
export async function sendCall(
	work: Work,
	call: ReadyCall | BegunCall,
	source: ToolSource,
	onUnusedAnswer?: Delivery['onUnusedAnswer'],
): Promise<CallEvent> {
	const { host, question } = work;
	const startedAt = call.state === 'begun' ? call.startedAt : host.clock.now();
	const ran = ({ text, ...reading }: Reading): CallEvent => {
		const notice = source.takeNotice?.();
		if (notice) warn(question, notice);
		const result = [notice && `[${notice}]`, editNote(work, call), text].filter(Boolean).join('\n');
		return { type: 'ran', result, ran: { ...reading, durationMs: host.clock.now() - startedAt } };
	};
	// An error reply is the server's own word on the call; anything else leaves it open.
	const failed = ({ code, details, message, explanation }: Fault): CallEvent =>
		(details.hadNoEffect && call.state === 'ready') || code === 'rejected'
			? ran({ outcome: 'failed', problem: explanation, text: `The call failed: ${message}` })
			: { type: 'lost', reason: explanation, durationMs: host.clock.now() - startedAt };
	const event = await nextStep(work, call, source, onUnusedAnswer).then(
		async (step): Promise<CallEvent> =>
			step.kind === 'result'
				? ran(await readResult(work, call, step.result))
				: {
						type: 'paused',
						startedAt,
						on: pauseAt(work, call, step),
						continuation: step.continuation,
					},
		(error: unknown) => failed(toFault(error)),
	);
	for (const refusal of source.takeRefusals?.() ?? []) warn(question, `${call.server}: ${refusal}`);
	return event;
}
