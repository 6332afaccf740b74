import type { IWebhookFunctions } from 'n8n-workflow';
import type { Link, Target } from '../../../core/review/page/visit';
import type { Portal, Request } from '../../../core/waiting/board';
import type { AnyContext } from '../internals/nodeContext';
import { hasSignature, type Query, type SignedLink, signLink } from '../internals/signedLinks';

/** Text that a mail service appends to a link lands in its fragment, and leaves the signature good. */
const FRAGMENT = '#review';

const TICKET = /^(request|next)-([0-9a-f]{24})-([0-9a-f]{64})$/;

/** The first two names are those of state version 1, whose links are signed in this order. */
function queryOf({ target, approver, decision, isVerified, member }: Link): Query {
	return {
		[target.kind === 'request' ? 'round' : 'after']: target.requestId,
		approver,
		...(decision && { decision }),
		...(isVerified && { verified: 'true' }),
		...(member && { member }),
	};
}

export function waitNodeLink(
	context: AnyContext,
	executionId: string,
	nodeId: string,
	link: Link,
): SignedLink {
	return signLink(context, executionId, nodeId, queryOf(link));
}

/** It decides nothing: it only has the node look at its clocks. */
export function wakeLink(context: AnyContext, parkId: string): SignedLink {
	return signLink(context, context.getExecutionId(), context.getNode().id, { wake: parkId });
}

/** Signed for a node that no workflow has, so that a ticket resumes nothing by itself. */
function signTicket(
	context: AnyContext,
	executionId: string,
	portalPath: string,
	{ kind, requestId }: Target,
): SignedLink {
	return signLink(context, executionId, 'approval portal', { portalPath, kind, requestId });
}

export function portalLink(
	context: AnyContext,
	executionId: string,
	portal: Pick<Portal, 'url' | 'path'>,
	target: Target,
): string {
	const { signature } = signTicket(context, executionId, portal.path, target);
	const url = new URL(portal.url);
	url.searchParams.set('execution', executionId);
	url.searchParams.set('ticket', `${target.kind}-${target.requestId}-${signature}`);
	return url.href;
}

/** What a ticket is for, if it was issued for this portal and this execution. */
export function readTicket(
	context: AnyContext,
	executionId: string,
	portalPath: string,
	ticket: string,
): Target | undefined {
	const [, kind, requestId, signature] = TICKET.exec(ticket) ?? [];
	if (kind !== 'request' && kind !== 'next') return undefined;
	const target = { kind, requestId } as const;
	return hasSignature(signTicket(context, executionId, portalPath, target), signature)
		? target
		: undefined;
}

/** The link that an approver is given: to the portal, if the request has one. */
export function approverLink(
	context: AnyContext,
	executionId: string,
	{ nodeId, portal }: Pick<Request, 'nodeId' | 'portal'>,
	link: Link,
): string {
	if (portal && !link.decision) return portalLink(context, executionId, portal, link.target);
	return waitNodeLink(context, executionId, nodeId, link).url + FRAGMENT;
}

/**
 * n8n also lets a request through on the execution's resume token, which the chat's client and
 * `$execution.resumeUrl` have, and then checks nothing of the query. So the signature is checked here too.
 */
export function visitedLink(context: IWebhookFunctions): Link | undefined {
	const { round, after, approver, decision, verified, member, signature }: Record<string, unknown> =
		{ ...context.getQueryData() };
	const link: Link = {
		target: { kind: after === undefined ? 'request' : 'next', requestId: String(after ?? round) },
		approver: String(approver),
		decision: decision === undefined ? undefined : String(decision),
		isVerified: verified === 'true',
		member: member === undefined ? undefined : String(member),
	};
	return hasSignature(
		waitNodeLink(context, context.getExecutionId(), context.getNode().id, link),
		signature,
	)
		? link
		: undefined;
}

/** The park that a wake link is for. */
export function visitedWakeLink(context: IWebhookFunctions): string | undefined {
	const { wake, signature }: Record<string, unknown> = { ...context.getQueryData() };
	return typeof wake === 'string' && hasSignature(wakeLink(context, wake), signature)
		? wake
		: undefined;
}
