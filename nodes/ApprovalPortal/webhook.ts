import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { answerVisit, requestAt } from '../../core/review/page/answerVisit';
import { refusal } from '../../core/review/page/refusals';
import { isOver } from '../../core/waiting/standing';
import { answerLater, readVisit, send, sendFailure, wantsJson } from '../shared/review/http';
import { instanceMark, type ProbeReply } from '../shared/review/probe';
import { snapshotReader } from '../shared/review/snapshot';
import { isWatch, watch } from '../shared/review/watch';
import { forwardVote } from './forwardVote';
import { type Admission, admissionOf, hasSignIn, hasSlackButtons, ownUrl } from './portal';

/** Under the 30 s after which many proxies give up on a reply. The page then sends the vote again. */
const PATIENCE_MS = 20_000;

function describePortal(context: IWebhookFunctions): ProbeReply {
	return {
		instance: instanceMark(context),
		path: ownUrl(context).pathname,
		hasSignIn: hasSignIn(context),
		hasSlackButtons: hasSlackButtons(context),
	};
}

async function answerApprover(
	context: IWebhookFunctions,
	{ executionId, target }: Admission,
): Promise<IWebhookResponseData> {
	const { phase, board } = await snapshotReader(context, executionId)();
	const request = board && requestAt(board, target)?.request;
	// A message may be opened before its execution has parked, and so before its request is stored.
	if (!request)
		return send(
			context,
			refusal({ wantsJson: wantsJson(context) }, isOver(phase) ? 'gone' : 'early'),
		);
	if (isWatch(context))
		return answerLater(context, watch(context, executionId, target, board, phase === 'parked'));
	const visit = readVisit(context, executionId, { target, approver: request.approver.name }, phase);
	if (!visit.submission) return send(context, await answerVisit(visit, board));
	return answerLater(
		context,
		forwardVote(context, executionId, visit, PATIENCE_MS).then((reply) => send(context, reply)),
	);
}

export async function webhook(context: IWebhookFunctions): Promise<IWebhookResponseData> {
	try {
		const query = new URL(context.getRequestObject().url, 'http://n8n').searchParams;
		if (query.has('probe')) return send(context, { status: 200, body: describePortal(context) });
		const admission = admissionOf(context, query);
		if (admission) return await answerApprover(context, admission);
		return send(context, refusal({ wantsJson: wantsJson(context) }, 'invalid'));
	} catch (error) {
		return sendFailure(context, error);
	}
}
