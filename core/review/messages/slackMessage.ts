import type { JsonObject } from '../../json';
import type { Approval } from '../../waiting/approval';
import type { Change } from '../../waiting/changes';
import type { CallReport } from '../../waiting/standing';
import { serverWordsOn, standingInWords } from '../standingInWords';
import { decisionsInWords, questionCount, votesInWords } from '../words';
import {
	backgroundOf,
	deadlineInWords,
	type Invitation,
	linkWords,
	moreInWords,
	previewOf,
	refusalWords,
	titleOf,
} from './invitation';
import {
	callsToShow,
	earlierOverview,
	roundOverview,
	roundQuestion,
	standingsOverview,
} from './overview';
import { shortLine } from './shortLine';
import {
	callBlocks,
	header,
	linkBlock,
	overviewBlocks,
	plain,
	section,
	sentenceBlock,
} from './slackBlocks';
import { BUTTON_IDS } from './slackClick';
import { fitsSlack, FULLEST, fullestThatFits, type Layout, type SlackMessage } from './slackLayout';

function blocksOfCalls<Call extends Approval>(
	calls: Call[],
	layout: Layout,
	describe: (call: Call) => { notes: string[]; standing: string },
): JsonObject[] {
	const blocks = callsToShow(calls, layout.calls).flatMap((call) => {
		const { notes, standing } = describe(call);
		return callBlocks(previewOf(call, layout.argsLength), notes, shortLine(standing, 300));
	});
	const more = moreInWords(calls.length, layout.calls);
	return more ? [...blocks, section(more)] : blocks;
}

/** The way to decide comes before any outside text that could pose as it. */
function drawInvitation(invitation: Invitation, action: JsonObject, layout: Layout): SlackMessage {
	const { calls, earlier } = invitation;
	const ownTitle = roundQuestion(calls);
	return {
		text: titleOf({ ...invitation, subjects: [] }, ownTitle),
		blocks: [
			header(titleOf(invitation, ownTitle)),
			section(deadlineInWords(invitation)),
			action,
			...overviewBlocks(roundOverview(calls, layout.tallies)),
			...overviewBlocks(earlierOverview(earlier, layout.tallies)),
			...blocksOfCalls(calls, layout, (call) => ({
				notes: backgroundOf(call),
				standing: votesInWords(call),
			})),
		],
	};
}

/** Slack shows a warning beside a link button of an app that has no request URL, so this has a text link. */
export function slackInvitation(invitation: Invitation, link: string): SlackMessage {
	const action = linkBlock(linkWords(invitation.calls), link);
	return fullestThatFits((layout) => drawInvitation(invitation, action, layout));
}

/** For a request of which `hasRoomForButtons` held. Its calls stay whole, even if votes make it a little longer. */
export function slackInvitationWithButtons(
	invitation: Invitation,
	link: string,
	canOpenLink = true,
): SlackMessage {
	const { calls } = invitation;
	const value = new URL(link).searchParams.toString();
	const acceptWords = calls.length > 1 ? 'Accept all' : 'Accept';
	const accept = {
		action_id: BUTTON_IDS.accept,
		text: plain(acceptWords),
		style: 'primary',
		value,
	};
	const reject = {
		action_id: BUTTON_IDS.reject,
		text: plain(refusalWords(calls)),
		style: 'danger',
		value,
	};
	const open = { action_id: 'review', text: plain('Open the review page'), url: link };
	const answer = { ...open, text: plain('Answer on the review page'), style: 'primary' };
	// One click cannot fill a form in.
	const buttons =
		questionCount(calls) > 0 ? [answer, reject] : [accept, reject, ...(canOpenLink ? [open] : [])];
	const elements = buttons.map((button) => ({ type: 'button', ...button }));
	return drawInvitation(invitation, { type: 'actions', elements }, FULLEST);
}

/** A button must not accept what the message does not show. */
export function hasRoomForButtons(invitation: Invitation, link: string): boolean {
	const { calls } = invitation;
	return (
		calls.length <= FULLEST.calls &&
		calls.every((call) => previewOf(call, FULLEST.argsLength).isWhole) &&
		fitsSlack(slackInvitationWithButtons(invitation, link))
	);
}

/** Another approver, or the clock, may have the last word on a call that this request accepted. */
function isNotPassed(report: CallReport): boolean {
	if (report.state === 'waiting') return true;
	return report.state === 'ended' && ['rejected', 'expired'].includes(report.status);
}

function endingInWords({ request, state, reports }: Change): [title: string, detail: string] {
	const { ending } = request;
	if (state === 'abandoned')
		return ['Stopped', 'The workflow failed or was stopped before this request was decided.'];
	if (ending.kind === 'expired') return ['Expired', 'The time for this request ran out.'];
	if (ending.kind === 'withdrawn')
		return ['Withdrawn', 'The workflow no longer needs this decision.'];
	const edited = ending.wasEdited ? ' The arguments were edited: below are the original ones.' : '';
	const by = shortLine(ending.by, 100);
	const questions = questionCount(request.calls);
	if (questions > 0) {
		const replies = { answered: ending.accepted, declined: ending.rejected };
		const title = questions === request.calls.length ? decisionsInWords(replies) : 'Vote recorded';
		return [title, `By ${by}.${edited}`];
	}
	if (reports.filter(isNotPassed).length > ending.rejected)
		return ['Vote recorded', `The vote of ${by} did not settle everything.${edited}`];
	return [decisionsInWords(ending), `Decided by ${by}.${edited}`];
}

function progressNotes(report: CallReport): string[] {
	const said = serverWordsOn(report);
	return said ? [`Progress, in the server's own words: ${shortLine(said, 300)}`] : [];
}

/** What a request's message becomes once it decides nothing. */
export function slackOutcome(change: Change): SlackMessage {
	const { request, reports } = change;
	const [text, detail] = endingInWords(change);
	return fullestThatFits((layout) => ({
		text,
		blocks: [
			header(text),
			sentenceBlock(detail),
			...(reports.length > layout.calls
				? overviewBlocks(standingsOverview('All calls:', reports, layout.tallies))
				: []),
			...blocksOfCalls(
				request.calls.map((call, place) => ({ ...call, report: reports[place] })),
				layout,
				({ report }) => ({ notes: progressNotes(report), standing: standingInWords(report) }),
			),
		],
	}));
}
