import {
	type ICredentialsDecrypted,
	type ICredentialTestFunctions,
	type INodeCredentialTestResult,
	type INodeType,
	type INodeTypeDescription,
	type IWebhookDescription,
	type IWebhookFunctions,
	type IWebhookResponseData,
	NodeConnectionTypes,
} from 'n8n-workflow';
import { switchOption } from '../shared/properties';

function address(name: 'default' | 'setup', httpMethod: 'GET' | 'POST'): IWebhookDescription {
	return {
		name,
		httpMethod,
		responseMode: 'onReceived',
		path: '={{$parameter["path"]}}',
		isFullPath: true,
		ndvHideUrl: name === 'setup',
		ndvHideMethod: true,
	};
}

export class ApprovalPortal implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'Approval Portal',
		name: 'approvalPortal',
		icon: { light: 'file:../../icons/portal.svg', dark: 'file:../../icons/portal.dark.svg' },
		group: ['trigger'],
		version: 1,
		subtitle: '={{ "/webhook/" + $parameter.path }}',
		description: 'A fixed address for review links, with sign-in and Slack buttons',
		defaults: { name: 'Approval Portal' },
		codex: {
			categories: ['Utility'],
			alias: ['MCP', 'agent', 'review', 'human in the loop', 'insight'],
		},
		inputs: [],
		outputs: [NodeConnectionTypes.Main],
		webhooks: [address('default', 'GET'), address('setup', 'POST')],
		credentials: [
			{
				name: 'mcpInsightOidcApi',
				required: true,
				testedBy: 'testSignIn',
				displayOptions: { show: { signIn: [true] } },
			},
			{ name: 'slackApi', required: true, displayOptions: { show: { slackButtons: [true] } } },
		],
		properties: [
			{
				displayName:
					'Publish this workflow, and put the <b>Production URL</b> in the <b>Portal URL</b> option of each Wait for Approval node. The portal starts no execution, so nothing needs to follow it.',
				name: 'portalNotice',
				type: 'notice',
				default: '',
			},
			{
				displayName: 'Path',
				name: 'path',
				type: 'string',
				required: true,
				noDataExpression: true,
				default: 'approvals',
				description:
					'The portal is served at /webhook/ and this path. Changing it breaks the links that were sent.',
			},
			{
				...switchOption(
					'signIn',
					'Require Sign-In',
					'Whether approvers must sign in through OpenID Connect, with the address that the request was sent to',
				),
				noDataExpression: true,
			},
			{
				...switchOption(
					'slackButtons',
					'Slack Buttons',
					"Whether Slack messages get Accept and Reject buttons. This portal must be the Slack app's request URL.",
				),
				noDataExpression: true,
			},
		],
	};

	methods = {
		credentialTest: {
			async testSignIn(
				this: ICredentialTestFunctions,
				credential: ICredentialsDecrypted,
			): Promise<INodeCredentialTestResult> {
				return (await import('./credentialTest')).testSignIn(this, credential);
			},
		},
	};

	async webhook(this: IWebhookFunctions): Promise<IWebhookResponseData> {
		return (await import('./webhook')).webhook(this);
	}
}
