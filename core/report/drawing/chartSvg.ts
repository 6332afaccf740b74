import {
	BasicPlatform,
	Chart,
	type ChartConfiguration,
	type ChartItem,
	registerables,
} from 'chart.js';
import type { ChartData } from '../chart';
import { ROUND_TYPES } from '../chartKinds';
import { wrap } from './font';
import { axesLayout, type Layout, radarLayout, roundLayout } from './layouts';
import { INK, TEXT_SIZE, WIDTH } from './style';
import { SvgContext } from './svgContext';

const TITLE_SIZE = 18;

Chart.register(...registerables);
Chart.defaults.set({ color: INK, font: { size: TEXT_SIZE }, layout: { padding: 12 } });
Chart.defaults.set('plugins.legend.labels', { boxWidth: TEXT_SIZE });
Chart.defaults.set('elements.line', { borderWidth: 2, borderJoinStyle: 'round' });

function layoutOf(chart: ChartData): Layout {
	if (ROUND_TYPES.includes(chart.type)) return roundLayout(chart);
	return chart.type === 'radar' ? radarLayout(chart) : axesLayout(chart);
}

export function chartSvg(chart: ChartData): string {
	const { height, labels, style, options, plugins } = layoutOf(chart);
	const datasets = chart.datasets.map(({ label = '', data }, index) => ({
		label: wrap(label, TEXT_SIZE, 230, 1)[0],
		data,
		...style(index),
	}));
	const title = {
		display: Boolean(chart.title),
		text: wrap(chart.title ?? '', TITLE_SIZE, WIDTH - 130, 3),
		font: { size: TITLE_SIZE },
		padding: { top: 0, bottom: 24 },
	};
	const extraLines = title.text.length - 1 + Math.floor((datasets.length - 1) / 2);
	const context = new SvgContext(WIDTH, height + extraLines * 22);
	const configuration = {
		type: chart.type,
		platform: BasicPlatform,
		data: { labels: labels.map((lines) => (lines.length > 1 ? lines : lines[0])), datasets },
		options: {
			...options,
			responsive: false,
			animation: false,
			plugins: { ...options.plugins, title },
		},
		plugins,
	};
	const drawn = new Chart(
		context.canvas as unknown as ChartItem,
		configuration as ChartConfiguration,
	);
	const svg = context.toSvg();
	// Chart.js keeps every chart until it is destroyed.
	drawn.destroy();
	return svg;
}
