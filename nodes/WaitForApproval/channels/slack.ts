import type { INodeProperties } from 'n8n-workflow';
import type { Channel } from './channel';

const slackRecipients: INodeProperties = {
	displayName: 'Send To',
	name: 'slackRecipients',
	type: 'string',
	required: true,
	default: '',
	placeholder: 'e.g. #approvals, ops@example.com, U012AB3CD',
	hint: "Channels, or people by address or member ID. A channel's link is one vote.",
	description: "With the portal's Slack Buttons, each member of a channel has a vote",
};

export const slack: Channel = {
	name: 'Slack',
	description: 'A message to a channel, or one to each person',
	credential: 'slackApi',
	recipients: slackRecipients,
	properties: [slackRecipients],
	open: async (context) => (await import('./slackMessenger')).slackMessenger(context),
};
