import type { ICredentialType, Icon, INodeProperties } from 'n8n-workflow';

export class McpInsightOidcApi implements ICredentialType {
	name = 'mcpInsightOidcApi';

	displayName = 'MCP Insight OpenID Connect API';

	icon: Icon = { light: 'file:../icons/portal.svg', dark: 'file:../icons/portal.dark.svg' };

	properties: INodeProperties[] = [
		{
			displayName:
				"Register a web application at your sign-in provider. Its redirect URL is the Approval Portal's <b>Production URL</b>.",
			name: 'redirectNotice',
			type: 'notice',
			default: '',
		},
		{
			displayName: 'Issuer URL',
			name: 'issuerUrl',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. https://accounts.google.com',
		},
		{ displayName: 'Client ID', name: 'clientId', type: 'string', required: true, default: '' },
		{
			displayName: 'Client Secret',
			name: 'clientSecret',
			type: 'string',
			typeOptions: { password: true },
			required: true,
			default: '',
		},
		{
			displayName: 'Trust Unmarked Addresses',
			name: 'trustUnmarked',
			type: 'boolean',
			default: false,
			description:
				'Whether an address counts when the provider does not say if it is verified. Turn this on only if nobody but your administrators can set addresses there.',
		},
	];
}
