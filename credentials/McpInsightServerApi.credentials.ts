import {
	DOMAIN_RESTRICTION_FIELDS,
	type ICredentialType,
	type Icon,
	type IDisplayOptions,
	type INodeProperties,
} from 'n8n-workflow';
import { PRESETS } from '../core/mcp/config/presets';
import { secretRows } from './secretRows';
import { serverName } from './serverName';

type Show = NonNullable<IDisplayOptions['show']>;

const HTTP_TRANSPORTS = ['auto', 'streamableHttp', 'sse', 'websocket'];
const FORM: Show = { useJson: [false] };
const CUSTOM: Show = { ...FORM, preset: ['custom'] };
const DIRECT: Show = { ...CUSTOM, transport: HTTP_TRANSPORTS };
const BRIDGED: Show = { ...CUSTOM, transport: ['bridge'] };
const JSON_ON: Show = { useJson: [true] };

const presetsWhoseTokenIs = (need: string): string[] =>
	Object.keys(PRESETS).filter((key) => PRESETS[key].token === need);

function text(
	name: string,
	displayName: string,
	show: Show,
	rest: Partial<INodeProperties> = {},
): INodeProperties {
	return { displayName, name, type: 'string', default: '', displayOptions: { show }, ...rest };
}

function secret(
	name: string,
	displayName: string,
	show: Show,
	rest: Partial<INodeProperties> = {},
): INodeProperties {
	return text(name, displayName, show, { typeOptions: { password: true }, ...rest });
}

const BRIDGE_URL = { placeholder: 'e.g. http://bridge.internal:3000' };
const ONLY_FOR_COMMANDS = 'Only for entries with a "command", which an MCP Connect bridge runs';

export class McpInsightServerApi implements ICredentialType {
	name = 'mcpInsightServerApi';

	displayName = 'MCP Insight Server API';

	icon: Icon = { light: 'file:../icons/connector.svg', dark: 'file:../icons/connector.dark.svg' };

	properties: INodeProperties[] = [
		serverName,
		{
			displayName: 'Use JSON Configuration',
			name: 'useJson',
			type: 'boolean',
			default: false,
			description:
				"Whether to paste the JSON from a server's README or another MCP client, in place of the form",
		},
		secret('json', 'JSON Configuration', JSON_ON, {
			typeOptions: { password: true, rows: 8 },
			placeholder: '{ "mcpServers": { "helpdesk": { "url": "https://example.com/mcp" } } }',
		}),
		{
			displayName: 'Server',
			name: 'preset',
			type: 'options',
			default: 'custom',
			displayOptions: { show: FORM },
			options: [
				{ name: 'Any Server, by URL', value: 'custom' },
				...Object.entries(PRESETS).map(([value, { name, url }]) => ({
					name,
					value,
					description: url,
				})),
			],
		},
		text('url', 'URL', DIRECT, { required: true, placeholder: 'e.g. https://example.com/mcp' }),
		{
			displayName: 'Transport',
			name: 'transport',
			type: 'options',
			default: 'auto',
			displayOptions: { show: CUSTOM },
			options: [
				{
					name: 'Auto',
					value: 'auto',
					description: "Works it out from the URL and the server's replies",
				},
				{ name: 'Streamable HTTP', value: 'streamableHttp' },
				{ name: 'SSE', value: 'sse' },
				{ name: 'WebSocket', value: 'websocket' },
				{
					name: 'Bridge',
					value: 'bridge',
					description: 'A stdio server, run by an MCP Connect bridge',
				},
			],
		},
		{
			displayName: 'Authentication',
			name: 'authentication',
			type: 'options',
			default: 'none',
			displayOptions: { show: DIRECT },
			options: [
				{ name: 'None', value: 'none' },
				{ name: 'Bearer Token', value: 'bearer' },
				{ name: 'API Key', value: 'apiKey' },
				{ name: 'Basic', value: 'basic' },
			],
		},
		secret('token', 'Token', { ...DIRECT, authentication: ['bearer'] }),
		secret('token', 'API Key', { ...DIRECT, authentication: ['apiKey'] }),
		text(
			'apiKeyHeader',
			'Header for the Key',
			{ ...DIRECT, authentication: ['apiKey'] },
			{ default: 'X-API-Key' },
		),
		text('user', 'User', { ...DIRECT, authentication: ['basic'] }),
		secret('password', 'Password', { ...DIRECT, authentication: ['basic'] }),
		secret('token', 'Access Token', { ...FORM, preset: presetsWhoseTokenIs('required') }),
		secret('token', 'API Key (Optional)', { ...FORM, preset: presetsWhoseTokenIs('optional') }),
		text('url', 'Bridge URL', BRIDGED, { ...BRIDGE_URL, required: true }),
		secret('token', 'Bridge Token', BRIDGED),
		text('command', 'Command', BRIDGED, {
			placeholder: 'e.g. npx -y @modelcontextprotocol/server-memory',
		}),
		...secretRows({
			name: 'environmentRows',
			earlierName: 'environment',
			noun: 'Environment Variable',
			description: 'Given to the command on the bridge',
			show: BRIDGED,
		}),
		text('url', 'Bridge URL', JSON_ON, { ...BRIDGE_URL, hint: ONLY_FOR_COMMANDS }),
		secret('token', 'Bridge Token', JSON_ON),
		...secretRows({
			name: 'headerRows',
			earlierName: 'headers',
			noun: 'Header',
			description: 'Sent with every request',
			show: { ...FORM, transport: HTTP_TRANSPORTS },
		}),
		...secretRows({
			name: 'variableRows',
			earlierName: 'variables',
			noun: 'Variable',
			description:
				'Values for placeholders such as ${API_KEY} in the JSON, the URL, the headers or the command',
		}),
		{
			displayName: 'Description',
			name: 'description',
			type: 'string',
			default: '',
			placeholder: 'e.g. Support tickets and their comments',
			description: 'Tells the model what this server is for',
		},
		// An n8n that is too old has none, and must still start, so that the nodes can say so.
		...(DOMAIN_RESTRICTION_FIELDS ?? []),
	];
}
