import type { INodeCredentialDescription, INodeProperties } from 'n8n-workflow';
import { DEFAULTS } from '../../core/limits';
import { group, numberOption } from './properties';

export const SERVER_CREDENTIAL = 'mcpInsightServerApi';
export const OAUTH_CREDENTIAL = 'mcpInsightOAuth2Api';

export const serverCredentials: INodeCredentialDescription[] = [
	{
		name: SERVER_CREDENTIAL,
		required: true,
		testedBy: 'testServer',
		displayOptions: { show: { authentication: ['server'] } },
	},
	{
		name: OAUTH_CREDENTIAL,
		required: true,
		displayOptions: { show: { authentication: ['oAuth2'] } },
	},
];

export const authentication: INodeProperties = {
	displayName: 'Authentication',
	name: 'authentication',
	type: 'options',
	noDataExpression: true,
	default: 'server',
	options: [
		{ name: 'None, Token or Key', value: 'server' },
		{ name: 'OAuth2', value: 'oAuth2' },
	],
};

export const serverOptions: INodeProperties[] = group('Connection', [
	{
		displayName: 'Allowed Hosts',
		name: 'allowedHosts',
		type: 'string',
		default: '',
		placeholder: 'e.g. mcp.example.com, *.example.org',
		description:
			"Narrows where this node may connect. It cannot widen the administrator's or the credential's list.",
	},
	{
		displayName: 'Server in JSON',
		name: 'serverInJson',
		type: 'options',
		typeOptions: { loadOptionsMethod: 'getServerNames' },
		default: '',
		description: "Which server to use, when the credential's JSON configuration holds several",
	},
	numberOption(
		'connectTimeout',
		'Connect Timeout',
		DEFAULTS.connectTimeoutSeconds,
		'Seconds to wait for the handshake',
	),
	numberOption(
		'requestTimeout',
		'Request Timeout',
		DEFAULTS.requestTimeoutSeconds,
		'Seconds to wait for a response. A progress report starts the wait again.',
	),
	numberOption(
		'longestCall',
		'Longest Call',
		DEFAULTS.requestCeilingSeconds,
		'Seconds after which a call is given up, even if it reports progress. Without this option, a call that the server runs as a task may take 24 hours.',
	),
	numberOption(
		'streamIdleTimeout',
		'Stream Idle Timeout',
		DEFAULTS.streamIdleSeconds,
		'Seconds that an event stream (SSE) may stay silent',
	),
	numberOption(
		'retries',
		'Retries',
		DEFAULTS.serverRetries,
		'The most times to repeat a failed request. Without this option, an agent that has started waits about a minute for a server that is down. A call that may have run is never repeated.',
		0,
	),
	numberOption(
		'retryBackoff',
		'Retry Backoff',
		DEFAULTS.backoffMs,
		"Milliseconds before the first retry, doubled each time. The server's Retry-After goes first.",
		0,
	),
]);
