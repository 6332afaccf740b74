import type { JsonObject } from '../json';
import type { ResultFile } from '../mcp/result';
import type { Usage } from '../models/model';
import { finishedLines } from '../review/markdown';
import { shorten } from '../text';
import { finishedCall } from '../waiting/dispatch';
import { visibleArgs } from '../calls/arguments';
import { type AuditRow, auditRow } from '../calls/auditLog';
import { type Call, callsOf, type Ending, type Question, type Run } from './state';
import { Toolbox } from '../tools/toolbox';

export type Answer = {
	output: string;
	finishReason: Ending['finishReason'];
	errorMessage: string | null;
	toolCalls: AuditRow[];
	sources: string[];
	usage: Usage;
	/** One Markdown line for each call. */
	summary: string;
	warnings: string[];
	unavailableSources: string[];
	structuredOutput?: unknown;
	chart?: JsonObject;
};

const REMEMBERED_CHARACTERS = 2_000;

const auditedCalls = (question: Question): Call[] =>
	callsOf(question).filter(({ kind }) => kind !== 'helper');

export function answerOf(run: Run, question: Question): Answer {
	const { finishReason, output, fault, structuredOutput, chart } = question.ending as Ending;
	const setup = run.setups[question.setup ?? -1];
	const calls = auditedCalls(question);
	return {
		output,
		finishReason,
		errorMessage: fault ? `${fault.message.replace(/\.$/, '')}. ${fault.remedy}`.trim() : null,
		toolCalls: calls.map((call) => auditRow(question, call)),
		sources: [...new Set(calls.filter(({ outcome }) => outcome).map(({ server }) => server))],
		usage: { ...question.usage },
		summary: finishedLines(calls.map(finishedCall)),
		warnings: [...(setup?.warnings ?? []), ...question.warnings],
		unavailableSources: setup?.leftOut ?? [],
		...(structuredOutput !== undefined && { structuredOutput }),
		...(chart && { chart }),
	};
}

/** The files that the calls returned, and the whole text of each result that was cut. */
export function filesOf(question: Question): ResultFile[] {
	return callsOf(question).flatMap(({ id, files = [], wholeResult }) =>
		wholeResult === undefined
			? files
			: [
					...files,
					{
						fileName: `result-${id}.txt`,
						mimeType: 'text/plain',
						data: Buffer.from(wholeResult).toString('base64'),
					},
				],
	);
}

/** What a memory keeps as the reply: the answer, then a record of the calls behind it. */
export function rememberedReply(run: Run, question: Question): string {
	const toolbox = Toolbox.of(run, run.setups[question.setup as number]);
	const record = auditedCalls(question).map((call) => {
		const { server, tool, status, result = '' } = call;
		const args = visibleArgs(toolbox, call);
		return JSON.stringify({
			server,
			tool,
			args,
			status,
			result: shorten(result, REMEMBERED_CHARACTERS),
		});
	});
	const output = question.ending?.output ?? '';
	return record.length === 0
		? output
		: `${output}\n\n<calls_made>\n${record.join('\n')}\n</calls_made>`;
}
