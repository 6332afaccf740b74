import { ranOf } from '../calls/call';
import { messageOf } from '../fault';
import { digest } from '../json';
import { settledCalls } from './state';
import type { Work } from './work';
import { readRaw, wholeResultOf } from '../storage/readResults';
import { listSome } from '../text';
import { type ChartData, configurationOf, readChart } from '../report/chart';
import { CHART_LIMITS } from '../report/chartKinds';
import { type Drawing, drawOnThread } from '../report/chartThread';
import type { Evidence } from '../report/numbers/evidence';

async function evidenceOf(work: Work): Promise<Evidence[]> {
	const { question } = work;
	const evidence: Evidence[] = [];
	for (const call of settledCalls(question)) {
		const ran = ranOf(call);
		if (call.kind !== 'tool' || ran?.outcome !== 'success' || ran.problem) continue;
		const whole = ran.raw ? (await readRaw(work, ran.raw)).text : await wholeResultOf(work, call);
		evidence.push({ result: whole ?? call.result, args: call.args, question: question.text });
	}
	return evidence;
}

function problemOf(
	{ labels, datasets }: ChartData,
	drawing: Exclude<Drawing, { kind: 'drawn' }>,
): string {
	if (drawing.kind === 'missingCharacters')
		return `the chart's font lacks the characters ${listSome(drawing.characters)}. Write its text in Latin, Greek or Cyrillic letters`;
	const unfound = new Set<number | null>(drawing.values);
	const named = datasets.flatMap(({ data }) =>
		data.flatMap((value, index) => (unfound.has(value) ? `${value} (${labels[index]})` : [])),
	);
	return `these values are in no tool result of this question: ${listSome(named, 20)}. Use numbers as a tool returned them, and have a tool work out any sum or share`;
}

async function problemInDrawing(work: Work, written: unknown): Promise<string | undefined> {
	const { question, host } = work;
	const read = readChart(written);
	if ('problem' in read) return read.problem;
	const { chart } = read;
	const configuration = configurationOf(chart);
	if (question.charts.some((each) => digest(each.configuration) === digest(configuration)))
		return undefined;
	if (question.charts.length >= CHART_LIMITS.chartsOfAQuestion)
		return `a question has at most ${CHART_LIMITS.chartsOfAQuestion} charts`;
	const drawing = await drawOnThread({ chart, evidence: await evidenceOf(work) }, host.signal);
	if (drawing.kind !== 'drawn') return problemOf(chart, drawing);
	const drawn = { configuration, title: chart.title ?? '', png: drawing.png };
	question.charts = [...question.charts, drawn];
	return undefined;
}

/** Adds the chart that a model wrote to the question, or returns why not. No failure costs the answer. */
export function drawChart(work: Work, written: unknown): Promise<string | undefined> {
	return problemInDrawing(work, written).catch(
		(error: unknown) => `drawing it failed (${messageOf(error)})`,
	);
}
