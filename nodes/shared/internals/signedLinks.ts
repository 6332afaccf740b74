import type { IExecuteFunctions } from 'n8n-workflow';
import { type AnyContext, internals } from './nodeContext';
import { isSameSignature } from '../../../core/isSameSignature';

export type Query = Record<string, string>;

export interface SignedLink {
	/** Under n8n's public address. */
	url: string;
	/** As n8n itself receives it, with the query. */
	path: string;
	signature: string;
}

const ENDPOINT = `/${process.env.N8N_ENDPOINT_WEBHOOK_WAIT || 'webhook-waiting'}`;

/**
 * n8n's resume link for one of our nodes. Behind a proxy that strips a path prefix, n8n would sign
 * the link with the prefix and check it without, so it is signed without and the prefix put back.
 */
export function signLink(
	context: AnyContext,
	executionId: string,
	nodeId: string,
	query: Query,
): SignedLink {
	const base = new URL(internals(context).additionalData.webhookWaitingBaseUrl);
	const prefix = base.pathname.endsWith(ENDPOINT) ? base.pathname.slice(0, -ENDPOINT.length) : '';
	const webhookWaitingBaseUrl = base.origin + base.pathname.slice(prefix.length);
	const view: IExecuteFunctions = Object.assign(Object.create(context), {
		additionalData: { webhookWaitingBaseUrl, executionId },
		node: { id: nodeId },
	});
	const { pathname, search, searchParams } = new URL(view.getSignedResumeUrl(query));
	const path = pathname + search;
	return { url: base.origin + prefix + path, path, signature: searchParams.get('signature') ?? '' };
}

export function hasSignature(
	{ signature }: Pick<SignedLink, 'signature'>,
	given: unknown,
): boolean {
	return isSameSignature(signature, String(given));
}
