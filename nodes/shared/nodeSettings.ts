import type { IDataObject, IExecuteFunctions, INode } from 'n8n-workflow';
import { Fault } from '../../core/fault';

export function assertRunsOnEveryItem({ name, alwaysOutputData, executeOnce }: INode): void {
	if (!alwaysOutputData && !executeOnce) return;
	const [setting, effect] = alwaysOutputData
		? ['Always Output Data', 'send an empty item on while calls wait']
		: ['Execute Once', 'drop all calls but the first'];
	throw new Fault(
		'setup',
		`${setting} is on for "${name}", which would ${effect}`,
		"Turn it off in that node's settings.",
	);
}

export function assertChatCanShowCards(context: IExecuteFunctions, { name }: INode): void {
	const options = context.getChatTrigger()?.parameters.options as IDataObject | undefined;
	if (options?.responseMode === 'responseNodes') return;
	throw new Fault(
		'setup',
		`"${name}" asks in the chat, which needs a Chat Trigger that responds "Using Response Nodes"`,
		'In the Chat Trigger, add the Response Mode option and choose Using Response Nodes. Then send the answer with a Chat node.',
	);
}
