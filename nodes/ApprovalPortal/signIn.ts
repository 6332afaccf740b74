import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { toFault } from '../../core/fault';
import { approverAddress, isSameAddress } from '../../core/signIn/address';
import { finishSignIn, sessionAddress, type SignIn, startSignIn } from '../../core/signIn/flow';
import {
	NO_ADDRESS,
	type Notice,
	noticeReply,
	notSignedIn,
	OTHER_SITE,
	signInFailed,
	type SignInReply,
	somebodyElse,
	SWITCH_PARAMETER,
} from '../../core/signIn/replies';
import { send, wantsJson } from '../shared/review/http';
import { isWatch } from '../shared/review/watch';
import { answerApprover } from './answerApprover';
import { type Admission, ownLink } from './portal';
import { readSignIn } from './readSignIn';

type Answer = (signIn: SignIn) => Promise<IWebhookResponseData>;

function sendWithCookies(context: IWebhookFunctions, reply: SignInReply): IWebhookResponseData {
	const response = context.getResponseObject();
	if (reply.cookies) response.append('Set-Cookie', reply.cookies);
	if (reply.location) response.set('Location', reply.location);
	return send(context, reply);
}

function isForProgram(context: IWebhookFunctions): boolean {
	return wantsJson(context) || isWatch(context);
}

function sendNotice(context: IWebhookFunctions, notice: Notice): IWebhookResponseData {
	return send(context, noticeReply(notice, isForProgram(context)));
}

/** A portal whose sign-in is not set up says so, and lets nobody in. */
function withSignIn(context: IWebhookFunctions, answer: Answer): Promise<IWebhookResponseData> {
	return readSignIn(context).then(answer, (error: unknown) =>
		sendNotice(context, signInFailed(toFault(error))),
	);
}

function whyNotApprover(approver: string, address: string, link: string): Notice | undefined {
	const expected = approverAddress(approver);
	if (!expected) return NO_ADDRESS;
	return isSameAddress(expected, address) ? undefined : somebodyElse(link, address);
}

export function answerProvider(
	context: IWebhookFunctions,
	query: URLSearchParams,
): Promise<IWebhookResponseData> {
	return withSignIn(context, async (signIn) =>
		sendWithCookies(context, await finishSignIn(signIn, query)),
	);
}

/** The execution is not even read until somebody has signed in. */
export function answerAfterSignIn(
	context: IWebhookFunctions,
	admission: Admission,
	query: URLSearchParams,
): Promise<IWebhookResponseData> {
	return withSignIn(context, async (signIn) => {
		const { method, headers } = context.getRequestObject();
		const isVote = method === 'POST';
		// SameSite lets the cookie go with a form on a sibling host, which could hold a forwarded link.
		if (isVote && (headers['sec-fetch-site'] ?? 'same-origin') !== 'same-origin')
			return sendNotice(context, OTHER_SITE);

		const link = ownLink(context, admission);
		const address = await sessionAddress(signIn);
		const switchesAccount = query.has(SWITCH_PARAMETER);
		// A vote is never redirected, which would drop it without a word.
		if (!isVote && !isForProgram(context) && (!address || switchesAccount))
			return sendWithCookies(context, await startSignIn(signIn, link, switchesAccount));
		if (!address) return sendNotice(context, notSignedIn(link, isVote));

		return answerApprover(context, admission, (approver) => {
			const notice = whyNotApprover(approver, address, link);
			return notice && noticeReply(notice, isForProgram(context));
		});
	});
}
