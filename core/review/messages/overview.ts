import { plural } from '../../text';
import type { Approval } from '../../waiting/approval';
import type { CallReport } from '../../waiting/standing';
import { labelOf, riskOf, riskRank } from '../risk';
import { standingInWords } from '../standingInWords';
import { questionsTitle } from '../words';
import { shortLine } from './shortLine';

/** A smaller round is taken in at a glance. */
const LARGE_ROUND = 4;

/** Calls of one tool of which the same can be said. `tool`, `server` and `words` may hold outside text. */
export interface Tally {
	count: number;
	tool: string;
	server: string;
	words: string;
}

export interface Overview {
	heading: string;
	tallies: Tally[];
	/** Blank if the tallies cover every call. */
	more: string;
}

function riskiestFirst<Call extends Approval>(calls: Call[]): Call[] {
	return calls.toSorted((a, b) => riskRank(a) - riskRank(b));
}

/** All of them in their order or, where a message has no room for that, the riskiest. */
export function callsToShow<Call extends Approval>(calls: Call[], most: number): Call[] {
	return calls.length <= most ? calls : riskiestFirst(calls).slice(0, most);
}

function overviewOf<Call extends Pick<Approval, 'server' | 'tool'>>(
	heading: string,
	calls: Call[],
	wordsFor: (call: Call) => string,
	most: number,
): Overview {
	const groups = Map.groupBy(calls, (call) =>
		JSON.stringify([call.server, call.tool, wordsFor(call)]),
	);
	const tallies = [...groups.values()].slice(0, most).map((group) => ({
		count: group.length,
		tool: shortLine(group[0].tool, 80),
		server: shortLine(group[0].server, 50),
		words: shortLine(wordsFor(group[0]), 250),
	}));
	const left = tallies.reduce((rest, { count }) => rest - count, calls.length);
	return { heading, tallies, more: left > 0 ? `And ${plural(left, 'other call')}.` : '' };
}

/** What a large round opens with. Its heading is our own words only. */
export function roundOverview(calls: Approval[], mostTallies: number): Overview | undefined {
	if (calls.length < LARGE_ROUND) return undefined;
	const ordered = riskiestFirst(calls);
	const counts = [...Map.groupBy(ordered, labelOf)].map(
		([label, { length }]) => `${label}: ${plural(length, 'call')}.`,
	);
	return overviewOf(counts.join(' '), ordered, labelOf, mostTallies);
}

/** What did not succeed comes first, so that it is not what gets left out. */
export function standingsOverview(
	heading: string,
	reports: CallReport[],
	mostTallies: number,
): Overview | undefined {
	if (reports.length === 0) return undefined;
	const succeeded = (report: CallReport): number =>
		Number(report.state === 'ended' && report.outcome === 'success');
	const ordered = reports.toSorted((a, b) => succeeded(a) - succeeded(b));
	return overviewOf(heading, ordered, standingInWords, mostTallies);
}

export function earlierOverview(earlier: CallReport[], mostTallies: number): Overview | undefined {
	return standingsOverview('Your earlier calls:', earlier, mostTallies);
}

/** A title for a request, in our own words only. */
export function roundQuestion(calls: Approval[]): string {
	const destructive = calls.filter(
		(call) => call.kind !== 'input' && riskOf(call) === 'destructive',
	).length;
	const warning =
		calls.length >= LARGE_ROUND && destructive > 0
			? ` (${destructive.toLocaleString('en-US')} destructive)`
			: '';
	const asking = questionsTitle(calls);
	return asking ? asking + warning : `Approve ${plural(calls.length, 'tool call')}${warning}?`;
}

export function timesInWords({ count }: Tally): string {
	return count > 1 ? `${count.toLocaleString('en-US')} × ` : '';
}
