import type { SmtpAccount } from '../../../core/review/messages/mailer';
import type { Channel } from './channel';
import { tellEach } from './tellEach';

export const email: Channel = {
	name: 'Email',
	description: 'One message for each recipient, with a link of their own',
	credential: 'smtp',
	properties: [
		{
			displayName: 'From Email',
			name: 'fromEmail',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. n8n@example.com',
		},
		{
			displayName: 'To Email',
			name: 'toEmail',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. ops@example.com, lead@example.com',
			hint: 'The first decision wins. If mail is slow to arrive, raise the timeout.',
		},
	],
	async deliver(round) {
		const [{ readAddresses, sendMail }, { approvalMail }] = await Promise.all([
			import('../../../core/review/messages/mailer'),
			import('../../../core/review/messages/mail'),
		]);
		const [from] = readAddresses(String(round.parameters.fromEmail ?? ''), 'From Email');
		const approvers = readAddresses(String(round.parameters.toEmail ?? ''), 'To Email').map(
			({ address }) => address,
		);
		const account = await round.context.getCredentials<SmtpAccount>('smtp');
		return tellEach(approvers, (to) =>
			sendMail(account, from, to, approvalMail(round, round.linkFor(to))),
		);
	},
};
