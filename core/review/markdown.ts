import type { FinishedCall } from '../waiting/approval';
import { visibleLine } from './visible';

function fenceFor(text: string, shortest: number): string {
	const longestRun = (text.match(/`+/g) ?? []).reduce(
		(longest, run) => Math.max(longest, run.length),
		0,
	);
	return '`'.repeat(Math.max(shortest, longestRun + 1));
}

/** Outside text in a code span, where Markdown makes neither links nor images of it. */
export function inlineCode(text: unknown): string {
	const line = visibleLine(text).trim() || '-';
	const fence = fenceFor(line, 1);
	return fence.length === 1 ? `\`${line}\`` : `${fence} ${line} ${fence}`;
}

export function codeBlock(text: string): string {
	const fence = fenceFor(text, 3);
	return `${fence}\n${text}\n${fence}`;
}

type DescribedCall = FinishedCall & { args?: string; wasEdited?: boolean };

export function finishedLines(calls: DescribedCall[]): string {
	return calls
		.map(({ server, tool, status, outcome, durationMs, args, wasEdited }) => {
			const facts = [
				status,
				wasEdited ? 'edited' : '',
				outcome ?? 'not run',
				durationMs === null ? '' : `${Number(durationMs)} ms`,
			];
			const words = facts
				.filter(Boolean)
				.join(', ')
				.replace(/[^\w ,]/g, '');
			const place = server && ` on ${inlineCode(server)}`;
			return `- ${inlineCode(tool)}${place}${args ? ` with ${inlineCode(args)}` : ''}: ${words}`;
		})
		.join('\n');
}
