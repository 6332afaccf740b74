import { Fault } from '../../fault';
import { omit, tryParseJson } from '../../json';
import { type Approval, type Decision, decisionsInWords } from '../../waiting/approval';
import type { Claims } from '../claims';
import { noticePage } from './layout';
import { type Review, reviewPage } from './reviewPage';
import { fromForm, fromJson } from './submission';

/** The signed query of a review link. */
export interface Link {
	round: string;
	approver: string;
	/** Only the buttons of n8n's chat have one. */
	decision?: string;
}

export interface Visit {
	/** Absent when the signature is wrong. */
	link?: Link;
	/** Absent for a GET. */
	submission?: { isJson: boolean; body: string };
	wantsJson: boolean;
	/** The undecided calls that the execution is parked on. */
	calls: Approval[];
	now: number;
	timeZone: string;
}

export interface Reply {
	status: number;
	body: string | object;
	/** Present when this visit decided the round. */
	decisions?: Decision[];
}

const DEAD_LINKS = {
	invalid: ['Link not valid', 'This link is not valid. Open it exactly as it was sent.'],
	decided: ['Already decided', 'This request was already decided, and the first decision stands.'],
	expired: [
		'Expired',
		'This request expired before a decision was made, so its calls did not run.',
	],
	superseded: ['Superseded', 'This request was decided or has expired.'],
};

function deadLink(
	{ wantsJson }: Visit,
	reason: keyof typeof DEAD_LINKS,
	isReplaced = false,
): Reply {
	const [title, cause] = DEAD_LINKS[reason];
	const message = isReplaced
		? `${cause} It has been superseded by a newer request, which has its own link.`
		: cause;
	return {
		status: reason === 'invalid' ? 403 : 410,
		body: wantsJson ? { decided: false, reason, title, message } : noticePage(title, message),
	};
}

function decided({ wantsJson, submission }: Visit, decisions: Decision[]): Reply {
	const title = decisionsInWords(decisions);
	const message = 'Your decision is recorded, and the workflow goes on. You can close this page.';
	// The page's script sends a form and shows the words; a team's own screen needs none.
	const json = submission?.isJson === false ? { decided: true, title, message } : { decided: true };
	return { status: 200, decisions, body: wantsJson ? json : noticePage(title, message) };
}

function submit(
	visit: Visit,
	review: Review,
	{ isJson, body }: NonNullable<Visit['submission']>,
): Reply {
	const form = new Map(isJson ? [] : new URLSearchParams(body));
	try {
		return decided(
			visit,
			isJson ? fromJson(visit.calls, tryParseJson(body)) : fromForm(visit.calls, form),
		);
	} catch (error) {
		if (!(error instanceof Fault)) throw error;
		const message = error.explanation;
		return {
			status: 400,
			body: visit.wantsJson
				? { decided: false, reason: message }
				: reviewPage({ ...review, refused: { form, message } }),
		};
	}
}

function answerLiveLink(visit: Visit, link: Link, expiresAt: number): Reply {
	const { calls, now, timeZone, submission } = visit;
	const review = { calls, approver: link.approver, expiresAt, now, timeZone };
	if (submission) return submit(visit, review, submission);
	if (link.decision) return decided(visit, fromForm(calls, new Map([['submit', link.decision]])));
	const withoutStamp = (call: Approval): object => omit<unknown>(call, ['round', 'shownDigest']);
	return {
		status: 200,
		body: visit.wantsJson ? { calls: calls.map(withoutStamp) } : reviewPage(review),
	};
}

/** Answers a request for a review link. It is synchronous, so that no two requests can both claim a round. */
export function answerVisit(visit: Visit, claims: Claims): Reply {
	const { link, calls, now } = visit;
	if (!link) return deadLink(visit, 'invalid');
	const isReplaced = calls[0]?.round?.id !== link.round;
	if (claims.has(link.round)) return deadLink(visit, 'decided', isReplaced);
	if (isReplaced) return deadLink(visit, 'superseded', true);
	const expiresAt = Date.parse(calls[0].expiresAt as string);
	if (now > expiresAt) return deadLink(visit, 'expired');
	const reply = answerLiveLink(visit, link, expiresAt);
	if (reply.decisions) claims.add(link.round, now);
	return reply;
}
