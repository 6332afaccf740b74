import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { ChartData } from './chart';
import { CHART_LIMITS } from './chartKinds';
import type { Evidence } from './numbers/evidence';

export interface DrawingJob {
	chart: ChartData;
	evidence: Evidence[];
}

export type Drawing =
	| { kind: 'drawn'; png: string }
	| { kind: 'unfoundValues'; values: number[] }
	| { kind: 'missingCharacters'; characters: string[] };

const line = pLimit(2);

/** Checks and draws a chart on a thread of its own, whose memory is given back when it ends. */
export function drawOnThread(job: DrawingJob, cancel?: AbortSignal): Promise<Drawing> {
	return line(async () => {
		const timeout = AbortSignal.timeout(CHART_LIMITS.drawingSeconds * 1000);
		const signal = AbortSignal.any(cancel ? [timeout, cancel] : [timeout]);
		signal.throwIfAborted();
		const worker = new Worker(join(__dirname, 'assets/drawing.js'), {
			workerData: job,
			// Whatever n8n was told to preload has no business here.
			execArgv: [],
			env: {},
			resourceLimits: { maxOldGenerationSizeMb: 512 },
		});
		try {
			const [drawing] = await once(worker, 'message', { signal });
			return drawing;
		} finally {
			await worker.terminate();
		}
	});
}
