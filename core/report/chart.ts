import { z } from 'zod';
import { isObject, type JsonObject } from '../json';
import { CHART_LIMITS, CHART_TYPES, ROUND_TYPES, valuesOf } from './chartKinds';

const text = z.string().max(CHART_LIMITS.characters);
const optionalText = text.nullish().transform((given) => given ?? undefined);

const shape = z.object({
	type: z.enum(CHART_TYPES),
	title: optionalText,
	xTitle: optionalText,
	yTitle: optionalText,
	labels: z.array(z.union([text, z.number()])).min(1),
	datasets: z.array(z.object({ label: optionalText, data: z.array(z.number().nullable()) })).min(1),
});

export type ChartData = z.output<typeof shape>;

/** Checked before the shape, which would look at every entry of a list of any length. */
function sizeProblem({ labels, datasets }: JsonObject): string | undefined {
	const lengthOf = (list: unknown): number => (Array.isArray(list) ? list.length : 0);
	if (lengthOf(datasets) > CHART_LIMITS.datasets)
		return `a chart has at most ${CHART_LIMITS.datasets} datasets`;
	const lists = [labels, ...[datasets].flat().map((each) => isObject(each) && each.data)];
	return lists.some((list) => lengthOf(list) > CHART_LIMITS.labels)
		? `a chart has at most ${CHART_LIMITS.labels} labels, and as many values in a dataset`
		: undefined;
}

function legibilityProblem(chart: ChartData): string | undefined {
	const { type, labels, datasets } = chart;
	const values = valuesOf(chart);
	if (datasets.some(({ data }) => data.length !== labels.length))
		return 'each dataset needs one value for each label';
	if (values.length === 0) return 'it has no values';
	if (datasets.length > 1 && datasets.some(({ label }) => !label?.trim()))
		return 'each of several datasets needs a label';
	if (type === 'bar' || type === 'line') return undefined;
	const instead = 'so use a bar chart';
	if (labels.length > CHART_LIMITS.roundLabels)
		return `a ${type} chart has at most ${CHART_LIMITS.roundLabels} labels, ${instead}`;
	if (!ROUND_TYPES.includes(type))
		return labels.length < 3 ? `a radar chart needs three labels, ${instead}` : undefined;
	if (datasets.length > 1) return `a ${type} chart has one dataset, ${instead}`;
	return Math.min(...values) < 0 || Math.max(...values) === 0
		? `a ${type} chart cannot show negative values, or only zeros, ${instead}`
		: undefined;
}

export function readChart(written: unknown): { chart: ChartData } | { problem: string } {
	if (!isObject(written)) return { problem: 'it is not a JSON object' };
	// Models that know Chart.js nest the labels and datasets under `data`, whatever they are told.
	const flat = isObject(written.data) ? { ...written, ...written.data } : written;
	const tooLarge = sizeProblem(flat);
	if (tooLarge) return { problem: tooLarge };
	const parsed = shape.safeParse(flat);
	if (!parsed.success) {
		const issues = parsed.error.issues.slice(0, 5);
		return {
			problem: issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '),
		};
	}
	const problem = legibilityProblem(parsed.data);
	return problem ? { problem } : { chart: parsed.data };
}

/** The Chart.js configuration. It is built from checked data, so no script can come from the model. */
export function configurationOf(chart: ChartData): JsonObject {
	const { type, title, xTitle, yTitle, labels, datasets } = chart;
	const titled = (shown?: string): JsonObject =>
		shown ? { title: { display: true, text: shown } } : {};
	const hasAxisTitles = (type === 'bar' || type === 'line') && (xTitle || yTitle);
	const options = {
		...(title && { plugins: titled(title) }),
		...(hasAxisTitles && { scales: { x: titled(xTitle), y: titled(yTitle) } }),
	};
	return { type, data: { labels, datasets }, options };
}
