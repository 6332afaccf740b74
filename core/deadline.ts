import { cancelledFault, type Fault } from './fault';

/** Rejects when the time is up or the execution stops, whether or not the work heeds its signal. */
export function withDeadline<Result>(
	limit: { milliseconds: number; signal?: AbortSignal; fault(): Fault },
	work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
	if (limit.signal?.aborted) return Promise.reject(cancelledFault());
	const controller = new AbortController();
	const { promise, resolve, reject } = Promise.withResolvers<Result>();
	const giveUp = (fault: Fault): void => {
		reject(fault);
		controller.abort(fault);
	};
	const onStop = (): void => giveUp(cancelledFault());
	const timer = setTimeout(() => giveUp(limit.fault()), limit.milliseconds);
	limit.signal?.addEventListener('abort', onStop);
	work(controller.signal).then(resolve, reject);
	return promise.finally(() => {
		clearTimeout(timer);
		limit.signal?.removeEventListener('abort', onStop);
	});
}
