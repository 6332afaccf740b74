export const CHART_TYPES = ['bar', 'line', 'pie', 'doughnut', 'radar', 'polarArea'] as const;

export type ChartType = (typeof CHART_TYPES)[number];

/** These give each label a colour, where the others give one to each dataset. */
export const ROUND_TYPES: ChartType[] = ['pie', 'doughnut', 'polarArea'];

export const CHART_LIMITS = {
	labels: 400,
	/** For every type but bar and line. */
	roundLabels: 12,
	datasets: 8,
	characters: 200,
	chartsOfAQuestion: 10,
	drawingSeconds: 60,
} as const;

export function valuesOf(chart: { datasets: Array<{ data: Array<number | null> }> }): number[] {
	return chart.datasets.flatMap(({ data }) => data.filter((value) => value !== null));
}
