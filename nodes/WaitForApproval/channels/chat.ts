import { systemClock } from '../../../core/clock';
import { chatCard } from '../../../core/review/messages/chatCard';
import { assertChatCanShowCards } from '../../shared/nodeSettings';
import type { Channel } from './channel';

const APPROVER = 'chat';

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
	async deliver({ context }) {
		assertChatCanShowCards(context, context.getNode());
		const state = context.getContext('node');
		if (state.hasShownCard)
			await systemClock.sleep(LONGER_THAN_A_POLL_MS, context.getExecutionCancelSignal());
		state.hasShownCard = true;
		return [{ approver: APPROVER }];
	},
	card(round) {
		const links = {
			page: round.linkFor(APPROVER),
			accept: round.linkFor(APPROVER, 'accept'),
			reject: round.linkFor(APPROVER, 'reject'),
		};
		return {
			sendMessage: { type: 'with-buttons', blockUserInput: true, ...chatCard(round, links) },
		};
	},
};
