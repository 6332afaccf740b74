import { Fault } from '../fault';
import { type GuardedRequest, guardedFetch } from '../net/guardedFetch';
import { retryAfterMs, statusFault } from '../net/statusFault';
import { authHeaders, type Endpoint } from './endpoint';

export type ServerRequest = Omit<GuardedRequest, 'carriesSecrets'>;

/** Sends one request with the credential's headers, and once more if a new token may help. */
export async function serverFetch(
	endpoint: Endpoint,
	url: URL,
	request: ServerRequest,
	mayRenew = true,
): Promise<Response> {
	const auth = await authHeaders(endpoint);
	const response = await guardedFetch(endpoint.route, url, {
		...request,
		headers: { ...request.headers, ...auth },
		idleMs: endpoint.timing.streamIdleMs,
		carriesSecrets: Object.keys(auth).length > 0 || endpoint.config.command !== undefined,
	});
	if (response.status !== 401 || !endpoint.accessToken || !mayRenew) return response;
	await response.body?.cancel();
	await endpoint.accessToken.renew(auth.authorization.replace('Bearer ', ''));
	return serverFetch(endpoint, url, request, false);
}

export async function refusalOf(url: URL, response: Response): Promise<Fault> {
	const waitMs = retryAfterMs(response.headers, Date.now());
	const fault = statusFault(url.host, response.status, await response.text(), waitMs);
	if (!response.headers.get('www-authenticate')?.includes('resource_metadata')) return fault;
	const remedy = `${fault.remedy} The server offers OAuth, which the MCP Insight OAuth2 API credential does.`;
	return new Fault(fault.code, fault.message, remedy, fault.details);
}

export function htmlPageFault(url: URL): Fault {
	return new Fault(
		'htmlPage',
		`${url.host} answered with an HTML page, not MCP`,
		"Use the server's MCP endpoint, which often ends in /mcp or /sse, and not its website or a sign-in page.",
	);
}
