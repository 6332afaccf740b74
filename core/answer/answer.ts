import { visibleArgs } from '../calls/arguments';
import { type AuditRow, auditRow, outcomeOf, statusOf, warningAbout } from '../calls/auditRow';
import { ranOf, type SettledCall } from '../calls/call';
import { explanationOf } from '../fault';
import type { JsonObject } from '../json';
import { callSummary } from './callSummary';
import type { Usage } from '../models/usage';
import { undrawnCharts } from './undrawnCharts';
import { withoutImages } from '../report/withoutImages';
import type { KeptFile } from '../storage/fileStore';
import { wholeResultLabel } from '../storage/labels';
import { shorten } from '../text';
import { Toolbox } from '../tools/toolbox';
import { type Ending, type Question, type Run, settledCalls } from '../run/state';

export type Answer = {
	question: string;
	output: string;
	finishReason: Ending['finishReason'];
	errorMessage: string | null;
	toolCalls: AuditRow[];
	sources: string[];
	/** The model that gave the latest reply. Null if none did. */
	model: string | null;
	usage: Usage;
	/** Null when a price is not known. */
	costUsd: number | null;
	/** One Markdown line for each call. */
	summary: string;
	warnings: string[];
	unavailableSources: string[];
	structuredOutput?: unknown;
	/** Chart.js configurations: of the first chart, and of all. */
	chart?: JsonObject;
	charts?: JsonObject[];
};

type EndingFields = 'output' | 'finishReason' | 'errorMessage' | 'structuredOutput';

const REMEMBERED_CHARACTERS = 2_000;

const auditedCalls = (question: Question): SettledCall[] =>
	settledCalls(question).filter(({ kind }) => kind !== 'builtIn');

function endingFields({ ending }: Question): Pick<Answer, EndingFields> {
	if (!ending) throw new Error('The question has not ended');
	const { finishReason } = ending;
	if (finishReason === 'error') {
		// It may quote the model or a server, and chat workflows show it.
		const errorMessage = withoutImages(explanationOf(ending.fault));
		return { output: '', finishReason, errorMessage };
	}
	const fields = { output: withoutImages(ending.output), finishReason, errorMessage: null };
	if (finishReason === 'maxSteps') return fields;
	const { structuredOutput } = ending;
	return {
		...fields,
		...(structuredOutput !== undefined && { structuredOutput }),
	};
}

export function answerOf(run: Run, question: Question): Answer {
	const setup = question.setup === undefined ? undefined : run.setups[question.setup];
	const calls = auditedCalls(question);
	const charts = question.charts.map(({ configuration }) => configuration);
	return {
		question: question.text,
		...endingFields(question),
		...(charts.length > 0 && { chart: charts[0], charts }),
		toolCalls: calls.map((call) => auditRow(question.text, call)),
		sources: [...new Set(calls.filter(outcomeOf).map(({ server }) => server))],
		model: question.model,
		usage: { ...question.usage },
		costUsd: question.costUsd,
		summary: setup && calls.length > 0 ? callSummary(Toolbox.of(run, setup), calls) : '',
		warnings: [
			...(setup?.warnings ?? []),
			...question.warnings,
			...undrawnCharts(question),
			...calls.flatMap((call) => warningAbout(call) ?? []),
		].map(withoutImages),
		unavailableSources: setup?.leftOut ?? [],
	};
}

/** The files that the calls returned, and the whole text of each result that was cut. */
export function filesOf(question: Question): KeptFile[] {
	return settledCalls(question).flatMap((call) => {
		const { files = [], wholeResult } = ranOf(call) ?? {};
		const returned = files.map((file): KeptFile => ({ ...file, encoding: 'base64' }));
		if (wholeResult === undefined) return returned;
		return [...returned, { ...wholeResultLabel(call), data: wholeResult, encoding: 'utf8' }];
	});
}

/**
 * What a memory keeps as the reply: the answer, then a record of the calls behind it. A question
 * that failed is kept only if a call reached a server, so that asking again does not repeat it.
 */
export function rememberedReply(run: Run, question: Question): string | undefined {
	if (question.setup === undefined) return undefined;
	const { output, finishReason } = endingFields(question);
	const calls = auditedCalls(question);
	if (finishReason === 'error' && !calls.some(outcomeOf)) return undefined;
	const toolbox = Toolbox.of(run, run.setups[question.setup]);
	const record = calls.map((call) =>
		JSON.stringify({
			server: call.server,
			tool: call.tool,
			args: visibleArgs(toolbox, call),
			status: statusOf(call),
			outcome: outcomeOf(call),
			result: shorten(call.result, REMEMBERED_CHARACTERS),
		}),
	);
	const reply =
		finishReason === 'error'
			? 'I failed before I could answer. The calls below had already been made, and must not be repeated.'
			: output;
	if (record.length === 0) return reply;
	// The chat shows a memory's replies when it loads an earlier session.
	return `${reply}\n\n<calls_made>\n${withoutImages(record.join('\n'))}\n</calls_made>`;
}
