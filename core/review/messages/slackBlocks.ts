import type { JsonObject } from '../../json';
import { shorten } from '../../text';
import type { CallPreview } from './invitation';
import { type Overview, timesInWords } from './overview';

const SECTION_LENGTH = 3_000;
const MEMBER_ID = /\b([UW](?=[A-Z]*\d)[A-Z\d]{8,})\b/;

/** Slack makes no mention, link or emoji of plain text. */
export function plain(text: string): JsonObject {
	return { type: 'plain_text', text: shorten(text, SECTION_LENGTH), emoji: false };
}

export const header = (text: string): JsonObject => ({ type: 'header', text: plain(text) });
export const section = (text: string): JsonObject => ({ type: 'section', text: plain(text) });

const richText = (elements: JsonObject[]): JsonObject => ({ type: 'rich_text', elements });
const paragraph = (elements: JsonObject[]): JsonObject => ({ type: 'rich_text_section', elements });

/** Slack refuses an empty piece of text. */
function piece(text: string, style?: JsonObject): JsonObject[] {
	return text ? [{ type: 'text', text, ...(style && { style }) }] : [];
}

/** For our own sentences about approvers: Slack shows a member's name in place of their ID. */
function withMembers(sentence: string): JsonObject[] {
	return sentence
		.split(MEMBER_ID)
		.flatMap((part, place) => (place % 2 === 1 ? { type: 'user', user_id: part } : piece(part)));
}

export function sentenceBlock(sentence: string): JsonObject {
	return richText([paragraph(withMembers(sentence))]);
}

export function linkBlock(text: string, url: string): JsonObject {
	return richText([paragraph([{ type: 'link', url, text, style: { bold: true } }])]);
}

export function overviewBlocks(overview: Overview | undefined): JsonObject[] {
	if (!overview) return [];
	const lines = overview.tallies.flatMap((tally) => [
		...piece(`\n• ${timesInWords(tally)}`),
		...piece(`${tally.tool} on ${tally.server}`, { code: true }),
		...withMembers(`: ${tally.words}`),
	]);
	const more = piece(overview.more && `\n${overview.more}`);
	return [richText([paragraph([...piece(overview.heading, { bold: true }), ...lines, ...more])])];
}

/** `standing` is our own sentence on the call's votes or outcome, and may be blank. */
export function callBlocks(preview: CallPreview, notes: string[], standing: string): JsonObject[] {
	const { question, server, tool, risk, isDestructive, asks, description, args } = preview;
	const heading = `${isDestructive ? '⚠️ ' : ''}${tool} on ${server} (${risk})`;
	return [
		{ type: 'divider' },
		section([heading, ...asks, `Question: ${question}`, ...notes].join('\n')),
		...(description ? [{ type: 'context', elements: [plain(description)] }] : []),
		richText([
			{ type: 'rich_text_preformatted', elements: piece(args) },
			...(standing ? [paragraph(withMembers(standing))] : []),
		]),
	];
}
