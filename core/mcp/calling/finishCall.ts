import type { Clock } from '../../clock';
import type { CallStep, InputAnswer, InputRequest, OnProgress, Resumption } from '../callStep';
import type { ToolResult } from '../result';

export interface Driver {
	carryOn(from: Resumption): Promise<CallStep>;
	answer(request: InputRequest): InputAnswer;
	onProgress?: OnProgress;
	clock: Clock;
	signal?: AbortSignal;
}

/** Takes a call through its steps without parking, for a caller that has nobody to ask. */
export async function finishCall(first: CallStep, driver: Driver): Promise<ToolResult> {
	let step = first;
	let reported = 0;
	while (step.kind !== 'result') {
		const requests = step.kind === 'input' ? step.requests : [];
		if (step.kind === 'task') {
			if (step.progress && step.progress.progress > reported) {
				reported = step.progress.progress;
				driver.onProgress?.(step.progress);
			}
			await driver.clock.sleep(step.pollMs, driver.signal);
		}
		const answers = Object.fromEntries(requests.map((each) => [each.key, driver.answer(each)]));
		step = await driver.carryOn({ continuation: step.continuation, answers });
	}
	return step.result;
}
