import { isoTime } from '../../../core/clock';
import { Fault, toFault } from '../../../core/fault';
import { approvalMail } from '../../../core/review/messages/mail';
import { readList, readLocator } from '../../shared/parameters';
import { runSubWorkflow } from '../../shared/subWorkflow';
import type { Channel } from './channel';
import { tellEach } from './tellEach';

export const workflow: Channel = {
	name: 'Workflow',
	description: 'A sub-workflow delivers the link, through Teams, Telegram or anything else',
	properties: [
		{
			displayName: 'Workflow',
			name: 'workflowId',
			type: 'workflowSelector',
			required: true,
			default: '',
			hint: 'It gets link, approver, expiresAt, subject, text, html and calls',
		},
		{
			displayName: 'Approvers',
			name: 'approvers',
			type: 'string',
			default: '',
			placeholder: 'e.g. ops@example.com, Teams channel Billing',
			description:
				'The workflow runs once for each, with a link that the audit records under that name',
		},
	],
	async deliver(round) {
		const { context, parameters, calls, expiresAt } = round;
		const id = readLocator(parameters.workflowId);
		if (!id)
			throw new Fault(
				'input',
				'No workflow is chosen',
				'Pick the workflow that delivers the link.',
			);
		const named = readList(parameters.approvers);
		return tellEach(named.length > 0 ? named : [`workflow ${id}`], async (approver) => {
			const link = round.linkFor(approver);
			await runSubWorkflow(context, id, [
				{ link, approver, expiresAt: isoTime(expiresAt), ...approvalMail(round, link), calls },
			]).catch((error: unknown) => {
				const { message, remedy } = toFault(error);
				throw new Fault(
					'setup',
					`The workflow ${id} failed: ${message}`,
					remedy || 'Check that it exists, is published and works.',
				);
			});
		});
	},
};
