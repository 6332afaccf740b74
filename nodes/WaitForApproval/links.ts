import { timingSafeEqual } from 'node:crypto';
import type { IExecuteFunctions, IWebhookFunctions } from 'n8n-workflow';
import type { Link } from '../../core/review/page/answerVisit';

type Query = Record<string, string>;

function signed(context: IExecuteFunctions | IWebhookFunctions, query: Query): string {
	return (context as IExecuteFunctions).getSignedResumeUrl(query);
}

const queryOf = ({ round, approver, decision }: Link): Query => ({
	round,
	approver,
	...(decision && { decision }),
});

export function reviewLink(context: IExecuteFunctions, link: Link): string {
	return signed(context, queryOf(link));
}

/** It decides nothing: it only has the node look at its clocks. */
export function wakeLink(context: IExecuteFunctions | IWebhookFunctions, parkId: string): string {
	return signed(context, { wake: parkId });
}

/**
 * n8n also lets a request through on the execution's resume token, which the chat's client and
 * `$execution.resumeUrl` have, and then checks nothing of the query. So the signature is checked here too.
 */
function isSigned(context: IWebhookFunctions, query: Query): boolean {
	const expected = Buffer.from(new URL(signed(context, query)).searchParams.get('signature') ?? '');
	const given = Buffer.from(String(visitedQuery(context).signature));
	return given.length === expected.length && timingSafeEqual(given, expected);
}

function visitedQuery(context: IWebhookFunctions): Record<string, unknown> {
	return { ...context.getQueryData() };
}

export function visitedReviewLink(context: IWebhookFunctions): Link | undefined {
	const { round, approver, decision } = visitedQuery(context);
	const link = {
		round: String(round),
		approver: String(approver),
		decision: decision === undefined ? undefined : String(decision),
	};
	return isSigned(context, queryOf(link)) ? link : undefined;
}

/** The park that a wake link is for. */
export function visitedWakeLink(context: IWebhookFunctions): string | undefined {
	const { wake } = visitedQuery(context);
	return typeof wake === 'string' && isSigned(context, { wake }) ? wake : undefined;
}
