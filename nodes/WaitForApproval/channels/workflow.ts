import type { INodeProperties } from 'n8n-workflow';
import { isoTime } from '../../../core/clock';
import { Fault, toFault } from '../../../core/fault';
import { readList, readLocator } from '../../shared/parameters';
import type { Channel, Recipient } from './channel';

const approvers: INodeProperties = {
	displayName: 'Approvers',
	name: 'approvers',
	type: 'string',
	default: '',
	placeholder: 'e.g. ops@example.com, lead@example.com',
	description:
		'The workflow runs once for each, with a link that the audit records under that name',
};

/** An address says who is meant, whatever name stands beside it. */
function recipientNamed(name: string): Recipient {
	const address = name.split(/[\s<>()[\]"]|mailto:/i).find((word) => /.@./.test(word));
	return { id: (address ?? name).toLowerCase().replace(/\s+/g, ' '), name, isShared: false };
}

export const workflow: Channel = {
	name: 'Workflow',
	description: 'A sub-workflow delivers the link, through Teams, Telegram or anything else',
	recipients: approvers,
	properties: [
		{
			displayName: 'Workflow',
			name: 'workflowId',
			type: 'workflowSelector',
			required: true,
			default: '',
			hint: 'It gets link, approver, occasion, expiresAt, subject, text, html and calls',
		},
		approvers,
	],
	async open(context) {
		const [{ approvalMail }, { runSubWorkflow }] = await Promise.all([
			import('../../../core/review/messages/mail'),
			import('../../shared/subWorkflow'),
		]);
		return {
			readRecipients: async (typed) => readList(typed).map(recipientNamed),
			defaultRecipient: (id) => ({ id: `workflow ${id}`, name: `workflow ${id}`, isShared: true }),
			readSender({ workflowId }) {
				const id = readLocator(workflowId);
				if (id) return id;
				throw new Fault(
					'input',
					'No workflow is chosen',
					'Pick the workflow that delivers the link.',
				);
			},
			async send(message) {
				const { sender: id, approver, occasion, expiresAt, calls } = message;
				const link = message.link();
				const head = { link, approver: approver.name, occasion, expiresAt: isoTime(expiresAt) };
				try {
					await runSubWorkflow(context, id, [{ ...head, ...approvalMail(message, link), calls }]);
					return {};
				} catch (error) {
					const { message: cause, remedy } = toFault(error);
					const advice = remedy || 'Check that it exists, is published and works.';
					throw new Fault('setup', `The workflow ${id} failed: ${cause}`, advice);
				}
			},
		};
	},
};
