import { toFault } from '../fault';
import { tryParseExactJson } from '../json';
import { resultAsText, roundingNotice, type ToolResult } from '../mcp/result';
import { warn } from '../run/state';
import type { Work } from '../run/work';
import { renderTemplate } from '../template';
import { excerpt } from '../text';
import { pageOf, pageSizeOf } from '../tools/resultPages';
import type { Call, Ran } from './call';

/** What the model is told of a result, and what the Answer will need of it. */
export type Reading = { text: string } & Omit<Ran, 'kind' | 'permit' | 'durationMs'>;

export function renderResult(
	{ question }: Work,
	{ server, tool, args }: Call,
	{ label, template }: { label: string; template: string },
	result: { text: string; data?: unknown },
): Promise<string> {
	const values = { question: question.text, server, tool, args, ...result };
	return renderTemplate(label, template, values, (warning) => warn(question, warning));
}

const dataOf = (result: ToolResult): unknown =>
	result.structuredContent ?? tryParseExactJson(result.text);

async function textFor(work: Work, call: Call, result: ToolResult): Promise<string> {
	if (result.isError) return `The tool reported an error: ${resultAsText(result)}`;
	const template = call.kind === 'tool' && work.toolbox.toolOf(call).settings.resultTemplate;
	if (!template) return resultAsText(result);
	const option = { label: 'The Result Template', template };
	const rendered = await renderResult(work, call, option, {
		text: result.text,
		data: dataOf(result),
	});
	return rendered.trim() || '[The result is empty.]';
}

async function shape(work: Work, call: Call, result: ToolResult): Promise<Reading> {
	const { mode, resultCharacters, largeResults } = work.toolbox.setup.agent;
	const plain = await textFor(work, call, result);
	const notice = roundingNotice(result);
	if (notice) warn(work.question, `${call.tool}: ${notice}`);
	const text = notice ? `[${notice}]\n${plain}` : plain;
	const kept = {
		outcome: result.isError ? 'failed' : 'success',
		...(result.isError && { problem: excerpt(resultAsText(result)) }),
		...(result.files.length > 0 && { files: result.files.map((file) => ({ ...file })) }),
	} as const;
	const raw = mode !== 'agent' && { raw: { text: plain, data: dataOf(result) } };
	if (largeResults === 'page' && text.length > pageSizeOf(work))
		return { ...kept, ...raw, wholeResult: text, text: pageOf(work, call.id, text, 1) };
	if (text.length <= resultCharacters) return { ...kept, ...raw, text };
	const problem = `its result of ${text.length} characters is over the limit of ${resultCharacters}.`;
	const what = result.isError ? 'The tool reported an error' : 'The call ran and succeeded';
	return { problem, ...kept, text: `${what}, but ${problem}` };
}

/** The outcome is the server's, whatever becomes of the result. */
export async function readResult(work: Work, call: Call, result: ToolResult): Promise<Reading> {
	try {
		return await shape(work, call, result);
	} catch (error) {
		// A template may be there to keep something from the model, so the raw result is no fallback.
		const outcome = result.isError ? 'failed' : 'success';
		return {
			outcome,
			problem: `its result could not be prepared. ${toFault(error).explanation}`,
			text: `The call ran and ${result.isError ? 'failed' : 'succeeded'}, but its result could not be prepared for you. Do not repeat it.`,
		};
	}
}
