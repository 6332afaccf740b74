import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { answerVisit } from '../../core/review/page/answerVisit';
import { refusal } from '../../core/review/page/refusals';
import type { Link, Reply } from '../../core/review/page/visit';
import type { Board } from '../../core/waiting/board';
import { stopClocks } from '../../core/waiting/clocks';
import { openBoard } from '../shared/board';
import { parkedInput } from '../shared/internals/nodeContext';
import { runParkedNodeAgain } from '../shared/internals/storedExecution';
import {
	answerLater,
	readVisit,
	send,
	sendFailure,
	setHeaders,
	wantsJson,
} from '../shared/review/http';
import { visitedLink, visitedWakeLink } from '../shared/review/links';
import { isWatch, watch } from '../shared/review/watch';
import { setAlarm } from './alarm';
import { answerAfterLostRace } from './lostRace';
import { ParkClaim } from './parkClaim';

/** n8n sends the body once it has stored the execution as running, and an error if it could not. */
function resume(
	context: IWebhookFunctions,
	board: Board,
	now: number,
	body: Reply['body'],
): IWebhookResponseData {
	stopClocks(board, now);
	runParkedNodeAgain(context);
	setHeaders(context, body);
	return { webhookResponse: body, workflowData: [parkedInput(context)] };
}

async function answerAlarm(
	context: IWebhookFunctions,
	board: Board,
	parkId: string,
): Promise<IWebhookResponseData> {
	const now = Date.now();
	if (parkId !== board.parkId) return send(context, { status: 410, body: { woken: false } });
	if (await new ParkClaim(context, parkId).take())
		return resume(context, board, now, { woken: true });
	return send(context, { status: 409, body: { woken: false } });
}

async function answerApprover(
	context: IWebhookFunctions,
	board: Board,
	link: Link,
): Promise<IWebhookResponseData> {
	const { executionId } = board;
	if (isWatch(context))
		return answerLater(context, watch(context, executionId, link.target, board, true));
	const visit = readVisit(context, executionId, link, 'parked');
	const claim = new ParkClaim(context, board.parkId);
	claim.stopClocksIfHeld(board);
	const reply = await answerVisit(visit, board);
	if (!reply.isVote) {
		// After a restart no process has an alarm for the execution, until somebody opens a link.
		setAlarm(context, board);
		return send(context, reply);
	}
	if (await claim.take()) return resume(context, board, visit.now, reply.body);
	return answerLater(context, answerAfterLostRace(context, claim, visit));
}

export async function webhook(context: IWebhookFunctions): Promise<IWebhookResponseData> {
	try {
		const [parkId, link] = [visitedWakeLink(context), visitedLink(context)];
		if (parkId !== undefined) return await answerAlarm(context, await openBoard(context), parkId);
		if (link) return await answerApprover(context, await openBoard(context), link);
		return send(context, refusal({ wantsJson: wantsJson(context) }, 'invalid'));
	} catch (error) {
		return sendFailure(context, error);
	}
}
