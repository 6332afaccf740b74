import type { Fault } from '../fault';
import { markedText, markup } from '../review/html';
import { page } from '../review/page/layout';
import type { Reply } from '../review/page/visit';

export interface SignInReply extends Reply {
	location?: string;
	/** Set-Cookie headers. */
	cookies?: string[];
}

/** Why somebody is not let in. It shows nothing of any run. */
export interface Notice {
	status: number;
	reason: string;
	title: string;
	message: string;
	action?: { label: string; url: string };
}

/** In a link's query, it asks the provider to sign in anew. */
export const SWITCH_PARAMETER = 'switchAccount';

function switchAccount(link: string): Notice['action'] {
	const url = new URL(link);
	url.searchParams.set(SWITCH_PARAMETER, 'true');
	return { label: 'Sign in with another account', url: url.href };
}

export function notSignedIn(link: string, isVote: boolean): Notice {
	return {
		status: 401,
		reason: 'needsSignIn',
		title: 'Sign-in needed',
		message: isVote
			? 'Nothing was decided, because you are not signed in or your sign-in has ended. Open the link again to sign in, and then decide.'
			: 'You are not signed in, or your sign-in has ended. Open the link in a browser to sign in.',
		action: { label: 'Sign in', url: link },
	};
}

export function somebodyElse(link: string, address: string): Notice {
	return {
		status: 403,
		reason: 'notYours',
		title: 'Not your request',
		message: `You are signed in as ${address}. This request was sent to somebody else, and only they can see or decide it.`,
		action: switchAccount(link),
	};
}

export const NO_ADDRESS: Notice = {
	status: 403,
	reason: 'noAddress',
	title: 'Nobody can sign in for this request',
	message:
		"This request's approver has no e-mail address, so a sign-in cannot be matched to it. If its Slack message has buttons, use those. Otherwise ask the owner of the workflow to name approvers by address.",
};

export const UNKNOWN_ATTEMPT: Notice = {
	status: 400,
	reason: 'signInFailed',
	title: 'Sign-in not recognised',
	message:
		'This sign-in took too long, was finished already, or began in another browser or at another address. Allow cookies for this site, and open the link in your message again.',
};

export const OTHER_SITE: Notice = {
	status: 403,
	reason: 'otherSite',
	title: 'Nothing was decided',
	message: 'This decision was sent by another site. Open the link, and decide there.',
};

export function signInFailed({ code, explanation }: Fault, link?: string): Notice {
	const notice = { reason: 'signInFailed', title: 'Sign-in failed', message: explanation };
	// Proxies put a page of their own in place of a 502, which would hide the cause.
	if (!link) return { ...notice, status: 500 };
	if (code === 'forbidden') return { ...notice, status: 403, action: switchAccount(link) };
	return { ...notice, status: 500, action: { label: 'Try again', url: link } };
}

export function noticeReply(notice: Notice, wantsJson: boolean): Reply {
	const { status, reason, title, message, action } = notice;
	const link = action && markup`<p><a href="${action.url}">${action.label}</a></p>`;
	const section = markup`<section class="notice" role="status"><h1>${title}</h1><p>${markedText(message)}</p>${link}</section>`;
	const json = { decided: false, reason, title, message, html: section.markup };
	return { status, body: wantsJson ? json : page(title, section) };
}

export function redirect(location: string, cookies: string[]): SignInReply {
	return { status: 303, body: '', location, cookies };
}
