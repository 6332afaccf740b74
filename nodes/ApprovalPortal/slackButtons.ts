import { setTimeout as sleep } from 'node:timers/promises';
import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { messageOf, toFault } from '../../core/fault';
import { isObject } from '../../core/json';
import { tellMember } from '../../core/review/messages/slackApi';
import { type Click, readClick } from '../../core/review/messages/slackClick';
import { checkSlackSignature } from '../../core/review/messages/slackSignature';
import { requestAt } from '../../core/review/page/answerVisit';
import { refusal } from '../../core/review/page/refusals';
import type { Reply } from '../../core/review/page/visit';
import { isOver } from '../../core/waiting/standing';
import { readText } from '../shared/parameters';
import { readVisit, send } from '../shared/review/http';
import { snapshotReader } from '../shared/review/snapshot';
import { routeWithoutDomainList } from '../shared/route';
import { forwardVote } from './forwardVote';
import { admissionOf, hasSlackButtons } from './portal';

/** Well within the 30 minutes for which Slack takes a reply to a click. */
const PATIENCE_MS = 10 * 60_000;
const PAUSE_MS = 500;
const AS_JSON = { wantsJson: true };

const BAD_SIGNATURES = {
	noSecret:
		"The portal's Slack credential has no Signature Secret. Copy the Signing Secret of the Slack app into it.",
	wrong:
		"The signature is wrong. Check that the Signature Secret of the portal's Slack credential is the Signing Secret of the Slack app.",
	old: "The request is more than 5 minutes old. Check the clock of n8n's machine.",
};

async function signatureSecret(context: IWebhookFunctions): Promise<string> {
	return readText((await context.getCredentials('slackApi')).signatureSecret);
}

export async function lacksSlackSecret(context: IWebhookFunctions): Promise<boolean> {
	// A credential that is missing or cannot be read has no secret either.
	return hasSlackButtons(context) && !(await signatureSecret(context).catch(() => ''));
}

export function isForSlackButtons(context: IWebhookFunctions): boolean {
	const { method, headers } = context.getRequestObject();
	return method === 'POST' && 'x-slack-signature' in headers && hasSlackButtons(context);
}

async function vote(context: IWebhookFunctions, click: Click): Promise<Reply> {
	const admission = admissionOf(context, click.query);
	if (!admission) return refusal(AS_JSON, 'invalid');
	const { executionId, target } = admission;
	const read = snapshotReader(context, executionId);
	const until = Date.now() + PATIENCE_MS;
	// A button may be pressed before its execution has parked, and so before its request is stored.
	while (Date.now() < until) {
		const { phase, board } = await read();
		const request = board && requestAt(board, target)?.request;
		if (request) {
			const link = {
				target,
				approver: request.approver.name,
				member: click.member,
				isVerified: true,
			};
			const submission = { isJson: false, body: `submit=${click.decision}` };
			const visit = { ...readVisit(context, executionId, link, phase), ...AS_JSON, submission };
			return forwardVote(context, executionId, visit, PATIENCE_MS);
		}
		if (isOver(phase)) return refusal(AS_JSON, 'gone');
		await sleep(PAUSE_MS);
	}
	return refusal(AS_JSON, 'busy');
}

/** Nothing, if it counted: the message's update then says so. */
async function whyNotCounted(
	context: IWebhookFunctions,
	click: Click,
): Promise<string | undefined> {
	try {
		const { status, body } = await vote(context, click);
		if (status === 200) return undefined;
		return readText(isObject(body) ? (body.message ?? body.reason) : '');
	} catch (error) {
		context.logger.error(`A click in Slack could not be passed on: ${toFault(error).explanation}`);
		return 'n8n could not pass it on. Try again, or open the review page.';
	}
}

async function followUp(context: IWebhookFunctions, click: Click): Promise<void> {
	const route = routeWithoutDomainList(context);
	const why = await whyNotCounted(context, click);
	if (why !== undefined && click.replyUrl)
		await tellMember(route, click.replyUrl, `That click did not count. ${why}`);
}

/** Slack waits only 3 s for its answer, so the vote is passed on afterwards. */
export async function answerSlack(context: IWebhookFunctions): Promise<IWebhookResponseData> {
	const request = context.getRequestObject();
	const signed = {
		timestamp: request.get('x-slack-request-timestamp') ?? '',
		signature: request.get('x-slack-signature') ?? '',
		body: request.rawBody ?? Buffer.alloc(0),
	};
	const check = checkSlackSignature(await signatureSecret(context), signed, Date.now());
	if (check !== 'good') {
		const reason = BAD_SIGNATURES[check];
		context.logger.warn(`The Approval Portal refused a request for Slack's buttons. ${reason}`);
		return send(context, { status: 401, body: { decided: false, reason } });
	}
	const click = readClick(signed.body.toString());
	if (click)
		followUp(context, click).catch((error: unknown) =>
			context.logger.warn(`A click in Slack could not be answered: ${messageOf(error)}`),
		);
	return send(context, { status: 200, body: '' });
}
