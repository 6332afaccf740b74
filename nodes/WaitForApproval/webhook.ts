import type {
	IDataObject,
	INodeExecutionData,
	IWebhookFunctions,
	IWebhookResponseData,
} from 'n8n-workflow';
import { isoTime } from '../../core/clock';
import { messageOf } from '../../core/fault';
import { omit } from '../../core/json';
import type { Approval, Decision } from '../../core/waiting/approval';
import { Claims } from '../../core/review/claims';
import { PAGE_HEADERS } from '../../core/review/page/layout';
import { answerVisit, type Link, type Visit } from '../../core/review/page/answerVisit';
import { parkedInput } from '../shared/internals/nodeContext';
import { CHANNELS } from './channels';
import { verifiedLink } from './links';

const claims = new Claims();

function readVisit(context: IWebhookFunctions, calls: Approval[]): Visit {
	const request = context.getRequestObject();
	const isJson = Boolean(request.is('json'));
	return {
		link: verifiedLink(context),
		// n8n's own reading of a form stops at 1,000 fields, which a large round exceeds.
		submission:
			request.method === 'POST' ? { isJson, body: request.rawBody?.toString() ?? '' } : undefined,
		wantsJson: isJson || request.accepts('html', 'json') === 'json',
		calls,
		now: Date.now(),
		timeZone: context.getTimezone(),
	};
}

/** n8n answers a deciding request only after it has tried to resume, with an error if it could not. */
function afterResume(
	context: IWebhookFunctions,
	link: Link,
	calls: Approval[],
	decisions: Decision[],
): void {
	const response = context.getResponseObject();
	const channel = CHANNELS[context.getNode().parameters.channel as string];
	response.once('close', () => {
		if (response.statusCode >= 400) return claims.release(link.round);
		channel
			.announce?.(context, {
				calls,
				decisions,
				approver: link.approver,
				receipts: calls[0].round?.receipts ?? [],
			})
			.catch((error: unknown) =>
				context.logger.warn(`The approval message could not be updated: ${messageOf(error)}`),
			);
	});
}

function answer(context: IWebhookFunctions): IWebhookResponseData {
	const items = parkedInput(context).map(({ json }) => json);
	const calls = items.filter(({ decision }) => !decision) as Approval[];
	const visit = readVisit(context, calls);
	const { status, body, decisions } = answerVisit(visit, claims);
	const response = context
		.getResponseObject()
		.set(PAGE_HEADERS)
		.type(typeof body === 'string' ? 'html' : 'json');
	if (!decisions || !visit.link) {
		response.status(status).send(body);
		return { noWebhookResponse: true };
	}
	afterResume(context, visit.link, calls, decisions);
	const made = { approver: visit.link.approver, decidedAt: isoTime(visit.now) };
	let next = 0;
	// A "reason" or "editedArgs" that a node on the branch added was never shown, and must not pass for the approver's.
	const decided = (json: IDataObject): IDataObject =>
		({ ...omit(json, ['reason', 'editedArgs']), ...decisions[next++], ...made }) as IDataObject;
	const output = items.map(
		(json, item): INodeExecutionData => ({
			json: json.decision ? json : decided(json),
			pairedItem: { item },
		}),
	);
	return { webhookResponse: body, workflowData: [output] };
}

export function webhook(context: IWebhookFunctions): IWebhookResponseData {
	try {
		return answer(context);
	} catch (error) {
		// If this threw, n8n would fail the parked execution over one bad request.
		context.logger.error(`A review link could not be answered: ${messageOf(error)}`);
		context
			.getResponseObject()
			.status(400)
			.json({ decided: false, reason: 'The request could not be read. Nothing was decided.' });
		return { noWebhookResponse: true };
	}
}
