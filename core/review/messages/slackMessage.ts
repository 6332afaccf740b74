import type { JsonObject } from '../../json';
import { plural, shorten } from '../../text';
import type { Approval } from '../../waiting/approval';
import type { Request } from '../../waiting/board';
import { decisionsInWords } from '../words';
import {
	deadlineInWords,
	type Invitation,
	moreInWords,
	notesOn,
	previewOf,
	titleOf,
} from './invitation';
import { visibleLine } from '../visible';

/** Slack takes 50 blocks, and 3,000 characters in a section. */
const CALLS_SHOWN = 8;
const ARGS_LENGTH = 1_200;
const SECTION_LENGTH = 3_000;

export interface SlackMessage {
	/** Shown in notifications, where Slack parses it, so it holds no outside text. */
	text: string;
	blocks: JsonObject[];
}

/** Slack makes no mention, link or emoji of plain text. */
function plain(text: string): JsonObject {
	return { type: 'plain_text', text: shorten(text, SECTION_LENGTH), emoji: false };
}

const section = (text: string): JsonObject => ({ type: 'section', text: plain(text) });

function callBlocks<Call extends Approval>(
	calls: Call[],
	notesFor: (call: Call) => string[],
): JsonObject[] {
	const blocks = calls.slice(0, CALLS_SHOWN).flatMap((call) => {
		const { question, server, tool, risk, isDestructive, description, args } = previewOf(
			call,
			ARGS_LENGTH,
		);
		return [
			{ type: 'divider' },
			section(
				[
					`${isDestructive ? '⚠️ ' : ''}${tool} on ${server} (${risk})`,
					`Question: ${question}`,
					...notesFor(call),
				].join('\n'),
			),
			...(description ? [{ type: 'context', elements: [plain(description)] }] : []),
			{
				type: 'rich_text',
				elements: [{ type: 'rich_text_preformatted', elements: [{ type: 'text', text: args }] }],
			},
		];
	});
	const more = moreInWords(calls.length, CALLS_SHOWN);
	return more ? [...blocks, section(more)] : blocks;
}

export function slackInvitation(invitation: Invitation, link: string): SlackMessage {
	const ownTitle = `Approve ${plural(invitation.calls.length, 'tool call')}?`;
	const button = {
		type: 'button',
		style: 'primary',
		action_id: 'review',
		text: plain('Review and decide'),
		url: link,
	};
	return {
		text: titleOf({ ...invitation, subjects: [] }, ownTitle),
		blocks: [
			{ type: 'header', text: plain(titleOf(invitation, ownTitle)) },
			section(deadlineInWords(invitation)),
			{ type: 'actions', elements: [button] },
			...callBlocks(invitation.calls, notesOn),
		],
	};
}

function endingInWords({ ending }: Request): [title: string, detail: string] {
	if (ending.kind === 'expired') return ['Expired', 'The time for this request ran out.'];
	if (ending.kind === 'withdrawn')
		return ['Withdrawn', 'The workflow no longer needs this decision.'];
	const edited = ending.wasEdited ? ' The arguments were edited: below are the original ones.' : '';
	return [
		decisionsInWords(ending),
		`Decided through the link sent to ${visibleLine(ending.by)}.${edited}`,
	];
}

/** What a request's message becomes once its link is no longer good. */
export function slackOutcome(request: Request): SlackMessage {
	const [text, detail] = endingInWords(request);
	return {
		text,
		blocks: [
			{ type: 'header', text: plain(text) },
			section(detail),
			...callBlocks(request.calls, () => []),
		],
	};
}
