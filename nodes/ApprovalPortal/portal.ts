import type { IWebhookFunctions } from 'n8n-workflow';
import type { Target } from '../../core/review/page/visit';
import { readTicket } from '../shared/review/links';

/** A link to this portal whose ticket is good. */
export interface Admission {
	executionId: string;
	target: Target;
}

/** The portal's production URL, as n8n knows it. */
export function ownUrl(context: IWebhookFunctions): URL {
	return new URL(context.getNodeWebhookUrl('default') ?? '');
}

export function hasSignIn(context: IWebhookFunctions): boolean {
	return context.getNodeParameter('signIn', false) === true;
}

export function hasSlackButtons(context: IWebhookFunctions): boolean {
	return context.getNodeParameter('slackButtons', false) === true;
}

/** Anything else in the query, such as a mail service's tracking parameters, is ignored. */
export function admissionOf(
	context: IWebhookFunctions,
	query: URLSearchParams,
): Admission | undefined {
	const executionId = query.get('execution') ?? '';
	// A service that appends "?utm_source=…" without looking puts it in the last value.
	const [ticket] = (query.get('ticket') ?? '').split('?');
	if (!/^[\w-]{1,40}$/.test(executionId)) return undefined;
	const target = readTicket(context, executionId, ownUrl(context).pathname, ticket);
	return target && { executionId, target };
}
