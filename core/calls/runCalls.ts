import { type Fault, toFault } from '../fault';
import type { JsonObject } from '../json';
import { type Catalog, fingerprint, isReadOnly, type Tool } from '../mcp/catalog';
import type { ToolResult } from '../mcp/result';
import { memo } from '../memo';
import { runInOrder } from '../ordering';
import { renderTemplate } from '../template';
import { editNote, type Reading, readResult } from './callResult';
import type { Progress, ToolSource, Work } from '../run/work';
import { block, settle } from './applyEvent';
import { type Call, openCalls, warn } from '../run/state';

const toolsByName = new WeakMap<Catalog, Map<string, Tool>>();

/** Guarantee 2: the server's address and the tool's definition are still the ones that were shown. */
async function changeSinceShown(
	{ toolbox }: Work,
	call: Call,
	source: ToolSource,
): Promise<string | undefined> {
	const stored = toolbox.catalogOf(call.toolset as number);
	if (source.address !== stored.address) return "the server's address changed during the wait.";
	if (call.kind !== 'tool') return undefined;
	const catalog = await source.catalog();
	const now = memo(
		toolsByName,
		catalog,
		() => new Map(catalog.tools.map((tool) => [tool.name, tool])),
	).get(call.tool);
	const { tool: shown } = toolbox.toolOf(call);
	if (now && (now === shown || fingerprint(now) === fingerprint(shown))) return undefined;
	if (!stored.changed.includes(call.tool)) stored.changed.push(call.tool);
	return now
		? "the tool's definition changed during the wait."
		: 'the server removed the tool during the wait.';
}

function progressReporter(work: Work, call: Call): ((progress: Progress) => void) | undefined {
	const { host, index, question, toolbox } = work;
	if (!host.stream) return undefined;
	const { progressTemplate } = toolbox.toolOf(call).settings;
	return (progress) =>
		void renderTemplate('The Progress Template', progressTemplate, {
			...progress,
			title: call.server,
			tool: call.tool,
		}).then(
			(line) => line.trim() && host.stream?.(index, `${line.trim()}\n\n`),
			(error: unknown) => warn(question, toFault(error).explanation),
		);
}

function send(work: Work, call: Call, source: ToolSource): Promise<ToolResult> {
	const args = call.args as JsonObject;
	if (call.kind === 'skill' && source.fetchSkill)
		return source.fetchSkill(call.tool.replace('prompt:', ''), args);
	return source.call(work.toolbox.toolOf(call).tool, args, progressReporter(work, call));
}

function readFault({ question }: Work, call: Call, fault: Fault): Reading {
	warn(question, `The call to ${call.tool} of ${call.server} failed: ${fault.explanation}`);
	// An error reply is the server's own word on the call; anything else leaves it open.
	if (fault.details.hadNoEffect || fault.code === 'rejected')
		return { outcome: 'failed', text: `The call failed: ${fault.message}` };
	return {
		outcome: 'unknown',
		text: `The outcome is unknown, and the call may have run: ${fault.message}. Do not repeat it.`,
	};
}

async function runCall(work: Work, call: Call): Promise<void> {
	const { host, index, question, toolbox } = work;
	let source: ToolSource | undefined;
	let obstacle: string | undefined;
	try {
		source = await host.source(index, toolbox.setup.toolsets[call.toolset as number].node);
		obstacle = await changeSinceShown(work, call, source);
	} catch (error) {
		obstacle = `the server could not be checked first: ${toFault(error).explanation}`;
	}
	if (obstacle || !source) {
		warn(question, `The call to ${call.tool} of ${call.server} was blocked: ${obstacle}`);
		return block(work, call, String(obstacle));
	}
	await host.audit.flush();
	if (host.audit.failure || host.signal?.aborted) return;

	call.phase = 'started';
	const startedAt = host.clock.now();
	const { outcome, text } = await send(work, call, source).then(
		(result) => readResult(work, call, result),
		(error: unknown) => readFault(work, call, toFault(error)),
	);
	const notice = source.takeNotice?.();
	if (notice) warn(question, notice);
	const result = [notice && `[${notice}]`, editNote(work, call), text].filter(Boolean).join('\n');
	settle(work, call, {
		status: call.status,
		outcome,
		result,
		durationMs: host.clock.now() - startedAt,
	});
}

function mayOverlap({ toolbox }: Work, call: Call): boolean {
	if (call.kind !== 'tool') return true;
	const { tool, settings } = toolbox.toolOf(call);
	return isReadOnly(tool) || settings.concurrentWrites;
}

/**
 * Runs the turn's calls in the model's order, up to the first that still needs a decision.
 * Read-only neighbours run together.
 */
export async function runClearedCalls(work: Work): Promise<void> {
	const open = openCalls(work.question);
	const firstUndecided = open.findIndex(({ phase }) => phase !== 'cleared');
	await runInOrder(
		firstUndecided < 0 ? open : open.slice(0, firstUndecided),
		{ mayOverlap: (call) => mayOverlap(work, call), concurrency: work.host.concurrency },
		(call) => runCall(work, call),
	);
}
