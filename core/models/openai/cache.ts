import type { ModelRequest } from '../model';
import { isOpenaiHost, isOpenaiItself } from './hosts';
import { type CacheRules, routingKey } from '../promptCache';

export const BREAKPOINT = { prompt_cache_breakpoint: { mode: 'explicit' } } as const;

/** Of other servers that speak this API, we know neither whether they cache nor which fields they refuse. */
export function openaiCacheRules(baseUrl: string): CacheRules | undefined {
	return isOpenaiHost(new URL(baseUrl))
		? { minimumTokens: 1_024, cachesToolsApart: false }
		: undefined;
}

export function promptCacheKey(baseUrl: string, request: ModelRequest): string | undefined {
	return openaiCacheRules(baseUrl) && routingKey(request);
}

/**
 * From GPT-5.6 on, an entry ends only at a breakpoint, and the implicit one is after the question.
 * Earlier models refuse the field, and on Azure a deployment's name does not tell its model.
 */
export function needsBreakpoint(baseUrl: string, model: string): boolean {
	const [, major = 0, minor = 0] = /^gpt-(\d)(?:\.(\d+))?(?!\d)/.exec(model) ?? [];
	const isRecent = Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6);
	return isRecent && isOpenaiItself(new URL(baseUrl));
}
