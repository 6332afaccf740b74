import type { BarElement, Plugin } from 'chart.js';
import { widthOf } from './font';
import { formatValue, INK } from './style';

const SIZE = 12;
const GAP = 4;

/** Writes each bar's value beside it, if every one of them has room. */
export function valueLabels(isSideways: boolean): Plugin {
	return {
		id: 'valueLabels',
		afterDatasetsDraw(chart) {
			const bars = chart.data.datasets.flatMap(({ data }, dataset) =>
				data.flatMap((value, index) => {
					if (typeof value !== 'number') return [];
					const bar = chart.getDatasetMeta(dataset).data[index] as BarElement;
					const place = bar.getProps(['x', 'y', 'base', 'width', 'height'], true);
					return { text: formatValue(value), ...place };
				}),
			);
			const hasRoom = bars.every(({ text, width, height }) =>
				isSideways ? height >= SIZE - 1 : widthOf(text, SIZE) <= Math.max(width * 1.1, 8),
			);
			if (!hasRoom) return;
			const { ctx } = chart;
			ctx.save();
			ctx.font = `${SIZE}px`;
			ctx.fillStyle = INK;
			ctx.textAlign = isSideways ? 'left' : 'center';
			ctx.textBaseline = isSideways ? 'middle' : 'bottom';
			// A negative bar's value stands across the zero line, where no label of the axis is.
			for (const { text, x, y, base } of bars) {
				if (isSideways) ctx.fillText(text, Math.max(x ?? base, base) + GAP, y ?? 0);
				else ctx.fillText(text, x ?? 0, Math.min(y ?? base, base) - GAP);
			}
			ctx.restore();
		},
	};
}
