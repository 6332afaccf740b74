import type { Clock } from '../clock';
import type { Fault } from '../fault';
import { isObject, tryParseJson } from '../json';
import { type Fetch, guardedFetch, outgoingRequest } from '../net/guardedFetch';
import type { Route } from '../net/network';
import { reportHeaders } from './allowance';
import { MODEL_APIS, type ModelApi, type ModelApiName } from './apis';
import { type ModelSource, withoutScheme } from './model';
import { embeddedFault, replyFault, sortedFault } from './modelFault';
import { errorInRefusal } from './providerError';

export interface ModelAccount {
	api: ModelApiName;
	baseUrl: string;
	apiKey: string;
	/** The credential's organisation and custom header, with lower-case names. */
	headers: Record<string, string>;
	route: Route;
}

/** The SDKs add headers from n8n's environment, another key among them. Only these pass. */
const PROTOCOL_HEADERS = ['accept', 'content-type', 'anthropic-version', 'user-agent'];

/** Gateways answer 200 before they know the outcome, and the SDKs then lose the error's words. */
async function faultIn(response: Response, label: string, now: number): Promise<Fault | undefined> {
	if (!response.ok) return sortedFault(label, await errorInRefusal(response, now));
	if (!response.headers.get('content-type')?.includes('json')) return undefined;
	const text = await response.clone().text();
	const body = text.includes('"error"') && tryParseJson(text);
	return isObject(body) && body.error
		? replyFault(label, embeddedFault(body.error), now)
		: undefined;
}

function fetchFor(account: ModelAccount, api: ModelApi, clock: Clock): Fetch {
	const credentialHeaders = { ...api.keyHeaders(account.apiKey), ...account.headers };
	return async (input, init) => {
		const request = outgoingRequest(init);
		const headers = { ...credentialHeaders };
		for (const name of PROTOCOL_HEADERS)
			if (request.headers[name]) headers[name] ??= request.headers[name];
		const response = await guardedFetch(account.route, new URL(String(input)), {
			...request,
			headers,
			carriesSecrets: true,
		});
		reportHeaders(response.headers);
		const fault = await faultIn(response, api.label, clock.now());
		if (!fault) return response;
		// The SDKs drop the cause of any error that mentions a timeout, one level down too.
		throw new Error('refused', { cause: new Error('refused', { cause: fault }) });
	};
}

export function accountSource(account: ModelAccount, clock: Clock): ModelSource {
	const api: ModelApi = MODEL_APIS[account.api];
	const connection = { baseUrl: account.baseUrl, fetch: fetchFor(account, api, clock) };
	return {
		label: api.label,
		secrets: [account.apiKey, ...Object.values(account.headers).map(withoutScheme)],
		identify: ({ model }) => ({ name: model, address: account.baseUrl }),
		load: async () => (await api.load()).createAdapter(connection),
	};
}
