import type {
	IAllExecuteFunctions,
	ICredentialDataDecryptedObject,
	IDataObject,
} from 'n8n-workflow';
import { systemClock } from '../../core/clock';
import { Fault } from '../../core/fault';
import { DEFAULTS } from '../../core/limits';
import { AccessToken, type Token } from '../../core/mcp/accessToken';
import { type ServerFields, serverFromCredential } from '../../core/mcp/config/fromCredential';
import type { Endpoint, Timing } from '../../core/mcp/endpoint';
import { allowList } from '../../core/net/allowList';
import type { Network } from '../../core/net/network';
import { readList, readNumber, readText } from './parameters';
import { credentialDomains, type HasEgressFilter, networkOf } from './route';
import { OAUTH_CREDENTIAL, SERVER_CREDENTIAL } from './serverProperties';

const ALLOWED_HOSTS_VARIABLE = 'MCP_INSIGHT_ALLOWED_HOSTS';
const DAY_SECONDS = 86_400;

export type ServerContext = HasEgressFilter & {
	getCredentials(type: string): Promise<ICredentialDataDecryptedObject>;
	helpers: Pick<IAllExecuteFunctions['helpers'], 'refreshOAuth2Token'>;
};

export function credentialTypeFor(authentication: unknown): string {
	return authentication === 'oAuth2' ? OAUTH_CREDENTIAL : SERVER_CREDENTIAL;
}

function readTiming(options: IDataObject): Timing {
	const milliseconds = (value: unknown, label: string, fallback: number): number =>
		readNumber(value, label, { fallback, min: 0.1, max: DAY_SECONDS }) * 1000;
	return {
		connectMs: milliseconds(
			options.connectTimeout,
			'Connect Timeout',
			DEFAULTS.connectTimeoutSeconds,
		),
		requestMs: milliseconds(
			options.requestTimeout,
			'Request Timeout',
			DEFAULTS.requestTimeoutSeconds,
		),
		ceilingMs: milliseconds(options.longestCall, 'Longest Call', DEFAULTS.requestCeilingSeconds),
		taskMs: milliseconds(options.longestCall, 'Longest Call', DEFAULTS.taskSeconds),
		streamIdleMs: milliseconds(
			options.streamIdleTimeout,
			'Stream Idle Timeout',
			DEFAULTS.streamIdleSeconds,
		),
		retries: readText(options.retries)
			? readNumber(options.retries, 'Retries', { fallback: 0, min: 0, max: 10, whole: true })
			: undefined,
		backoffMs: readNumber(options.retryBackoff, 'Retry Backoff', {
			fallback: DEFAULTS.backoffMs,
			min: 0,
		}),
	};
}

/** The server that a credential and a node's options describe, under every allow-list that applies. */
export function endpointOf(
	network: Network,
	credential: ICredentialDataDecryptedObject,
	options: IDataObject,
	isOAuth = false,
): Endpoint {
	const fields: ServerFields = isOAuth
		? { serverName: readText(credential.serverName), url: readText(credential.serverUrl) }
		: credential;
	const config = serverFromCredential(fields, readText(options.serverInJson));
	const checks = [
		allowList(process.env[ALLOWED_HOSTS_VARIABLE] ?? '', ALLOWED_HOSTS_VARIABLE),
		allowList(readList(options.allowedHosts).join(), "the node's Allowed Hosts option"),
		credentialDomains(credential, isOAuth ? config.url : undefined),
	];
	return {
		config,
		timing: readTiming(options),
		route: { network, assertAllowed: (url) => checks.forEach((check) => check(url)) },
	};
}

function tokenIn(tokenData: unknown): Token {
	const { access_token: value, n8n_expires_at: expiresAt } = (tokenData ?? {}) as Record<
		string,
		string | undefined
	>;
	return { value: value ?? '', expiresAt: Number(expiresAt) || undefined };
}

function accessTokenOf(
	context: ServerContext,
	credential: ICredentialDataDecryptedObject,
): AccessToken {
	const token = tokenIn(credential.oauthTokenData);
	const fetchNewer = async (stale: string): Promise<Token> => {
		// Another execution may have refreshed it already.
		const stored = tokenIn((await context.getCredentials(OAUTH_CREDENTIAL)).oauthTokenData);
		if (stored.value !== stale) return stored;
		return tokenIn(
			await context.helpers.refreshOAuth2Token.call(
				context as IAllExecuteFunctions,
				OAUTH_CREDENTIAL,
			),
		);
	};
	if (token.value) return new AccessToken(token, fetchNewer, systemClock);
	// The client credentials grant has no sign-in: its first token comes from a refresh.
	if (credential.grantType === 'clientCredentials')
		return new AccessToken({ value: '', expiresAt: 1 }, fetchNewer, systemClock);
	throw new Fault(
		'setup',
		'The OAuth credential is not connected',
		'Open it, and sign in with Connect.',
	);
}

export function endpointFor(
	context: ServerContext,
	type: string,
	credential: ICredentialDataDecryptedObject,
	options: IDataObject,
): Endpoint {
	const isOAuth = type === OAUTH_CREDENTIAL;
	const endpoint = endpointOf(networkOf(context), credential, options, isOAuth);
	return isOAuth ? { ...endpoint, accessToken: accessTokenOf(context, credential) } : endpoint;
}
