import { z } from 'zod';
import { isObject, type JsonObject, tryParseJson } from '../json';
import { withoutCodeFence } from '../text';

const TYPES = ['bar', 'line', 'pie', 'doughnut', 'radar', 'polarArea'] as const;

export const CHART_PROMPT = `Decide whether the question asks for a chart. If it does not, or the result has no numbers to draw, reply with null.
Otherwise reply with JSON alone, using only numbers from the result:
{"type": one of ${TYPES.join(', ')}, "title": string, "labels": string[], "datasets": [{"label": string, "data": one number for each label}]}`;

const chartData = z
	.object({
		type: z.enum(TYPES),
		title: z.string().optional(),
		labels: z.array(z.union([z.string(), z.number()])).min(1),
		datasets: z
			.array(z.object({ label: z.string().optional(), data: z.array(z.number().nullable()) }))
			.min(1),
	})
	.refine(
		({ labels, datasets }) => datasets.every(({ data }) => data.length === labels.length),
		'each dataset needs one value for each label',
	);

/** The configuration is built from checked data, so no script or callback can come from the model. */
export function readChart(reply: string): { chart?: JsonObject; problem?: string } {
	const value = tryParseJson(withoutCodeFence(reply));
	if (value === null) return {};
	// Models that know Chart.js nest the labels and datasets under `data`, whatever they are told.
	const parsed = chartData.safeParse(
		isObject(value) && isObject(value.data) ? { ...value, ...value.data } : value,
	);
	if (!parsed.success) return { problem: z.prettifyError(parsed.error).replace(/\s+/g, ' ') };
	const { type, title, labels, datasets } = parsed.data;
	const options = title ? { plugins: { title: { display: true, text: title } } } : {};
	return { chart: { type, data: { labels, datasets }, options } };
}
