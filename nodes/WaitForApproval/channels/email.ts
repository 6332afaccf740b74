import type { INodeProperties } from 'n8n-workflow';
import { lazy } from '../../../core/memo';
import type { SmtpAccount } from '../../../core/review/messages/mailer';
import { readListText, readText } from '../../shared/parameters';
import type { Channel } from './channel';

const toEmail: INodeProperties = {
	displayName: 'To Email',
	name: 'toEmail',
	type: 'string',
	required: true,
	default: '',
	placeholder: 'e.g. ops@example.com, lead@example.com',
	hint: 'An expression can give each call its own approvers. If mail is slow to arrive, raise the timeout.',
};

export const email: Channel = {
	name: 'Email',
	description: 'One message for each recipient, with a link of their own',
	credential: 'smtp',
	recipients: toEmail,
	properties: [
		{
			displayName: 'From Email',
			name: 'fromEmail',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. n8n@example.com',
		},
		toEmail,
	],
	async open(context) {
		const [{ readAddresses, sendMail }, { approvalMail }, { threadingAfter }] = await Promise.all([
			import('../../../core/review/messages/mailer'),
			import('../../../core/review/messages/mail'),
			import('../../../core/review/messages/mailHeaders'),
		]);
		const account = lazy(() => context.getCredentials<SmtpAccount>('smtp'));
		return {
			async readRecipients(typed, label) {
				const text = readListText(typed);
				const addresses = text ? readAddresses(text, label) : [];
				return addresses.map(({ address }) => ({
					id: address.toLowerCase(),
					name: address,
					isShared: false,
				}));
			},
			readSender({ fromEmail }) {
				readAddresses(readText(fromEmail), 'From Email');
				return readText(fromEmail);
			},
			async send(message) {
				const [from] = readAddresses(message.sender, 'From Email');
				const threading = threadingAfter(message.thread, from.address);
				await sendMail(await account(), from, message.approver.name, {
					...approvalMail(message, message.link()),
					...threading,
				});
				return { receipt: { messageId: threading.messageId } };
			},
		};
	},
};
