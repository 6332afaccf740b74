import {
	type IExecuteFunctions,
	type INodeExecutionData,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
	NodeConnectionTypes,
	SEND_AND_WAIT_OPERATION,
} from 'n8n-workflow';
import { reportingFaults } from '../shared/nodeError';
import { credentialSlot, shownWhen } from '../shared/properties';
import { CHANNELS } from './channels';
import { options } from './options';

function reviewLink(httpMethod: 'GET' | 'POST'): IWebhookDescription {
	return {
		name: 'default',
		httpMethod,
		responseMode: 'onReceived',
		responseData: '',
		path: '={{ $nodeId }}',
		restartWebhook: true,
		isFullPath: true,
	};
}

const channels = Object.entries(CHANNELS);

export class WaitForApproval implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Wait for Approval',
		name: 'waitForApproval',
		icon: { light: 'file:../../icons/approval.svg', dark: 'file:../../icons/approval.dark.svg' },
		group: ['organization'],
		version: 1,
		subtitle: '={{ $parameter.channel + ", " + $parameter.timeout + " s" }}',
		description: "Ask a person to approve the AI Insight Agent's MCP tool calls",
		defaults: { name: 'Wait for Approval' },
		codex: {
			categories: ['Utility'],
			alias: ['MCP', 'agent', 'review', 'human in the loop', 'insight'],
		},
		inputs: [NodeConnectionTypes.Main],
		outputs: [NodeConnectionTypes.Main],
		webhooks: [reviewLink('GET'), reviewLink('POST')],
		credentials: channels.flatMap(([channel, { credential }]) =>
			credential
				? [{ name: credential, required: true, displayOptions: { show: { channel: [channel] } } }]
				: [],
		),
		properties: [
			// n8n checks a resume link's signature only for this operation.
			{
				displayName: 'Operation',
				name: 'operation',
				type: 'hidden',
				noDataExpression: true,
				default: SEND_AND_WAIT_OPERATION,
			},
			{
				displayName:
					"Connect this node's output back to the <b>input</b> of the AI Insight Agent, which runs the accepted calls.",
				name: 'wiringNotice',
				type: 'notice',
				default: '',
			},
			{
				displayName: 'Channel',
				name: 'channel',
				type: 'options',
				noDataExpression: true,
				default: 'email',
				options: channels.map(([value, { name, description }]) => ({ name, value, description })),
			},
			credentialSlot,
			...channels.flatMap(([channel, { properties }]) =>
				shownWhen({ channel: [channel] }, ...properties),
			),
			{
				displayName: 'Timeout (Seconds)',
				name: 'timeout',
				type: 'number',
				typeOptions: { minValue: 1 },
				default: 60,
				description:
					'How long the approvers have, from when the message is sent. After that the calls expire and do not run.',
			},
			options,
		],
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][]> {
		return reportingFaults(this, async () => (await import('./execute')).execute(this));
	}

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		return (await import('./webhook')).webhook(this);
	}
}
