import type { IWebhookFunctions } from 'n8n-workflow';
import type { Target } from '../../core/review/page/visit';
import { portalLink, readTicket } from '../shared/review/links';

export const SIGN_IN_CREDENTIAL = 'mcpInsightOidcApi';

/** A link to this portal whose ticket is good. */
export interface Admission {
	executionId: string;
	target: Target;
}

/** The portal's production URL, as n8n knows it. */
export function ownUrl(context: IWebhookFunctions): URL {
	return new URL(context.getNodeWebhookUrl('default') ?? '');
}

export function isSignInSwitchedOn(context: IWebhookFunctions): boolean {
	return context.getNodeParameter('signIn', false) === true;
}

export function hasSignInCredential(context: IWebhookFunctions): boolean {
	return context.getNode().credentials?.[SIGN_IN_CREDENTIAL] !== undefined;
}

/** Either is enough, so that a portal that is half set up is closed rather than open. */
export function hasSignIn(context: IWebhookFunctions): boolean {
	return isSignInSwitchedOn(context) || hasSignInCredential(context);
}

export function hasSlackButtons(context: IWebhookFunctions): boolean {
	return context.getNodeParameter('slackButtons', false) === true;
}

/** Made anew from the ticket, so that nothing else in a request can choose where it leads. */
export function ownLink(context: IWebhookFunctions, { executionId, target }: Admission): string {
	const { href: url, pathname: path } = ownUrl(context);
	return portalLink(context, executionId, { url, path }, target);
}

/** Anything else in the query, such as a mail service's tracking parameters, is ignored. */
export function admissionOf(
	context: IWebhookFunctions,
	query: URLSearchParams,
): Admission | undefined {
	// Any draft can listen at the Test URL with a published portal's path, and without its sign-in.
	if (context.getMode() === 'manual') return undefined;
	const executionId = query.get('execution') ?? '';
	// A service that appends "?utm_source=…" without looking puts it in the last value.
	const [ticket] = (query.get('ticket') ?? '').split('?');
	if (!/^[\w-]{1,40}$/.test(executionId)) return undefined;
	const target = readTicket(context, executionId, ownUrl(context).pathname, ticket);
	return target && { executionId, target };
}
