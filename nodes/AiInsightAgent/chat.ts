import type { IExecuteFunctions } from 'n8n-workflow';

/** Whether a Chat Trigger started this execution. The workflow may have other triggers too. */
export function isInChat(context: IExecuteFunctions): boolean {
	const trigger = context.getChatTrigger();
	return trigger !== null && context.getWorkflowDataProxy(0).$(trigger.name).isExecuted === true;
}
