import { Fault } from '../fault';
import { LIMITS } from '../limits';
import { type BodyWatch, cappedResponse } from './cappedResponse';
import type { IncomingResponse, OutgoingRequest, Route } from './network';
import { networkFault } from './networkFault';

export interface GuardedRequest extends OutgoingRequest, BodyWatch {
	/** Such a request never follows a redirect to another origin. */
	carriesSecrets: boolean;
}

function redirectTarget(from: URL, response: IncomingResponse, request: GuardedRequest): URL {
	const to = URL.parse(String(response.headers.location), from.href);
	if (!to || !/^https?:$/.test(to.protocol)) {
		throw new Fault('redirect', `${from.host} redirected to an invalid address`, 'Check the URL.');
	}
	// 302 and 303 can follow a POST that was acted on, so repeating it could run a call twice.
	const onlyMoved = [301, 307, 308].includes(response.statusCode);
	const leaksSecrets = request.carriesSecrets && to.origin !== from.origin;
	if (!leaksSecrets && (onlyMoved || request.method === 'GET')) return to;
	const remedy = leaksSecrets
		? 'Secrets are never sent on to another origin. If you trust that address, put it in the credential.'
		: 'This is often a sign-in page. Check the URL and the authentication in the credential.';
	throw new Fault('redirect', `${from.host} redirected to ${to.origin}${to.pathname}`, remedy, {
		hadNoEffect: onlyMoved,
	});
}

/** The one way out for MCP, model and Slack requests: destination policy, redirects, size cap. */
export async function guardedFetch(
	route: Route,
	address: URL,
	request: GuardedRequest,
): Promise<Response> {
	const { method, headers, body, signal, idleMs } = request;
	let url = address;
	try {
		for (let hops = 0; hops <= LIMITS.redirects; hops++) {
			route.assertAllowed(url);
			const response = await route.network.send(url, { method, headers, body, signal, idleMs });
			const isRedirect = Math.floor(response.statusCode / 100) === 3 && response.headers.location;
			if (!isRedirect) return await cappedResponse(url, response, request);
			response.body.on('error', () => {}).destroy();
			url = redirectTarget(url, response, request);
		}
	} catch (error) {
		throw signal?.aborted ? signal.reason : networkFault(error, url);
	}
	const message = `${address.host} redirected more than ${LIMITS.redirects} times`;
	throw new Fault('redirect', message, 'Put the final address in the credential.');
}

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** The SDKs call fetch with a URL and, if there is a body, a string. */
export function outgoingRequest(init: RequestInit = {}): OutgoingRequest {
	return {
		method: init.method?.toUpperCase() ?? 'GET',
		headers: Object.fromEntries(
			init.headers instanceof Headers ? init.headers : new Headers(init.headers),
		),
		body: (init.body as string | null | undefined) ?? undefined,
		signal: init.signal ?? undefined,
	};
}
