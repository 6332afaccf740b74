import type { Logger } from 'n8n-workflow';
import { z } from 'zod';
import { Fault, messageOf } from '../../../core/fault';
import type { JsonObject } from '../../../core/json';
import { latestInOrder } from '../../../core/review/messages/latestInOrder';
import type { SlackApi } from '../../../core/review/messages/slackApi';
import type { SlackMessage } from '../../../core/review/messages/slackLayout';
import {
	hasRoomForButtons,
	slackInvitation,
	slackInvitationWithButtons,
	slackOutcome,
} from '../../../core/review/messages/slackMessage';
import { questionCount } from '../../../core/review/words';
import type { Delivery } from '../../../core/waiting/asking';
import { readText } from '../../shared/parameters';
import type { Message, Updater } from './channel';

/** Those of state version 1 have only the first two fields. */
const receiptShape = z.object({
	channel: z.string(),
	ts: z.string(),
	requestId: z.string().optional(),
	occasion: z.enum(['request', 'reminder', 'escalation']).default('request'),
	hasButtons: z.boolean().default(false),
});

type Receipt = z.output<typeof receiptShape>;

/** One for the process, since a message's updates come from several runs of the node. */
const inOrder = latestInOrder();

function readReceipts(stored: JsonObject[]): Receipt[] {
	return stored.flatMap((each) => receiptShape.safeParse(each).data ?? []);
}

function canOpenLink({ approver, portal }: Message): boolean {
	return !portal?.hasSignIn || approver.name.includes('@');
}

function draw(message: Message, hasButtons: boolean): SlackMessage {
	if (!hasButtons) return slackInvitation(message, message.link());
	return slackInvitationWithButtons(message, message.link(), canOpenLink(message));
}

/** A request's first message settles who may vote on it, so a reminder follows that one. */
function getsButtons(message: Message, thread: Receipt[]): boolean {
	const first = thread.find(({ requestId }) => requestId === message.requestId);
	if (first) return first.hasButtons;
	return Boolean(message.portal?.hasSlackButtons) && hasRoomForButtons(message, message.link());
}

function assertLinkWillDo(message: Message): void {
	const { approver, identityNeededBy } = message;
	const why =
		questionCount(message.calls) > 0
			? "A server's question cannot be answered with a button"
			: 'The calls are too many or too long for a Slack message with buttons';
	if (approver.isGroup && identityNeededBy)
		throw new Fault(
			'input',
			`${why}, and a channel's link cannot tell who decides, which ${identityNeededBy} needs`,
			'Send such calls to people, by their addresses, and not to a channel.',
		);
	if (!canOpenLink(message))
		throw new Fault(
			'input',
			'This request needs the review page, and a member ID is no address to sign in with',
			'Name the approver by their e-mail address.',
		);
}

export async function postRequest(
	api: SlackApi,
	conversation: string,
	message: Message,
): Promise<Delivery> {
	const { requestId, occasion } = message;
	const thread = readReceipts(message.thread);
	const hasButtons = getsButtons(message, thread);
	if (!hasButtons || questionCount(message.calls) > 0) assertLinkWillDo(message);
	const { channel, ts } = await api('chat.postMessage', {
		...draw(message, hasButtons),
		channel: conversation,
		// Without the broadcast, only those who follow the thread would see the request.
		...(thread.length > 0 && { thread_ts: thread[0].ts, reply_broadcast: true }),
		unfurl_links: false,
		unfurl_media: false,
	});
	const receipt = { channel, ts, requestId, occasion, hasButtons };
	return { receipt, place: readText(channel), hasButtons };
}

export function slackUpdater(api: SlackApi, logger: Logger): Updater {
	return (change, open) => {
		for (const { channel, ts, occasion, hasButtons } of readReceipts(change.request.receipts)) {
			const content = open ? draw({ ...open, occasion }, hasButtons) : slackOutcome(change);
			inOrder(`${channel} ${ts}`, async () => {
				await api('chat.update', { channel, ts, ...content }).catch((error: unknown) =>
					logger.warn(`The approval message could not be updated: ${messageOf(error)}`),
				);
			});
		}
	};
}
