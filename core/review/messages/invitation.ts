import { plural, shorten } from '../../text';
import type { Approval } from '../../waiting/approval';
import type { Notice } from '../../waiting/asking';
import type { ShownCall } from '../../waiting/requests';
import { labelOf, riskOf } from '../risk';
import { visibleJson } from '../visible';
import { readVisitAddress } from '../visitAddress';
import {
	clockTime,
	durationInWords,
	RATIONALE_LABEL,
	SERVER_WORDS_LABEL,
	votesInWords,
	withoutDecision,
} from '../words';
import { shortLine } from './shortLine';

/** A request as a message tells of it. */
export interface Invitation extends Pick<
	Notice,
	'occasion' | 'subjects' | 'calls' | 'earlier' | 'remainingMs'
> {
	/** The clock starts once the message is sent, so the real deadline is never before this one. */
	expiresAt: number;
	timeZone: string;
}

const SUBJECT_LENGTH = 120;
const PREFIXES = { request: '', reminder: 'Reminder: ', escalation: 'Escalated: ' };

export interface CallPreview {
	question: string;
	server: string;
	tool: string;
	risk: string;
	isDestructive: boolean;
	/** For a server's question: lines that each start with our own words. */
	asks: string[];
	description: string;
	args: string;
	isWhole: boolean;
}

/** The address itself is left to the page: a mail's scanner would fetch it. */
function asksOf(call: Approval): string[] {
	if (call.kind !== 'input') return [];
	const lines = [
		'This call has already begun.',
		`${SERVER_WORDS_LABEL}: ${shortLine(call.message, 600)}`,
	];
	if (call.url === undefined) return lines;
	const address = readVisitAddress(call.url);
	const where = address.kind === 'web' ? ` at ${shortLine(address.url.host, 300)}` : '';
	return [...lines, `It asks you to open an address${where}. The review page shows it.`];
}

/** A call cut to the size of a message. The page always has the whole of it. */
export function previewOf(call: Approval, argsLength: number): CallPreview {
	const args = visibleJson(call.args);
	const isWhole = args.length <= argsLength;
	return {
		question: shortLine(call.question, 500),
		server: shortLine(call.server, 100),
		tool: shortLine(call.tool, 150),
		risk: labelOf(call),
		isDestructive: call.kind !== 'input' && riskOf(call) === 'destructive',
		asks: asksOf(call),
		description: shortLine(call.description, 300),
		args: isWhole
			? args
			: `${shorten(args, argsLength)}\n(Cut short. The review page shows all of it.)`,
		isWhole,
	};
}

/** What is known beside the call itself, each as one line that starts with our own label. */
export function backgroundOf(call: ShownCall): string[] {
	return [
		call.context && `Context: ${shortLine(call.context, 500)}`,
		call.rationale && `${RATIONALE_LABEL}: ${shortLine(call.rationale, 300)}`,
	].filter(Boolean);
}

export function notesOn(call: ShownCall): string[] {
	return [...backgroundOf(call), shortLine(votesInWords(call), 300)].filter(Boolean);
}

/** The workflow's own subject, if it gives one. */
export function titleOf({ occasion, subjects }: Invitation, ownTitle: string): string {
	const more = subjects.length > 1 ? ` (and ${subjects.length - 1} more)` : '';
	return (
		PREFIXES[occasion] +
		(subjects.length > 0 ? shortLine(subjects[0], SUBJECT_LENGTH) + more : ownTitle)
	);
}

export function deadlineInWords({
	occasion,
	calls,
	remainingMs,
	expiresAt,
	timeZone,
}: Invitation): string {
	const escalation =
		occasion === 'escalation' ? 'Those who were asked first did not decide in time. ' : '';
	const expires = calls.every((call) => call.expiresAt === calls[0].expiresAt)
		? 'Expires'
		: 'The first expires';
	const duration = durationInWords(Math.round(remainingMs / 1000));
	return `${escalation}${expires} in ${duration}, on ${clockTime(expiresAt, timeZone)}. ${withoutDecision(calls)}`;
}

export function linkWords(calls: Approval[]): string {
	return calls.every(({ kind }) => kind === 'input') ? 'Answer or decline' : 'Review and decide';
}

/** For the button that says no to a whole request. */
export function refusalWords(calls: Approval[]): string {
	const verbs = new Set(calls.map(({ kind }) => (kind === 'input' ? 'Decline' : 'Reject')));
	if (verbs.size > 1) return 'Reject and decline all';
	return [...verbs].join('') + (calls.length > 1 ? ' all' : '');
}

export function moreInWords(total: number, shown: number): string {
	return total > shown ? `The review page has ${plural(total - shown, 'more call')}.` : '';
}
