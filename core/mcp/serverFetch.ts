import { Fault } from '../fault';
import { type GuardedRequest, guardedFetch } from '../net/guardedFetch';
import { retryAfterMs, statusFault } from '../net/statusFault';
import { excerpt } from '../text';
import { authHeaders, type Endpoint } from './endpoint';
import { replyText } from './errorText';

export type ServerRequest = Omit<GuardedRequest, 'carriesSecrets'>;

/** Sends one request with the credential's headers, and once more if a new token may help. */
export async function serverFetch(
	endpoint: Endpoint,
	url: URL,
	request: ServerRequest,
	mayRenew = true,
): Promise<Response> {
	const { secrets, command } = endpoint.config;
	const auth = await authHeaders(endpoint);
	const response = await guardedFetch(endpoint.route, url, {
		...request,
		headers: { ...request.headers, ...auth },
		idleMs: endpoint.timing.streamIdleMs,
		lastExcusedAt: endpoint.lastExcusedAt,
		carriesSecrets: Object.keys(auth).length > 0 || secrets.some(Boolean) || command !== undefined,
	});
	if (response.status !== 401 || !endpoint.accessToken || !mayRenew) return response;
	await response.body?.cancel();
	await endpoint.accessToken.renew(auth.authorization.replace('Bearer ', ''));
	return serverFetch(endpoint, url, request, false);
}

function remedyFor(fault: Fault, { headers }: Response, isUrlProven: boolean): string {
	if (headers.get('www-authenticate')?.includes('resource_metadata'))
		return `${fault.remedy} The server offers OAuth, which the MCP Insight OAuth2 API credential does.`;
	if (fault.code === 'forbidden' && headers.get('content-type')?.includes('text/html'))
		return `${fault.remedy} If it has, a firewall in front of the server may be blocking n8n.`;
	if (fault.code === 'notFound' && isUrlProven)
		return 'Act on what its reply says, or read the log of the server and of any proxy in front of it.';
	return fault.remedy;
}

/** A URL is proven once the server has answered in MCP there. */
export async function refusalOf(url: URL, response: Response, isUrlProven = false): Promise<Fault> {
	const { headers, status } = response;
	const challenge = /error_description="([^"]*)"/.exec(headers.get('www-authenticate') ?? '')?.[1];
	const words = new Set([replyText(await response.text()), challenge].filter(Boolean));
	const waitMs = retryAfterMs(headers, Date.now());
	const fault = statusFault(url.host, status, [...words].join(': '), waitMs);
	const remedy = remedyFor(fault, response, isUrlProven);
	return new Fault(fault.code, fault.message, remedy, fault.details);
}

export function sessionExpiredFault(url: URL, reply: string): Fault {
	const words = excerpt(replyText(reply));
	return new Fault(
		'sessionExpired',
		`${url.host} no longer knows the session${words && `: ${words}`}`,
		'Check the server. If it runs as several instances, each session must stay with one.',
		{ hadNoEffect: true },
	);
}

export function htmlPageFault(url: URL): Fault {
	return new Fault(
		'htmlPage',
		`${url.host} answered with an HTML page, not MCP`,
		"Use the server's MCP endpoint, which often ends in /mcp or /sse, and not its website or a sign-in page.",
	);
}
