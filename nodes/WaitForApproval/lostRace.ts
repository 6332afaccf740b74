import { setTimeout as sleep } from 'node:timers/promises';
import type { IWebhookFunctions } from 'n8n-workflow';
import pLimit, { type LimitFunction } from 'p-limit';
import { memo } from '../../core/memo';
import { answerVisit } from '../../core/review/page/answerVisit';
import { refusal } from '../../core/review/page/refusals';
import type { Reply, Visit } from '../../core/review/page/visit';
import { isOver } from '../../core/waiting/standing';
import { send } from '../shared/review/http';
import { parkIdOf, snapshotReader } from '../shared/review/snapshot';
import { tryUntil } from '../shared/review/tryUntil';
import type { ParkClaim } from './parkClaim';

/** Under the 30 s after which many proxies give up on a reply. */
const PATIENCE_MS = 25_000;

/** Another process resumes within moments of its claim. After this long, it has died holding it. */
const ABANDONED_CLAIM_MS = 15_000;

/** Time for a vote that was sent on to arrive, before the next one follows it. */
const HEAD_START_MS = 150;

/** Votes for one execution wait in line, so that each needs only one more request. */
const lines = new Map<string, LimitFunction>();

async function awaitTurn(
	context: IWebhookFunctions,
	claim: ParkClaim,
	visit: Visit,
): Promise<Reply | 'sendAgain'> {
	const read = snapshotReader(context, context.getExecutionId());
	const outcome = await tryUntil<Reply | 'sendAgain'>(visit.now + PATIENCE_MS, async () => {
		const snapshot = await read();
		const { board, phase } = snapshot;
		if (board) claim.stopClocksIfHeld(board);
		const reply = board && (await answerVisit({ ...visit, phase }, board));
		if (reply && !reply.isVote) return reply;
		if (isOver(phase)) return refusal(visit, 'gone');
		const parkId = parkIdOf(snapshot);
		if (parkId !== undefined && parkId !== claim.parkId) return 'sendAgain';
		if (
			parkId === claim.parkId &&
			!claim.isHeldHere &&
			Date.now() > visit.now + ABANDONED_CLAIM_MS
		) {
			await claim.release();
			return 'sendAgain';
		}
		return undefined;
	});
	return outcome ?? refusal(visit, 'busy');
}

/**
 * For a vote that another request beat to the execution. n8n's copy is out of date and cannot be
 * resumed, so a vote that is still wanted is redirected to its own link once the execution has parked again.
 */
export async function answerAfterLostRace(
	context: IWebhookFunctions,
	claim: ParkClaim,
	visit: Visit,
): Promise<void> {
	const executionId = context.getExecutionId();
	const line = memo(lines, executionId, () => pLimit(1));
	await line(async () => {
		const outcome = await awaitTurn(context, claim, visit).catch(() => refusal(visit, 'busy'));
		if (outcome !== 'sendAgain') {
			send(context, outcome);
			return;
		}
		const { search } = new URL(context.getRequestObject().url, 'http://n8n');
		context.getResponseObject().location(search);
		send(context, { ...refusal(visit, 'busy'), status: 307 });
		await sleep(HEAD_START_MS);
	});
	if (line.activeCount + line.pendingCount === 0) lines.delete(executionId);
}
