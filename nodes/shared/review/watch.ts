import { setTimeout as sleep } from 'node:timers/promises';
import type { IWebhookFunctions } from 'n8n-workflow';
import { requestAt } from '../../../core/review/page/answerVisit';
import { runProgress } from '../../../core/review/page/standingPage';
import type { Target } from '../../../core/review/page/visit';
import type { Board } from '../../../core/waiting/board';
import { reportsOn } from '../../../core/waiting/standing';
import { setHeaders } from './http';
import { snapshotReader } from './snapshot';

const LONGEST_WATCH_MS = 15 * 60_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2_000;

export function isWatch(context: IWebhookFunctions): boolean {
	const { method, headers } = context.getRequestObject();
	return method === 'GET' && /\bwait\b/.test(String(headers.prefer));
}

/**
 * Answers once the execution has parked again or ended. n8n refuses a link while the execution runs
 * and after it has ended, so only a request from before the vote can tell how the last calls ended.
 */
export async function watch(
	context: IWebhookFunctions,
	executionId: string,
	target: Target,
	seen: Board,
	isParked: boolean,
): Promise<void> {
	const response = context.getResponseObject();
	const read = snapshotReader(context, executionId);
	const until = Date.now() + LONGEST_WATCH_MS;
	setHeaders(context, {});
	// Proxies would otherwise hold the headers back, and close a silent response.
	response.set({ 'X-Accel-Buffering': 'no', 'Cache-Control': 'no-store, no-transform' });
	for (
		let pauseMs = FIRST_PAUSE_MS;
		!response.closed;
		pauseMs = Math.min(pauseMs * 1.3, LONGEST_PAUSE_MS)
	) {
		response.write(' ');
		await sleep(pauseMs);
		const { phase, board = seen } = await read();
		const isUnchanged =
			phase === 'running' || (isParked && phase === 'parked' && board.parkId === seen.parkId);
		if (isUnchanged && Date.now() < until) continue;
		const found = requestAt(board, target);
		const reports = found ? reportsOn(board, found.request, phase) : [];
		response.end(JSON.stringify({ phase, reports, html: runProgress(reports, phase).markup }));
		return;
	}
}
