import { Fault } from '../fault';
import { LIMITS } from '../limits';
import { type BodyWatch, cappedResponse } from './cappedResponse';
import { type IncomingResponse, type OutgoingRequest, type Route, withUserAgent } from './network';
import { networkFault } from './networkFault';

export interface GuardedRequest extends OutgoingRequest, BodyWatch {
	/** Such a request never follows a redirect to another origin. */
	carriesSecrets: boolean;
}

const withoutFinalSlash = ({ pathname }: URL): string => pathname.replace(/\/$/, '');

/** Behind a proxy that ends TLS, a server writes http:// into its redirects, and perhaps its inner name. */
function keptOnHttps(from: URL, to: URL): URL {
	const isDowngrade = from.protocol === 'https:' && to.protocol === 'http:';
	const isSameServer =
		to.hostname === from.hostname || withoutFinalSlash(to) === withoutFinalSlash(from);
	const secure = new URL(from.origin + to.pathname + to.search);
	return isDowngrade && isSameServer && secure.href !== from.href ? secure : to;
}

function remedyForSecrets(to: URL): string {
	return to.protocol === 'https:'
		? 'Secrets are never sent on to another origin. If you trust that address, put it in the credential.'
		: "Secrets are never sent on to another origin, and that one has no TLS. Have the server's redirect corrected, or use its final https address.";
}

function redirectTarget(from: URL, response: IncomingResponse, request: GuardedRequest): URL {
	const location = URL.parse(String(response.headers.location), from.href);
	if (!location || !/^https?:$/.test(location.protocol)) {
		throw new Fault('redirect', `${from.host} redirected to an invalid address`, 'Check the URL.');
	}
	const to = keptOnHttps(from, location);
	// 302 and 303 can follow a POST that was acted on, so repeating it could run a call twice.
	const onlyMoved = [301, 307, 308].includes(response.statusCode);
	const leaksSecrets = request.carriesSecrets && to.origin !== from.origin;
	if (!leaksSecrets && (onlyMoved || request.method === 'GET')) return to;
	const remedy = leaksSecrets
		? remedyForSecrets(to)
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
	const { method, body, signal } = request;
	const headers = withUserAgent(request.headers);
	let url = address;
	try {
		for (let hops = 0; hops <= LIMITS.redirects; hops++) {
			route.assertAllowed(url);
			const response = await route.network.send(url, { method, headers, body, signal });
			const isRedirect = Math.floor(response.statusCode / 100) === 3 && response.headers.location;
			if (!isRedirect) return await cappedResponse(url, response, request);
			response.body.on('error', () => {}).destroy();
			url = redirectTarget(url, response, request);
		}
	} catch (error) {
		throw signal?.aborted ? signal.reason : networkFault(error, url, request.carriesSecrets);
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
