import { systemClock } from '../../../core/clock';
import { Fault } from '../../../core/fault';
import { assertChatCanShowCards } from '../../shared/nodeSettings';
import { readList } from '../../shared/parameters';
import type { Channel } from './channel';

/** n8n's chat polls every 3 s, and drops a node's next card unless a poll saw the execution running. */
const LONGER_THAN_A_POLL_MS = 3_200;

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
		const { chatCard } = await import('../../../core/review/messages/chatCard');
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
				const state = context.getContext('node');
				if (state.hasShownCard)
					await systemClock.sleep(LONGER_THAN_A_POLL_MS, context.getExecutionCancelSignal());
				state.hasShownCard = true;
				return {};
			},
			card(message) {
				const links = {
					page: message.link(),
					accept: message.link('accept'),
					reject: message.link('reject'),
				};
				return {
					sendMessage: { type: 'with-buttons', blockUserInput: true, ...chatCard(message, links) },
				};
			},
		};
	},
};
