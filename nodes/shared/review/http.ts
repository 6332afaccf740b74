import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { toFault } from '../../../core/fault';
import { PAGE_HEADERS } from '../../../core/review/page/layout';
import type { Link, Reply, Visit } from '../../../core/review/page/visit';
import type { Phase } from '../../../core/waiting/standing';
import { approverLink } from './links';

/** Tells our replies from those that n8n gives for the same link. */
export const OWN_REPLY_HEADER = 'x-approval-reply';

export function wantsJson(context: IWebhookFunctions): boolean {
	const request = context.getRequestObject();
	return Boolean(request.is('json')) || request.accepts('html', 'json') === 'json';
}

export function readVisit(
	context: IWebhookFunctions,
	executionId: string,
	link: Link,
	phase: Phase,
): Visit {
	const request = context.getRequestObject();
	// n8n's own reading of a form stops at 1,000 fields, which a large round exceeds.
	const submission = {
		isJson: Boolean(request.is('json')),
		body: request.rawBody?.toString() ?? '',
	};
	return {
		link,
		submission: request.method === 'POST' ? submission : undefined,
		wantsJson: wantsJson(context),
		phase,
		now: Date.now(),
		timeZone: context.getTimezone(),
		nextLink: (requestId, votedOn) =>
			approverLink(context, executionId, votedOn, {
				target: { kind: 'next', requestId },
				approver: link.approver,
			}),
	};
}

export function setHeaders(context: IWebhookFunctions, body: Reply['body']): void {
	const response = context.getResponseObject();
	response
		.set({ ...PAGE_HEADERS, [OWN_REPLY_HEADER]: 'true' })
		.type(typeof body === 'string' ? 'html' : 'json');
}

/** Answers, and neither resumes nor starts an execution. */
export function send(context: IWebhookFunctions, { status, body }: Reply): IWebhookResponseData {
	setHeaders(context, body);
	context.getResponseObject().status(status).send(body);
	return { noWebhookResponse: true };
}

/** If `webhook()` threw, n8n would fail the parked execution, or start a failed one, over one bad request. */
export function sendFailure(context: IWebhookFunctions, error: unknown): IWebhookResponseData {
	context.logger.error(`A review link could not be answered: ${toFault(error).explanation}`);
	if (context.getResponseObject().headersSent) {
		context.getResponseObject().end();
		return { noWebhookResponse: true };
	}
	const reason = 'The request could not be answered, and nothing was decided. Try again.';
	return send(context, { status: 400, body: { decided: false, reason } });
}

/** Lets `webhook()` return at once, which frees what n8n holds for it, and answers when the work is done. */
export function answerLater(
	context: IWebhookFunctions,
	work: Promise<unknown>,
): IWebhookResponseData {
	work.catch((error: unknown) => sendFailure(context, error));
	return { noWebhookResponse: true };
}
