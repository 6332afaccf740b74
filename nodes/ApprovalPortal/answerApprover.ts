import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { answerVisit, requestAt } from '../../core/review/page/answerVisit';
import { refusal } from '../../core/review/page/refusals';
import type { Reply } from '../../core/review/page/visit';
import { isOver } from '../../core/waiting/standing';
import { answerLater, readVisit, send, wantsJson } from '../shared/review/http';
import { snapshotReader } from '../shared/review/snapshot';
import { isWatch, watch } from '../shared/review/watch';
import { forwardVote } from './forwardVote';
import type { Admission } from './portal';

/** Under the 30 s after which many proxies give up on a reply. The page then sends the vote again. */
const PATIENCE_MS = 20_000;

/** A refusal, unless the visitor is known to be this approver. */
type IdentityCheck = (approver: string) => Reply | undefined;

export async function answerApprover(
	context: IWebhookFunctions,
	{ executionId, target }: Admission,
	checkIdentity?: IdentityCheck,
): Promise<IWebhookResponseData> {
	const { phase, board } = await snapshotReader(context, executionId)();
	const request = board && requestAt(board, target)?.request;
	// A message may be opened before its execution has parked, and so before its request is stored.
	if (!request)
		return send(
			context,
			refusal({ wantsJson: wantsJson(context) }, isOver(phase) ? 'gone' : 'early'),
		);
	const approver = request.approver.name;
	const refused = checkIdentity?.(approver);
	if (refused) return send(context, refused);
	if (isWatch(context))
		return answerLater(context, watch(context, executionId, target, board, phase === 'parked'));
	const link = { target, approver, isVerified: checkIdentity !== undefined };
	const visit = readVisit(context, executionId, link, phase);
	if (!visit.submission) return send(context, await answerVisit(visit, board));
	return answerLater(
		context,
		forwardVote(context, executionId, visit, PATIENCE_MS).then((reply) => send(context, reply)),
	);
}
