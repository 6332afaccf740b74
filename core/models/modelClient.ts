import type { Clock } from '../clock';
import { withDeadline } from '../deadline';
import { Fault, toFault } from '../fault';
import { DEFAULTS } from '../limits';
import { lazy } from '../memo';
import { type Fetch, guardedFetch, outgoingRequest } from '../net/guardedFetch';
import type { Route } from '../net/network';
import { Outage, type OutagePolicy } from '../net/outage';
import { redactor } from '../secrets';
import { MODEL_APIS, type ModelApi, type ModelApiName } from './apis';
import type { ModelAdapter, ModelReply, ModelRequest, ModelSettings } from './model';
import { refusalFault, replyFault } from './modelFault';
import type { Pacer } from './pacer';

export interface ModelAccount {
	api: ModelApiName;
	baseUrl: string;
	apiKey: string;
	/** The credential's organisation and custom header, with lower-case names. */
	headers: Record<string, string>;
	route: Route;
}

export interface ModelOptions {
	clock: Clock;
	pacer: Pacer;
	timeoutMs: number;
	/** A hard cap. Without it, an outage is ridden out. */
	retries?: number;
	signal?: AbortSignal;
}

export interface Model {
	reply(settings: ModelSettings, request: Omit<ModelRequest, 'signal'>): Promise<ModelReply>;
	listModels(): Promise<string[]>;
}

/** The SDKs add headers from n8n's environment, another key among them. Only these pass. */
const PROTOCOL_HEADERS = ['accept', 'content-type', 'anthropic-version', 'user-agent'];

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
		if (response.ok) return response;
		// The SDKs drop the cause of any error that mentions a timeout, one level down too.
		const fault = await refusalFault(api.label, response, clock.now());
		throw new Error('refused', { cause: new Error('refused', { cause: fault }) });
	};
}

/** A provider's model behind one narrow interface. Its SDK loads with the first request. */
export function connectModel(account: ModelAccount, options: ModelOptions): Model {
	const api: ModelApi = MODEL_APIS[account.api];
	const { clock, pacer, signal, retries, timeoutMs } = options;
	const outage = new Outage(clock, signal);
	const policy: OutagePolicy = {
		cap: retries,
		retries: DEFAULTS.modelRetries,
		backoffMs: DEFAULTS.backoffMs,
		turn: () => pacer.turn(signal),
	};
	const adapter = lazy(async () =>
		(await api.load()).createAdapter({
			baseUrl: account.baseUrl,
			fetch: fetchFor(account, api, clock),
		}),
	);
	const fault = (): Fault =>
		new Fault(
			'timeout',
			`${api.label} did not answer within ${timeoutMs / 1000} s (timed out)`,
			'Try again, or raise the Model Timeout option.',
		);

	async function send<Result>(
		request: (adapter: ModelAdapter, signal: AbortSignal) => Promise<Result>,
	): Promise<Result> {
		const loaded = await adapter();
		const attempt = (): Promise<Result> =>
			withDeadline({ milliseconds: timeoutMs, signal, fault }, (deadline) =>
				request(loaded, deadline),
			).catch((error: unknown) => {
				throw replyFault(api.label, error);
			});
		return outage.send(policy, attempt).catch((error: unknown) => {
			throw toFault(error).reworded(redactor([account.apiKey, ...Object.values(account.headers)]));
		});
	}

	return {
		reply: (settings, request) =>
			send((loaded, deadline) => loaded.reply(settings, { ...request, signal: deadline })),
		listModels: () => send((loaded) => loaded.listModels()),
	};
}
