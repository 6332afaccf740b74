import type { IExecuteFunctions } from 'n8n-workflow';
import type { Notice } from '../../core/waiting/asking';
import { approverLink } from '../shared/review/links';
import type { Message } from './channels/channel';

export function messageFor(context: IExecuteFunctions, notice: Notice): Message {
	return {
		...notice,
		expiresAt: Date.now() + notice.remainingMs,
		timeZone: context.getTimezone(),
		link: (decision) =>
			approverLink(
				context,
				context.getExecutionId(),
				{ nodeId: context.getNode().id, portal: notice.portal },
				{
					target: { kind: 'request', requestId: notice.requestId },
					approver: notice.approver.name,
					decision,
				},
			),
	};
}
