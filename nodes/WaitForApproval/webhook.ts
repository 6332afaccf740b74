import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { toFault } from '../../core/fault';
import { answerVisit, type Reply, type Visit } from '../../core/review/page/answerVisit';
import { PAGE_HEADERS } from '../../core/review/page/layout';
import type { Board } from '../../core/waiting/board';
import { nextDueAt, stopClocks } from '../../core/waiting/clocks';
import { castBallot } from '../../core/waiting/requests';
import { openBoard } from '../shared/board';
import { parkedInput } from '../shared/internals/nodeContext';
import { runParkedNodeAgain } from '../shared/internals/storedExecution';
import { setAlarm } from './alarm';
import { visitedReviewLink, visitedWakeLink, wakeLink } from './links';
import { answerAfterLostRace } from './lostRace';
import { ParkClaim } from './parkClaim';

function readVisit(context: IWebhookFunctions): Visit {
	const request = context.getRequestObject();
	const isJson = Boolean(request.is('json'));
	return {
		link: visitedReviewLink(context),
		// n8n's own reading of a form stops at 1,000 fields, which a large round exceeds.
		submission:
			request.method === 'POST' ? { isJson, body: request.rawBody?.toString() ?? '' } : undefined,
		wantsJson: isJson || request.accepts('html', 'json') === 'json',
		now: Date.now(),
		timeZone: context.getTimezone(),
	};
}

function setHeaders(context: IWebhookFunctions, body: Reply['body']): void {
	context
		.getResponseObject()
		.set(PAGE_HEADERS)
		.type(typeof body === 'string' ? 'html' : 'json');
}

/** Answers, and leaves the execution parked. */
function send(context: IWebhookFunctions, { status, body }: Reply): IWebhookResponseData {
	setHeaders(context, body);
	context.getResponseObject().status(status).send(body);
	return { noWebhookResponse: true };
}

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
	const isClaimed = await new ParkClaim(context, parkId).take();
	return isClaimed
		? resume(context, board, now, { woken: true })
		: send(context, { status: 409, body: { woken: false } });
}

async function answerApprover(
	context: IWebhookFunctions,
	board: Board,
): Promise<IWebhookResponseData> {
	const visit = readVisit(context);
	const claim = new ParkClaim(context, board.parkId);
	claim.stopClocksIfHeld(board);
	const reply = await answerVisit(visit, board);
	if (!reply.ballot) {
		// After a restart no process has an alarm for the execution, until somebody opens a link.
		if (visit.link) setAlarm(board.executionId, nextDueAt(board), wakeLink(context, board.parkId));
		return send(context, reply);
	}
	if (!(await claim.take())) {
		void answerAfterLostRace(context, claim, visit, (later) => send(context, later));
		return { noWebhookResponse: true };
	}
	castBallot(board, reply.ballot);
	return resume(context, board, visit.now, reply.body);
}

export async function webhook(context: IWebhookFunctions): Promise<IWebhookResponseData> {
	try {
		const board = await openBoard(context);
		const parkId = visitedWakeLink(context);
		return await (parkId === undefined
			? answerApprover(context, board)
			: answerAlarm(context, board, parkId));
	} catch (error) {
		// If this threw, n8n would fail the parked execution over one bad request.
		context.logger.error(`A review link could not be answered: ${toFault(error).explanation}`);
		const body = {
			decided: false,
			reason: 'The request could not be answered, and nothing was decided. Try again.',
		};
		return send(context, { status: 400, body });
	}
}
