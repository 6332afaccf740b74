import { memo } from '../memo';
import { listSome, plural } from '../text';
import type { Approval } from '../waiting/approval';
import type { ShownCall } from '../waiting/requests';

export const RATIONALE_LABEL = "The model's own words, not verified";
export const SERVER_WORDS_LABEL = "The server's own words, not verified";

export function decisionsInWords({
	accepted = 0,
	rejected = 0,
	answered = 0,
	declined = 0,
}: Partial<Record<'accepted' | 'rejected' | 'answered' | 'declined', number>>): string {
	const counts = [
		{ count: accepted, noun: 'call', word: 'Accepted' },
		{ count: rejected, noun: 'call', word: 'Rejected' },
		{ count: answered, noun: 'question', word: 'Answered' },
		{ count: declined, noun: 'question', word: 'Declined' },
	].filter(({ count }) => count > 0);
	if (counts.length === 1 && counts[0].count === 1) return counts[0].word;
	return counts
		.map(({ count, noun, word }) => `${plural(count, noun)} ${word.toLowerCase()}`)
		.join(', ');
}

export function questionCount(calls: Array<Pick<Approval, 'kind'>>): number {
	return calls.filter(({ kind }) => kind === 'input').length;
}

/** The title of a request that holds a question, in our own words only. */
export function questionsTitle(calls: Array<Pick<Approval, 'kind'>>): string | undefined {
	const questions = questionCount(calls);
	if (questions === 0) return undefined;
	if (calls.length === 1) return 'A server asks you';
	const approvals = calls.length - questions;
	const toAnswer = `${plural(questions, 'server question')} to answer`;
	return approvals === 0 ? toAnswer : `${plural(approvals, 'tool call')} to approve, ${toAnswer}`;
}

export function withoutDecision(calls: Array<Pick<Approval, 'kind'>>): string {
	const questions = questionCount(calls);
	if (questions === 0) return 'Without a decision, nothing runs.';
	const unanswered = 'Without an answer, the server is told that none came.';
	return questions === calls.length
		? unanswered
		: `Without a decision, no new call runs. ${unanswered}`;
}

/** What other approvers have done with a call. Blank for an unedited one that one vote decides. */
export function votesInWords({ approvalsRequired, acceptedBy, editedBy }: ShownCall): string {
	const soFar =
		acceptedBy.length > 0
			? `Accepted so far by ${listSome(acceptedBy)}`
			: 'Nobody has accepted yet';
	return [
		editedBy && `The arguments were edited by ${editedBy}.`,
		approvalsRequired > 1 && `Needs ${plural(approvalsRequired, 'approval')}. ${soFar}.`,
	]
		.filter(Boolean)
		.join(' ');
}

export function durationInWords(seconds: number): string {
	if (seconds < 120 || (seconds < 600 && seconds % 60 !== 0)) return plural(seconds, 'second');
	const minutes = Math.floor(seconds / 60);
	return minutes % 60 === 0 || minutes > 600
		? plural(Math.floor(minutes / 60), 'hour')
		: plural(minutes, 'minute');
}

const formats = new Map<string, Intl.DateTimeFormat>();

export function clockTime(time: number, timeZone: string): string {
	const format = memo(
		formats,
		timeZone,
		() =>
			new Intl.DateTimeFormat('en-GB', {
				timeZone,
				day: 'numeric',
				month: 'short',
				hour: '2-digit',
				minute: '2-digit',
				second: '2-digit',
				timeZoneName: 'short',
			}),
	);
	return format.format(time);
}
