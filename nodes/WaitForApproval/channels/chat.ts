import type { IExecuteFunctions } from 'n8n-workflow';
import { systemClock } from '../../../core/clock';
import { Fault } from '../../../core/fault';
import type { JsonObject } from '../../../core/json';
import type { ChatCard } from '../../../core/review/messages/chatCard';
import { assertChatCanShowCards } from '../../shared/nodeSettings';
import { readList } from '../../shared/parameters';
import type { Channel } from './channel';

/** n8n's chat polls every 3 s, and drops a node's next card unless a poll saw the execution running. */
const LONGER_THAN_A_POLL_MS = 3_200;

async function makeWayForCard(context: IExecuteFunctions): Promise<void> {
	const state = context.getContext('node');
	if (state.hasShownCard)
		await systemClock.sleep(LONGER_THAN_A_POLL_MS, context.getExecutionCancelSignal());
	state.hasShownCard = true;
}

function asOutput(card: ChatCard): JsonObject {
	return { sendMessage: { type: 'with-buttons', blockUserInput: true, ...card } };
}

export const chat: Channel = {
	name: 'Chat',
	description: "A card in n8n's chat, for whoever is chatting",
	properties: [
		{
			displayName:
				"Whoever is chatting decides. Set the Chat Trigger's Response Mode to <b>Using Response Nodes</b>.",
			name: 'chatNotice',
			type: 'notice',
			default: '',
		},
	],
	async open(context) {
		const { chatCard, taskCard } = await import('../../../core/review/messages/chatCard');
		return {
			async readRecipients(typed, label) {
				if (readList(typed).length === 0) return [];
				const message = `${label} cannot be used with the chat, which cannot tell people apart`;
				throw new Fault('input', message, 'Remove that option, or ask by e-mail or Slack.');
			},
			defaultRecipient: () => ({ id: 'chat', name: 'chat', isShared: true }),
			readSender: () => '',
			async send() {
				assertChatCanShowCards(context, context.getNode());
				await makeWayForCard(context);
				return {};
			},
			card(message) {
				const links = {
					page: message.link(),
					accept: message.link('accept'),
					reject: message.link('reject'),
				};
				return asOutput(chatCard(message, links));
			},
			// A poll that meets one of a task's many wakings would show the card again, so only the first parkings have it.
			async taskCard(task, dueAt) {
				const offeredMs: Record<string, number> = (context.getContext('node').taskCardMs ??= {});
				const soFar = offeredMs[task.callId];
				if (soFar >= LONGER_THAN_A_POLL_MS) return undefined;
				if (soFar === undefined) await makeWayForCard(context);
				offeredMs[task.callId] = (soFar ?? 0) + Math.max(0, dueAt - Date.now());
				return asOutput(taskCard(task));
			},
		};
	},
};
