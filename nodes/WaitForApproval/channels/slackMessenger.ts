import type { IExecuteFunctions } from 'n8n-workflow';
import { Fault, toFault } from '../../../core/fault';
import { isObject } from '../../../core/json';
import { lazy, memo } from '../../../core/memo';
import { type SlackApi, slackApi } from '../../../core/review/messages/slackApi';
import { readList, readText } from '../../shared/parameters';
import { routeWithoutDomainList } from '../../shared/route';
import type { Messenger, Recipient } from './channel';
import { postRequest, slackUpdater } from './slackPosts';

const MEMBER_ID = /^[UW][A-Z\d]+$/;

/** A channel's name or ID, or a member's ID or address. Copied links end in the ID. */
function readRecipient(typed: string): string {
	const id = /(?:^|\/archives\/|\/team\/|^<?[@#])([CGDUW](?=[A-Z]*\d)[A-Z\d]{6,})\b/.exec(
		typed,
	)?.[1];
	const address = /(?:^|<)(?:mailto:)?([^@\s<>]+@[^@\s<>]+)>?$/.exec(typed)?.[1];
	const known = id ?? address;
	if (known) return known;
	if (!typed.includes('@')) return `#${typed.replace(/^#\s*/, '').toLowerCase()}`;
	throw new Fault(
		'input',
		`Slack cannot find a person by the name ${typed}`,
		'Give their e-mail address or member ID, with commas between people.',
	);
}

async function connect(context: IExecuteFunctions): Promise<SlackApi> {
	const { accessToken } = await context.getCredentials('slackApi');
	// The address is ours and not the user's, so, as in n8n's own Slack node, no domain list applies.
	return slackApi(routeWithoutDomainList(context), readText(accessToken));
}

export function slackMessenger(context: IExecuteFunctions): Messenger {
	const api = lazy(() => connect(context));
	const members = new Map<string, Promise<string>>();

	function conversationOf(recipient: string): Promise<string> {
		if (!recipient.includes('@')) return Promise.resolve(recipient);
		const email = recipient.toLowerCase();
		return memo(members, email, async () => {
			const { user } = await (await api())('users.lookupByEmail', new URLSearchParams({ email }));
			return readText(isObject(user) && user.id);
		});
	}

	/** One person may be named by address and by member ID. An address that is not found fails when it is sent to. */
	async function identify(name: string, label: string, mustIdentify: boolean): Promise<Recipient> {
		const isShared = !name.includes('@') && !MEMBER_ID.test(name);
		if (isShared && mustIdentify)
			throw new Fault(
				'input',
				`${label}: "${name}" is not a person`,
				'Give e-mail addresses or member IDs.',
			);
		const id = await conversationOf(name).catch((error: unknown) => {
			if (mustIdentify && toFault(error).code !== 'notFound') throw error;
			return undefined;
		});
		return { id: id ?? name.toLowerCase(), name, isShared, mayHaveButtons: true, isUnknown: !id };
	}

	return {
		readRecipients: async (typed, label, mustIdentify = false) =>
			Promise.all(
				readList(typed)
					.map(readRecipient)
					.map((name) => identify(name, label, mustIdentify)),
			),
		readSender: () => '',
		send: async (message) =>
			postRequest(await api(), await conversationOf(message.approver.name), message),
		openUpdater: async () => slackUpdater(await api(), context.logger),
	};
}
