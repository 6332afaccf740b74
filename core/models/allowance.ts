import { AsyncLocalStorage } from 'node:async_hooks';
import type { Usage } from './usage';

/** The SDKs stand between a request and its response, and each hands over the headers differently. */
const listener = new AsyncLocalStorage<(headers: Headers) => void>();

export function withHeaderListener<Result>(
	onHeaders: (headers: Headers) => void,
	request: () => Result,
): Result {
	return listener.run(onHeaders, request);
}

export function reportHeaders(headers: Headers): void {
	listener.getStore()?.(headers);
}

/** Azure may report a limit of -1 or 0 where it counts nothing. */
function remaining(headers: Headers, what: string): number {
	const read = (part: string): number =>
		parseFloat(
			headers.get(`x-ratelimit-${part}-${what}`) ??
				headers.get(`anthropic-ratelimit-${what}-${part}`) ??
				'',
		);
	return read('limit') > 0 && read('remaining') >= 0 ? read('remaining') : Infinity;
}

/** How many more requests like this one the rate-limit headers of its reply leave room for. */
export function allowanceIn(headers: Headers, usage: Usage): number {
	// Anthropic does not count what it reads from its cache.
	const input = usage.inputTokens - usage.cachedInputTokens;
	const costs = {
		requests: 1,
		tokens: input + usage.outputTokens,
		'input-tokens': input,
		'output-tokens': usage.outputTokens,
	};
	const each = Object.entries(costs).map(([what, cost]) =>
		cost > 0 ? remaining(headers, what) / cost : Infinity,
	);
	return Math.min(...each);
}
