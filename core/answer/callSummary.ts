import { visibleArgs } from '../calls/arguments';
import type { SettledCall } from '../calls/call';
import { finishedLines } from '../review/markdown';
import type { Toolbox } from '../tools/toolbox';
import { finishedCall } from '../waiting/dispatch';
import { argumentLabels } from '../report/argumentLabels';
import { withoutImages } from '../report/withoutImages';

/** A Markdown line for each call. Readers of an answer see it, so hidden and fixed arguments are left out. */
export function callSummary(toolbox: Toolbox, calls: SettledCall[]): string {
	const labels = new Map<SettledCall, string>();
	for (const alike of Map.groupBy(calls, ({ server, tool }) => `${server}/${tool}`).values()) {
		const written = argumentLabels(alike.map((call) => visibleArgs(toolbox, call)));
		alike.forEach((call, index) => labels.set(call, written[index]));
	}
	const lines = finishedLines(
		calls.map((call) => ({
			...finishedCall(call),
			args: labels.get(call),
			wasEdited: call.requestedArgs !== undefined,
		})),
	);
	// n8n's Markdown node lets a `<code>` tag through, even inside a code span.
	return withoutImages(lines);
}
