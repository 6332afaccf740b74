import { tryParseExactJson } from '../json';
import { resultAsText, roundingNotice, type ToolResult } from '../mcp/result';
import { renderTemplate } from '../template';
import { toFault } from '../fault';
import { visibleArgs } from './arguments';
import type { Work } from '../run/work';
import { pageOf } from '../tools/resultPages';
import { type Call, type Outcome, warn } from '../run/state';

export interface Reading {
	outcome: Outcome;
	text: string;
}

export function renderResult(
	{ question }: Work,
	{ server, tool, args }: Call,
	{ label, template }: { label: string; template: string },
	result: { text: string; data: unknown },
): Promise<string> {
	const values = { question: question.text, server, tool, args, ...result };
	return renderTemplate(label, template, values, (warning) => warn(question, warning));
}

export function editNote({ toolbox }: Work, call: Call): string | undefined {
	if (call.requestedArgs === undefined) return undefined;
	return `[The approver edited the arguments. The call ran with: ${JSON.stringify(visibleArgs(toolbox, call))}]`;
}

/** Shapes a result for the model, and keeps on the call whatever the Answer will need. */
export async function readResult(work: Work, call: Call, result: ToolResult): Promise<Reading> {
	const { agent, toolsets } = work.toolbox.setup;
	const { resultTemplate } = toolsets[call.toolset as number].settings;
	const data = (): unknown => result.structuredContent ?? tryParseExactJson(result.text);
	let text = resultAsText(result);
	if (result.isError) {
		text = `The tool reported an error: ${text}`;
	} else if (resultTemplate && call.kind === 'tool') {
		try {
			const option = { label: 'The Result Template', template: resultTemplate };
			const rendered = await renderResult(work, call, option, { text: result.text, data: data() });
			text = rendered.trim() || '[The result is empty.]';
		} catch (error) {
			// The template may be there to keep something from the model, so the raw result is no fallback.
			warn(work.question, toFault(error).explanation);
			return {
				outcome: 'failed',
				text: 'The call ran, but its result could not be prepared for you.',
			};
		}
	}
	if (result.files.length > 0) call.files = result.files;
	if (agent.mode !== 'agent') call.raw = { text, data: data() };
	const notice = roundingNotice(result);
	if (notice) {
		warn(work.question, `${call.tool}: ${notice}`);
		text = `[${notice}]\n${text}`;
	}
	const outcome = result.isError ? 'failed' : 'success';
	if (text.length <= agent.resultCharacters) return { outcome, text };
	if (agent.largeResults === 'fail') {
		return {
			outcome: 'failed',
			text: `The call ran, but its result of ${text.length} characters is over the limit of ${agent.resultCharacters}.`,
		};
	}
	call.wholeResult = text;
	return { outcome, text: pageOf(work.toolbox, call.id, text, 1) };
}
