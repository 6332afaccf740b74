import { type Fault, toFault } from '../fault';
import { isObject } from '../json';
import type { Progress } from '../mcp/callStep';
import { isReadOnly } from '../mcp/catalog';
import type { ToolResult } from '../mcp/result';
import { runInOrder } from '../ordering';
import { openCalls, warn } from '../run/state';
import type { Work } from '../run/work';
import { renderTemplate } from '../template';
import type { ToolSource } from '../tools/toolSource';
import { applyEvent, block } from './applyEvent';
import { visibleArgs } from './arguments';
import type { Call, ReadyCall } from './call';
import { type Reading, readResult } from './callResult';
import { changeSinceShown } from './changeSinceShown';
import type { CallEvent } from './transition';
import { SENT_EARLIER, writeOf } from './writes';

function progressReporter(work: Work, call: Call): ((progress: Progress) => void) | undefined {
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

async function request(work: Work, call: Call, source: ToolSource): Promise<ToolResult> {
	const args = isObject(call.args) ? call.args : {};
	if (call.kind === 'skill' && source.fetchSkill)
		return source.fetchSkill(call.tool.replace('prompt:', ''), args);
	const step = await source.call(
		work.toolbox.toolOf(call).tool,
		args,
		progressReporter(work, call),
	);
	if (step.kind !== 'result') throw new Error('The call did not end');
	return step.result;
}

function editNote({ toolbox }: Work, call: Call): string | undefined {
	if (call.requestedArgs === undefined) return undefined;
	return `[The approver edited the arguments. The call ran with: ${JSON.stringify(visibleArgs(toolbox, call))}]`;
}

/** Sends the call, and says how it ended. */
async function send(work: Work, call: Call, source: ToolSource): Promise<CallEvent> {
	const { host, question } = work;
	const startedAt = host.clock.now();
	const ran = ({ text, ...reading }: Reading): CallEvent => {
		const notice = source.takeNotice?.();
		if (notice) warn(question, notice);
		const result = [notice && `[${notice}]`, editNote(work, call), text].filter(Boolean).join('\n');
		return { type: 'ran', result, ran: { ...reading, durationMs: host.clock.now() - startedAt } };
	};
	// An error reply is the server's own word on the call; anything else leaves it open.
	const failed = ({ code, details, message, explanation }: Fault): CallEvent =>
		details.hadNoEffect || code === 'rejected'
			? ran({ outcome: 'failed', problem: explanation, text: `The call failed: ${message}` })
			: { type: 'lost', reason: explanation, durationMs: host.clock.now() - startedAt };
	return request(work, call, source).then(
		async (result) => ran(await readResult(work, call, result)),
		(error: unknown) => failed(toFault(error)),
	);
}

/** The call's server or, as text, why it may not go there. */
async function checkedSource(work: Work, call: Call): Promise<ToolSource | string> {
	const { host, index, toolbox } = work;
	if (call.toolset === null) return 'no toolset has it.';
	try {
		const source = await host.source(index, toolbox.setup.toolsets[call.toolset].node);
		const shown = call.kind === 'tool' ? toolbox.toolOf(call).tool : undefined;
		return (await changeSinceShown(source, toolbox.catalogOf(call.toolset), shown)) ?? source;
	} catch (error) {
		return `the server could not be checked first: ${toFault(error).explanation}`;
	}
}

async function runCall(work: Work, call: ReadyCall): Promise<Call> {
	const { audit, journal, signal } = work.host;
	const source = await checkedSource(work, call);
	await audit.flush();
	if (audit.failure || signal?.aborted) return call;
	if (typeof source === 'string') return block(work, call, source);

	const write = writeOf(work, call);
	const maySend = write ? await journal.enterWrite(write).catch(toFault) : true;
	if (maySend === false) return applyEvent(work, call, { type: 'lost', reason: SENT_EARLIER.same });
	if (maySend !== true)
		return block(work, call, `n8n's database could not record it first: ${maySend.explanation}`);
	const ending = await send(work, call, source);
	if (write) journal.noteSettled(write);
	return applyEvent(work, call, ending);
}

function mayOverlap({ toolbox }: Work, call: Call): boolean {
	if (call.kind !== 'tool') return true;
	const { tool, settings } = toolbox.toolOf(call);
	return isReadOnly(tool) || settings.concurrentWrites;
}

/** The ready calls that need not wait for an earlier one's decision. */
function runnableCalls(work: Work): ReadyCall[] {
	const runnable: ReadyCall[] = [];
	let isBehindWaitingCall = false;
	for (const call of openCalls(work.question)) {
		if (!mayOverlap(work, call) && (isBehindWaitingCall || call.state !== 'ready')) break;
		if (call.state === 'ready') runnable.push(call);
		else isBehindWaitingCall = true;
	}
	return runnable;
}

/** Runs the turn's calls in the model's order. Read-only neighbours run together. */
export async function runReadyCalls(work: Work): Promise<void> {
	await runInOrder(
		runnableCalls(work),
		{ mayOverlap: (call) => mayOverlap(work, call), concurrency: work.host.concurrency },
		async (call) => {
			await runCall(work, call);
		},
	);
}
