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

/** Starting a thread takes far longer than drawing, so one is kept this long for the next chart. */
const KEPT_IDLE_MS = 3_000;

const line = pLimit(2);
const idle: Array<{ worker: Worker; timer: NodeJS.Timeout }> = [];

function takeThread(): Worker {
	const kept = idle.pop();
	clearTimeout(kept?.timer);
	if (kept) return kept.worker;
	return new Worker(join(__dirname, 'assets/drawing.js'), {
		// Whatever n8n was told to preload has no business here.
		execArgv: [],
		env: {},
		resourceLimits: { maxOldGenerationSizeMb: 512 },
	});
}

function keepThread(worker: Worker): void {
	const end = (): void => {
		idle.splice(idle.indexOf(kept), 1);
		void worker.terminate();
	};
	const kept = { worker, timer: setTimeout(end, KEPT_IDLE_MS).unref() };
	worker.unref();
	idle.push(kept);
}

/** Checks and draws a chart on another thread, whose memory is given back once no chart follows. */
export function drawOnThread(job: DrawingJob, cancel?: AbortSignal): Promise<Drawing> {
	return line(async () => {
		const timeout = AbortSignal.timeout(CHART_LIMITS.drawingSeconds * 1000);
		const signal = AbortSignal.any(cancel ? [timeout, cancel] : [timeout]);
		signal.throwIfAborted();
		const worker = takeThread();
		try {
			worker.ref();
			worker.postMessage(job);
			const [drawing] = await once(worker, 'message', { signal });
			keepThread(worker);
			return drawing;
		} catch (error) {
			await worker.terminate();
			throw error;
		}
	});
}
