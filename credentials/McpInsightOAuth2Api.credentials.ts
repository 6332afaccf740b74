import type { ICredentialType, Icon, INodeProperties } from 'n8n-workflow';
import { serverName } from './serverName';

export class McpInsightOAuth2Api implements ICredentialType {
	name = 'mcpInsightOAuth2Api';

	extends = ['oAuth2Api'];

	displayName = 'MCP Insight OAuth2 API';

	icon: Icon = { light: 'file:../icons/connector.svg', dark: 'file:../icons/connector.dark.svg' };

	// n8n's discovery and registration key on the names useDynamicClientRegistration, serverUrl and resourceUrl.
	properties: INodeProperties[] = [
		{
			displayName: 'Use Dynamic Client Registration',
			name: 'useDynamicClientRegistration',
			type: 'boolean',
			default: true,
			description: 'Whether n8n finds the authorization server and registers with it by itself',
		},
		{
			displayName: 'Server URL',
			name: 'serverUrl',
			type: 'string',
			default: '',
			required: true,
			placeholder: 'e.g. https://example.com/mcp',
			description: "The server's MCP endpoint",
		},
		serverName,
		{
			displayName: 'Resource URL',
			name: 'resourceUrl',
			type: 'string',
			default: '',
			description:
				'Only if the token must be issued for another address than the one that is discovered',
		},
	];
}
