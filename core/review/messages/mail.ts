import { plural } from '../../text';
import { type Html, markup } from '../html';
import { questionsTitle } from '../words';
import {
	type CallPreview,
	deadlineInWords,
	type Invitation,
	linkWords,
	moreInWords,
	notesOn,
	previewOf,
	titleOf,
} from './invitation';
import {
	callsToShow,
	earlierOverview,
	type Overview,
	roundOverview,
	roundQuestion,
	timesInWords,
} from './overview';

const CALLS_SHOWN = 10;
const ARGS_LENGTH = 2_000;
const TALLIES_SHOWN = 10;

/** For SendGrid, SparkPost and Amazon SES, in that order. Amazon SES has no header for it. */
const UNTRACKED = markup`clicktracking="off" data-msys-clicktrack="0" ses:no-track`;

export interface Mail {
	subject: string;
	text: string;
	html: string;
}

type NotedPreview = CallPreview & { notes: string[] };

function callAsText({
	question,
	server,
	tool,
	risk,
	asks,
	description,
	notes,
	args,
}: NotedPreview): string {
	return [
		`Tool: ${tool} (${risk})`,
		`Server: ${server}`,
		...asks,
		description && `Description: ${description}`,
		`Question: ${question}`,
		...notes,
		`Arguments:\n${args}`,
	]
		.filter(Boolean)
		.join('\n');
}

function callAsHtml({
	question,
	server,
	tool,
	risk,
	isDestructive,
	asks,
	description,
	notes,
	args,
}: NotedPreview): Html {
	const colour = isDestructive ? '#b42318' : '#57606a';
	return markup`<div style="margin:16px 0;padding:14px;border:1px solid ${isDestructive ? colour : '#d0d7de'};border-radius:8px">
<div style="font-size:17px"><b>${tool}</b> on ${server}</div>
<div style="color:${colour};font-size:13px;font-weight:600">${risk}</div>${asks.map((line) => markup`<p style="margin:8px 0">${line}</p>`)}
<p style="color:#57606a;margin:8px 0">${description}</p>
<p style="margin:8px 0"><b>Question:</b> ${question}</p>${notes.map((note) => markup`<p style="margin:8px 0">${note}</p>`)}
<pre style="margin:0;padding:10px;background:#f6f8fa;color:#1f2328;border-radius:6px;white-space:pre-wrap;word-break:break-word">${args}</pre>
</div>`;
}

function overviewAsText({ heading, tallies, more }: Overview): string {
	const lines = tallies.map(
		(tally) => `- ${timesInWords(tally)}${tally.tool} on ${tally.server}: ${tally.words}`,
	);
	return [heading, ...lines, more].filter(Boolean).join('\n');
}

function overviewAsHtml({ heading, tallies, more }: Overview): Html {
	const lines = tallies.map(
		(tally) =>
			markup`<li>${timesInWords(tally)}<b>${tally.tool}</b> on ${tally.server}: ${tally.words}</li>`,
	);
	return markup`<p style="margin:16px 0 4px;font-weight:600">${heading}</p><ul style="margin:0;padding-left:20px">${lines}${more && markup`<li>${more}</li>`}</ul>`;
}

/** The link comes first, above any outside text that could pose as it. */
export function approvalMail(invitation: Invitation, link: string): Mail {
	const { calls, earlier } = invitation;
	const overviews = [
		roundOverview(calls, TALLIES_SHOWN),
		earlierOverview(earlier, TALLIES_SHOWN),
	].filter((overview) => overview !== undefined);
	const previews = callsToShow(calls, CALLS_SHOWN).map((call) => ({
		...previewOf(call, ARGS_LENGTH),
		notes: notesOn(call),
	}));
	const [first] = previews;
	const heading =
		questionsTitle(calls) ??
		`${plural(calls.length, 'tool call')} ${calls.length === 1 ? 'needs' : 'need'} your approval`;
	const loneTitle =
		first.asks.length > 0
			? `${first.server} asks you, about ${first.tool}`
			: `Approve ${first.tool} on ${first.server}?`;
	const deadline = deadlineInWords(invitation);
	const more = moreInWords(calls.length, CALLS_SHOWN);
	const footer =
		'The link is yours alone: a decision made through it is recorded under your address.';
	return {
		subject: titleOf(invitation, calls.length === 1 ? loneTitle : roundQuestion(calls)),
		text: [
			`${heading}. ${linkWords(calls)}:\n${link}`,
			deadline,
			...overviews.map(overviewAsText),
			...previews.map(callAsText),
			more,
			footer,
		]
			.filter(Boolean)
			.join('\n\n'),
		html: markup`<!doctype html><html lang="en"><head><meta name="viewport" content="width=device-width, initial-scale=1"></head><body style="font:15px/1.5 system-ui,sans-serif;max-width:600px;margin:0 auto;padding:16px;overflow-wrap:anywhere">
<h2 style="margin:0 0 12px">${heading}</h2>
<p><a ${UNTRACKED} href="${link}" style="display:inline-block;padding:12px 24px;background:#0b6b58;color:#fff;border-radius:8px;font-weight:600;text-decoration:none">${linkWords(calls)}</a></p>
<p>${deadline}</p>${overviews.map(overviewAsHtml)}${previews.map(callAsHtml)}<p>${more}</p><p style="color:#57606a;font-size:13px">${footer}</p></body></html>`
			.markup,
	};
}
