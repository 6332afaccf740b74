import type { ChartDataset, ChartOptions, Plugin } from 'chart.js';
import type { ChartData } from '../chart';
import { valuesOf } from '../chartKinds';
import { drawable, widthOf, wrap } from './font';
import { COLOURS, formatTick, formatValue, HEIGHT, TEXT_SIZE, WIDTH } from './style';
import { valueLabels } from './valueLabels';

/** What differs between the types of chart. */
export interface Layout {
	height: number;
	labels: string[][];
	style(dataset: number): Partial<ChartDataset>;
	options: ChartOptions;
	plugins: Plugin[];
}

const MOST_ROWS = 40;
const MOST_POINTS_MARKED = 60;

const labelsOf = ({ labels }: ChartData, width: number, lines: number): string[][] =>
	labels.map((label) => wrap(String(label), TEXT_SIZE, width, lines));

function axisTitle(text = ''): { display: boolean; text: string[] } {
	return { display: text !== '', text: wrap(text, TEXT_SIZE, HEIGHT - 110, 2) };
}

function valueTicks(chart: ChartData): { callback: typeof formatTick; precision?: number } {
	return { callback: formatTick, ...(valuesOf(chart).every(Number.isInteger) && { precision: 0 }) };
}

/** Bars lie on their side when their labels would not fit under them. */
export function axesLayout(chart: ChartData): Layout {
	const { type, labels, datasets, xTitle, yTitle } = chart;
	const isBar = type === 'bar';
	const column = (WIDTH - 110) / labels.length - 8;
	const under = labelsOf(chart, column, 2);
	const fitsUnder = under.every(
		(lines, index) => lines.join(' ') === drawable(String(labels[index])),
	);
	const isSideways = isBar && !fitsUnder && labels.length <= MOST_ROWS;
	const beside = labelsOf(chart, 190, 2);
	const rowLines = Math.max(...beside.map((lines) => lines.length));
	const rowHeight = Math.max(rowLines * 18 + 6, Math.min(datasets.length * 16 + 8, 64));
	const labelAxis = {
		title: axisTitle(xTitle),
		grid: { display: false },
		offset: isBar || fitsUnder,
		ticks: {
			autoSkip: !isSideways && !fitsUnder,
			autoSkipPadding: 6,
			maxRotation: fitsUnder ? 0 : 45,
		},
	};
	const valueAxis = {
		title: axisTitle(yTitle ?? (datasets.length === 1 ? datasets[0].label : '')),
		ticks: { ...valueTicks(chart), maxTicksLimit: isSideways ? 5 : 8, maxRotation: 0 },
		grid: {
			color: ({ tick }: { tick?: { value: number } }) => (tick?.value === 0 ? '#777' : '#e3e3e3'),
		},
	};
	const widestValue = Math.max(
		...valuesOf(chart).map((value) => widthOf(formatValue(value), TEXT_SIZE)),
	);
	const padding = { left: 12, bottom: 12, top: 20, right: isSideways ? widestValue + 12 : 20 };
	// Chart.js gives an axis no more than half of the width, and then writes its title over the labels.
	const afterFit = (axis: { width: number }): void => {
		const widest = Math.max(...beside.flat().map((line) => widthOf(line, TEXT_SIZE)));
		axis.width = widest + 16 + (xTitle ? 12 + labelAxis.title.text.length * 17 : 0);
	};
	const upright = fitsUnder ? under : labelsOf(chart, 130, 1);
	return {
		height: isSideways ? Math.max(260, 150 + labels.length * rowHeight) : HEIGHT,
		labels: isSideways ? beside : upright,
		style: (index) => ({
			backgroundColor: COLOURS[index],
			borderColor: COLOURS[index],
			maxBarThickness: 90,
			// A point between two gaps has no line to show it.
			pointRadius: datasets[index].data.map((_, at, data) =>
				data.length <= MOST_POINTS_MARKED || (data[at - 1] ?? data[at + 1] ?? null) === null
					? 3
					: 0,
			),
		}),
		options: {
			layout: { padding },
			indexAxis: isSideways ? 'y' : 'x',
			scales: isSideways
				? { x: valueAxis, y: { ...labelAxis, afterFit } }
				: { x: labelAxis, y: valueAxis },
			plugins: { legend: { display: datasets.length > 1, position: 'bottom' } },
		},
		plugins: isBar ? [valueLabels(isSideways)] : [],
	};
}

function radialScale(chart: ChartData): ChartOptions<'radar'>['scales'] {
	return {
		r: {
			beginAtZero: true,
			ticks: { ...valueTicks(chart), maxTicksLimit: 5, z: 1, font: { size: 12 } },
			pointLabels: { font: { size: TEXT_SIZE } },
		},
	};
}

export function radarLayout(chart: ChartData): Layout {
	return {
		height: HEIGHT + 60,
		labels: labelsOf(chart, 120, 2),
		style: (index) => ({
			backgroundColor: `${COLOURS[index]}33`,
			borderColor: COLOURS[index],
			pointBackgroundColor: COLOURS[index],
		}),
		options: {
			scales: radialScale(chart),
			plugins: { legend: { display: Boolean(chart.datasets[0].label), position: 'bottom' } },
		} as ChartOptions,
		plugins: [],
	};
}

/** The legend gives each value, since a slice has no axis to read it from. */
export function roundLayout(chart: ChartData): Layout {
	const [{ data, label }] = chart.datasets;
	const labels = chart.labels.map((name, index) => {
		const value = data[index];
		const shown = `: ${value === null ? 'no value' : formatValue(value)}`;
		return [wrap(String(name), TEXT_SIZE, 235 - widthOf(shown, TEXT_SIZE), 1)[0] + shown];
	});
	const title = { display: Boolean(label), text: wrap(label ?? '', TEXT_SIZE, 235, 1)[0] };
	return {
		height: Math.max(HEIGHT - 40, 130 + labels.length * 25),
		labels,
		style: () => ({ backgroundColor: COLOURS, borderColor: 'white', borderWidth: 1 }),
		options: {
			...(chart.type === 'polarArea' && { scales: radialScale(chart) }),
			plugins: { legend: { position: 'right', maxWidth: 290, title } },
		} as ChartOptions,
		plugins: [],
	};
}
