import type { Clock } from '../clock';
import { withDeadline } from '../deadline';
import { Fault, toFault } from '../fault';
import { DEFAULTS } from '../limits';
import { lazy } from '../memo';
import type { Throttle } from '../net/limiter/limiter';
import type { Limiters } from '../net/limiter/limiters';
import { Outage, type OutagePolicy } from '../net/outage';
import { type Charge, chargeFor, type GivenPrices } from '../report/costOfRequest';
import { redactor } from '../secrets';
import { allowanceIn, withHeaderListener } from './allowance';
import type { ModelAdapter, ModelReply, ModelRequest, ModelSettings, ModelSource } from './model';
import { replyFault } from './modelFault';
import type { Pacer } from './pacer';
import { cacheablePrefixes } from './promptCache';
import { RequestAhead } from './requestAhead';
import { type Metered, totalTokens } from './usage';
import { WrittenReplyReader } from './written/reader';

export interface ModelOptions {
	clock: Clock;
	pacer: Pacer;
	limiters?: Limiters;
	timeoutMs: number;
	/** A hard cap. Without it, an outage is ridden out. */
	retries?: number;
	/** Another model can take over, so an outage is waited for only briefly. */
	hasFallback?: boolean;
	prices?: GivenPrices;
	signal?: AbortSignal;
}

export interface Asking extends Omit<ModelRequest, 'signal' | 'onText' | 'onMetered'> {
	/** Given when the text is to be streamed. Each attempt calls it, since each starts the text anew. */
	beginText?(): (text: string) => void;
	/** Throws if an attempt that has waited for its turn may no longer be sent. */
	beforeSending?(): void;
	/** Told of an attempt that failed after its tokens were reported. */
	onLostReply?(charge: Charge): void;
}

export type ChargedReply = ModelReply & Charge;

interface AttemptHooks<Result> {
	throttle?: Throttle<Result>;
	before?(): void;
	afterFailure?(): Promise<void>;
}

export interface Model {
	reply(settings: ModelSettings, asking: Asking): Promise<ChargedReply>;
	listModels(): Promise<string[]>;
}

const PATIENCE_WITH_FALLBACK_MS = 5_000;

/** A provider's model behind one narrow interface. Its SDK loads with the first request. */
export function connectModel(source: ModelSource, options: ModelOptions): Model {
	const { clock, pacer, signal, retries, timeoutMs } = options;
	const outage = new Outage(clock, signal);
	const policy: OutagePolicy = {
		cap: retries,
		retries: DEFAULTS.modelRetries,
		backoffMs: DEFAULTS.backoffMs,
		patienceMs: options.hasFallback ? PATIENCE_WITH_FALLBACK_MS : undefined,
		turn: () => pacer.turn(signal),
	};
	const reader = new WrittenReplyReader();
	const ahead = new RequestAhead(clock);
	const adapter = lazy(() => source.load());
	const fault = (): Fault =>
		new Fault(
			'timeout',
			`${source.label} did not answer within ${timeoutMs / 1000} s (timed out)`,
			'Try again, or raise the Model Timeout option.',
		);

	/** By model, since some quotas are a model's own. No request follows one that found it used up. */
	const usedUp = new Map<string, Fault>();

	async function send<Result>(
		model: string,
		request: (adapter: ModelAdapter, signal: AbortSignal) => Promise<Result>,
		hooks: AttemptHooks<Result> = {},
	): Promise<Result> {
		const loaded = await adapter();
		const assertQuotaLeft = (): void => {
			if (usedUp.has(model)) throw usedUp.get(model);
		};
		async function attempt(): Promise<Result> {
			assertQuotaLeft();
			hooks.before?.();
			return withDeadline({ milliseconds: timeoutMs, signal, fault }, (deadline) =>
				request(loaded, deadline),
			).catch(async (error: unknown) => {
				const failure = replyFault(source.label, error, clock.now());
				if (failure.code === 'quota') usedUp.set(model, failure);
				await hooks.afterFailure?.();
				throw failure;
			});
		}
		try {
			assertQuotaLeft();
			return await outage.send(policy, attempt, hooks.throttle);
		} catch (error) {
			throw toFault(error).reworded(redactor(source.secrets));
		}
	}

	async function reply(settings: ModelSettings, asking: Asking): Promise<ChargedReply> {
		const { beginText, beforeSending, onLostReply, ...request } = asking;
		const charge = (metered: Metered): Promise<Charge> =>
			chargeFor(source.identify(settings), metered, options.prices ?? {}, clock.now());
		let unpaid: Metered | undefined;
		const onMetered = (soFar: Metered): void => {
			unpaid = soFar;
		};
		let headers: Headers | undefined;
		const throttle = options.limiters?.of(source.identify(settings)).throttle<ModelReply>({
			timeoutMs,
			hasRetryCap: retries !== undefined,
			allowanceAfter: ({ usage }) => headers && allowanceIn(headers, usage),
		});
		const given = await send(
			settings.model,
			(loaded, deadline) =>
				withHeaderListener(
					(latest) => (headers = latest),
					() =>
						reader.reply(loaded, settings, {
							...request,
							signal: deadline,
							onText: beginText?.(),
							onMetered,
						}),
				),
			{
				throttle,
				before: beforeSending,
				async afterFailure() {
					if (unpaid && totalTokens(unpaid.usage) > 0) onLostReply?.(await charge(unpaid));
					unpaid = undefined;
				},
			},
		);
		return { ...given, ...(await charge(given)) };
	}

	return {
		async reply(settings, asking) {
			const rules = (await adapter()).cacheRules(settings);
			const prefixes = rules ? cacheablePrefixes(settings.model, asking, rules) : [];
			// A question that has results has sent its prefix before.
			const hasResults = asking.messages.some(({ role }) => role === 'results');
			const usedAt = hasResults ? pacer.earlierRequestAt : undefined;
			return ahead.send(prefixes, (onBegun) => reply(settings, { ...asking, onBegun }), usedAt);
		},
		listModels: () => send('', (loaded) => loaded.listModels()),
	};
}
