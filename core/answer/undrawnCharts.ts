import { type Call, isSettled } from '../calls/call';
import type { Question } from '../run/state';
import { DRAW_CHART } from '../tools/builtInTools';

const isChart = ({ kind, tool }: Call): boolean => kind === 'builtIn' && tool === DRAW_CHART.name;

/** A warning for each chart that was refused in the model's last try at drawing. */
export function undrawnCharts({ turns }: Question): string[] {
	const calls = turns.findLast((turn) => turn.calls.some(isChart))?.calls ?? [];
	return calls
		.filter(isSettled)
		.filter(isChart)
		.flatMap(({ end }) =>
			end.kind === 'notRun' && end.refusal.status === 'blocked'
				? `A chart is left out: ${end.refusal.reason}`
				: [],
		);
}
