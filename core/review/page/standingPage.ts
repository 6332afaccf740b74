import { plural } from '../../text';
import type { CallReport, Phase } from '../../waiting/standing';
import { type Html, markedText, markup } from '../html';
import { serverWordsOn, shareDone, standingInWords } from '../standingInWords';
import { page } from './layout';

/** What a link says when it has nothing to decide. */
export interface StandingView {
	title: string;
	message: string;
	reports: CallReport[];
	phase: Phase;
	/** Only in reply to a vote: the link to this approver's next request. */
	next?: string;
}

const PHASES: Record<Phase, string> = {
	parked: 'The workflow is waiting.',
	running: 'The workflow is running.',
	ended: 'The workflow has ended.',
	failed: 'The workflow has failed or was stopped.',
	gone: 'The workflow has ended, and n8n did not keep its execution.',
};

function taskProgress(report: CallReport): Html | false {
	if (report.state !== 'working') return false;
	const share = report.progress ? shareDone(report.progress) : undefined;
	const said = serverWordsOn(report);
	return markup`<progress aria-label="Progress"${share !== undefined && markup` value="${share}"`}></progress>${said && markup`<p class="quiet">The server says: <q>${markedText(said)}</q></p>`}`;
}

/** Calls of one tool that stand alike share a line, so that thousands stay readable. */
export function reportList(reports: CallReport[]): Html {
	const alike = Map.groupBy(reports, (report) =>
		JSON.stringify([report.server, report.tool, standingInWords(report), serverWordsOn(report)]),
	);
	return markup`<ul class="reports">${[...alike.values()].map(([report, ...others]) => {
		const look = report.state === 'ended' ? (report.outcome ?? report.status) : report.state;
		return markup`<li class="${look}"><b>${markedText(report.tool)}</b> on ${markedText(report.server)}${others.length > 0 && `, ${plural(others.length + 1, 'call')}`}: ${markedText(standingInWords(report))}${taskProgress(report)}</li>`;
	})}</ul>`;
}

/** The part that the page's script replaces as the run goes on. */
export function runProgress(reports: CallReport[], phase: Phase): Html {
	return markup`${reports.length > 0 && reportList(reports)}<p class="phase">${PHASES[phase]}</p>`;
}

export function standingSection({ title, message, reports, phase, next }: StandingView): Html {
	return markup`<section class="notice" role="status" data-phase="${phase}"><h1>${title}</h1><p>${message}</p>
<div id="progress">${runProgress(reports, phase)}</div>${next && markup`<p id="following"><a id="next" href="${next}">Open your next request, once there is one</a></p>`}</section>`;
}

export function standingPage(view: StandingView): string {
	return page(view.title, standingSection(view));
}
