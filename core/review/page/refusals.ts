import type { CallReport } from '../../waiting/standing';
import { noticePage } from './layout';
import { standingPage, standingSection } from './standingPage';
import type { Reply, Visit } from './visit';

const REFUSALS = {
	invalid: [403, 'Link not valid', 'This link is not valid. Open it exactly as it was sent.'],
	notYours: [
		403,
		'Not your request',
		'This request was sent to somebody else, and only they can decide it.',
	],
	excluded: [
		403,
		'Not yours to decide',
		'You may not decide these calls, or have already voted on them.',
	],
	needsSignIn: [
		403,
		'Sign-in needed',
		'This request can be decided only after signing in at the Approval Portal.',
	],
	needsButtons: [
		403,
		'Decide in Slack',
		'This request needs to know who decides, so use the buttons in its Slack message.',
	],
	gone: [
		410,
		'No longer kept',
		'The workflow has ended, and n8n did not keep its execution. This link decides nothing now.',
	],
	decided: [
		410,
		'Already decided',
		'This request was already decided, and its link decides nothing now.',
	],
	withdrawn: [410, 'Withdrawn', 'The workflow no longer needs this decision.'],
	expired: [410, 'Expired', 'The time for this request ran out, and its link decides nothing now.'],
	superseded: [
		410,
		'Superseded',
		'This request has expired. You have a newer one, with its own link.',
	],
	failed: [
		410,
		'The workflow failed',
		'The workflow failed or was stopped before this request was decided.',
	],
	ended: [410, 'Nothing more to decide', 'The workflow has no further request for you.'],
	early: [
		409,
		'One moment',
		'The workflow is still running, and has not stored this request yet. Reload in a moment.',
	],
	busy: [
		409,
		'Busy',
		'The workflow is running other calls, and has not taken your decision yet. Send it again in a moment.',
	],
} as const;

export type RefusalReason = keyof typeof REFUSALS;

/** It shows nothing of any run. */
export function refusal({ wantsJson }: Pick<Visit, 'wantsJson'>, reason: RefusalReason): Reply {
	const [status, title, message] = REFUSALS[reason];
	return {
		status,
		body: wantsJson ? { decided: false, reason, title, message } : noticePage(title, message),
	};
}

/** For a link that was good: why it no longer is, and what became of its calls. */
export function closedReply(
	{ wantsJson, phase }: Visit,
	reason: RefusalReason,
	reports: CallReport[],
	yourVote?: object,
): Reply {
	const [status, title, message] = REFUSALS[reason];
	const view = { title, message, phase, reports };
	if (!wantsJson) return { status, body: standingPage(view) };
	const html = standingSection(view).markup;
	return { status, body: { decided: false, reason, ...view, yourVote, html } };
}
