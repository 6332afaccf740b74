import type { IExecuteFunctions, IWebhookFunctions } from 'n8n-workflow';
import { Fault } from '../../../core/fault';
import type { SlackApi } from '../../../core/review/messages/slackApi';
import { slackInvitation, slackOutcome } from '../../../core/review/messages/slackMessage';
import { splitList } from '../../../core/text';
import type { Channel } from './channel';
import { tellEach } from './tellEach';

async function connect(context: IExecuteFunctions | IWebhookFunctions): Promise<SlackApi> {
	const [{ slackApi }, { networkOf }] = await Promise.all([
		import('../../../core/review/messages/slackApi'),
		import('../../shared/route'),
	]);
	const { accessToken } = await context.getCredentials('slackApi');
	// The address is ours and not the user's, so, as in n8n's own Slack node, no domain list applies.
	return slackApi({ network: networkOf(context), assertAllowed() {} }, String(accessToken).trim());
}

/** A channel's name or ID, or a member's ID or address. Copied links end in the ID. */
function readRecipient(typed: string): string {
	const id = /(?:^|\/archives\/|\/team\/|^<?[@#])([CGDUW](?=[A-Z]*\d)[A-Z\d]{6,})\b/.exec(
		typed,
	)?.[1];
	const address = /(?:^|<)([^@\s<>]+@[^@\s<>]+)>?$/.exec(typed)?.[1];
	const known = id ?? address;
	if (known) return known;
	if (!typed.startsWith('@')) return `#${typed.replace(/^#\s*/, '').toLowerCase()}`;
	throw new Fault(
		'input',
		`Slack cannot find a person by the name ${typed}`,
		'Give their e-mail address or member ID.',
	);
}

async function conversationOf(api: SlackApi, recipient: string): Promise<string> {
	if (!recipient.includes('@')) return recipient;
	const { user } = await api('users.lookupByEmail', new URLSearchParams({ email: recipient }));
	return (user as { id: string }).id;
}

export const slack: Channel = {
	name: 'Slack',
	description: 'A message to a channel, or one to each person',
	credential: 'slackApi',
	properties: [
		{
			displayName: 'Send To',
			name: 'slackRecipients',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. #approvals, ops@example.com, U012AB3CD',
			hint: "Channels, or people by address or member ID. Anybody in a channel can use the channel's link.",
		},
	],
	async deliver(round) {
		const recipients = [
			...new Set(splitList(String(round.parameters.slackRecipients ?? '')).map(readRecipient)),
		];
		if (recipients.length === 0)
			throw new Fault('input', 'Send To is empty', 'Name a channel or a person.');
		const api = await connect(round.context);
		return tellEach(recipients, async (recipient) => {
			const message = slackInvitation(round, round.linkFor(recipient));
			const { channel, ts } = await api('chat.postMessage', {
				...message,
				channel: await conversationOf(api, recipient),
				unfurl_links: false,
				unfurl_media: false,
			});
			return { channel, ts };
		});
	},
	async announce(context, { calls, decisions, approver, receipts }) {
		const api = await connect(context);
		await Promise.all(
			receipts.map((receipt) =>
				api('chat.update', { ...receipt, ...slackOutcome(calls, decisions, approver) }),
			),
		);
	},
};
