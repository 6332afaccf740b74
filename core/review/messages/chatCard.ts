import { plural } from '../../text';
import type { Task } from '../../waiting/approval';
import {
	type CallPreview,
	deadlineInWords,
	type Invitation,
	moreInWords,
	notesOn,
	previewOf,
	refusalWords,
} from './invitation';
import { codeBlock, finishedLines, inlineCode } from '../markdown';
import { serverWordsOn, standingInWords } from '../standingInWords';
import { questionsTitle } from '../words';
import { callsToShow, type Overview, roundOverview, timesInWords } from './overview';
import { shortLine } from './shortLine';

const CALLS_SHOWN = 20;
const ARGS_LENGTH = 4_000;
const TALLIES_SHOWN = 10;

export interface ChatCard {
	/** Markdown. */
	text: string;
	buttons: Array<{ text: string; link: string; type: 'primary' | 'secondary' }>;
}

function describe(
	{ server, tool, risk, isDestructive, asks, description, args }: CallPreview,
	notes: string[],
): string {
	const heading = `${inlineCode(tool)} on ${inlineCode(server)} · ${isDestructive ? `⚠️ **${risk}**` : risk}`;
	return [
		heading,
		...asks.map(inlineCode),
		description && inlineCode(description),
		...notes.map(inlineCode),
		codeBlock(args),
	]
		.filter(Boolean)
		.join('\n\n');
}

function overviewAsMarkdown({ heading, tallies, more }: Overview): string {
	const lines = tallies.map(
		(tally) =>
			`- ${timesInWords(tally)}${inlineCode(tally.tool)} on ${inlineCode(tally.server)}: ${tally.words}`,
	);
	return [`**${heading}**`, lines.join('\n'), more].filter(Boolean).join('\n\n');
}

/** It has no buttons, and keeps the chat's input shut as a card does. */
export function taskCard({ tool, server, progress }: Task): ChatCard {
	const standing = { state: 'working', progress } as const;
	const said = serverWordsOn(standing);
	const paragraphs = [
		`${inlineCode(shortLine(tool, 150))} on ${inlineCode(shortLine(server, 100))}: ${standingInWords(standing)}`,
		said && `The server says: ${inlineCode(said)}`,
		'Keep this chat open, and the answer appears here.',
	];
	return { text: paragraphs.filter(Boolean).join('\n\n'), buttons: [] };
}

export function chatCard(
	invitation: Invitation,
	links: { page: string; accept: string; reject: string },
): ChatCard {
	const { calls } = invitation;
	const shown = callsToShow(calls, CALLS_SHOWN);
	const overview = roundOverview(calls, TALLIES_SHOWN);
	const previews = shown.map((call) => previewOf(call, ARGS_LENGTH));
	// A button must not accept what the card does not show, and cannot fill a form in.
	const showsAll = calls.length <= CALLS_SHOWN && previews.every(({ isWhole }) => isWhole);
	const asking = questionsTitle(calls);
	const approving =
		calls.length === 1 ? 'Run this tool call?' : `Run these ${plural(calls.length, 'tool call')}?`;
	const toApprove = showsAll ? 'edit or give a reason' : 'see everything and accept';
	const all = calls.length > 1 ? ' all' : '';
	const paragraphs = [
		finishedLines(calls.flatMap(({ finishedCalls }) => finishedCalls ?? [])),
		`**${asking ?? approving}**`,
		...invitation.subjects.slice(0, 1).map(inlineCode),
		overview && overviewAsMarkdown(overview),
		...previews.map((preview, place) => describe(preview, notesOn(shown[place]))),
		moreInWords(calls.length, CALLS_SHOWN),
		`${deadlineInWords(invitation)} [Open the review page](${links.page}) to ${asking ? 'answer' : toApprove}.`,
	];
	return {
		text: paragraphs.filter(Boolean).join('\n\n'),
		buttons: [
			...(showsAll && !asking
				? [{ text: `Accept${all}`, link: links.accept, type: 'primary' as const }]
				: []),
			{ text: refusalWords(calls), link: links.reject, type: 'secondary' },
		],
	};
}
