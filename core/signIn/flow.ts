import { z } from 'zod';
import type { Route } from '../net/network';
import { authorizationUrl, discoverProvider, newChallenge, signedInAddress } from './provider';
import { providerFault } from './providerFault';
import { noticeReply, redirect, signInFailed, type SignInReply, UNKNOWN_ATTEMPT } from './replies';
import type { SignInSettings } from './settings';
import type { SignedCookies } from './signedCookies';

/** What one request to a portal needs in order to sign somebody in. */
export interface SignIn {
	settings: SignInSettings;
	route: Route;
	portalUrl: URL;
	cookies: SignedCookies;
}

const SESSION_COOKIE = 'approval-session';
const SESSION_SECONDS = 10 * 3600;

/** Each attempt has a cookie of its own, so that several links can be open at once. */
const ATTEMPT_PREFIX = 'approval-attempt-';
const ATTEMPT_COOKIE = new RegExp(`^${ATTEMPT_PREFIX}[\\w-]+$`);
const ATTEMPT_SECONDS = 30 * 60;

/** Many more would pass the 8 KB of headers that proxies commonly allow. */
const MOST_ATTEMPTS = 10;

const attemptShape = z.object({ nonce: z.string(), verifier: z.string(), link: z.string() });

export function sessionAddress({ cookies }: SignIn): Promise<string | undefined> {
	return cookies.read(SESSION_COOKIE, z.string());
}

function failure(error: unknown, { settings }: SignIn, link: string): SignInReply {
	return noticeReply(signInFailed(providerFault(error, settings), link), false);
}

/** Sends the browser to the provider. The link to come back to stays in a signed cookie. */
export async function startSignIn(
	signIn: SignIn,
	link: string,
	switchesAccount: boolean,
): Promise<SignInReply> {
	const { settings, route, portalUrl, cookies } = signIn;
	try {
		const provider = await discoverProvider(route, settings);
		const challenge = newChallenge();
		const url = await authorizationUrl(provider, portalUrl, challenge, switchesAccount);
		const { state, ...secrets } = challenge;
		const earlier = cookies.names().filter((name) => ATTEMPT_COOKIE.test(name));
		return redirect(url.href, [
			...earlier.slice(0, 1 - MOST_ATTEMPTS).map((name) => cookies.clear(name)),
			await cookies.set(ATTEMPT_PREFIX + state, { ...secrets, link }, ATTEMPT_SECONDS),
		]);
	} catch (error) {
		return failure(error, signIn, link);
	}
}

/** Takes the provider's answer, and sends the browser on to the link that it first opened. */
export async function finishSignIn(signIn: SignIn, query: URLSearchParams): Promise<SignInReply> {
	const { settings, route, portalUrl, cookies } = signIn;
	const state = query.get('state') ?? '';
	const attempt = await cookies.read(ATTEMPT_PREFIX + state, attemptShape);
	if (!attempt) return noticeReply(UNKNOWN_ATTEMPT, false);
	const cleared = cookies.clear(ATTEMPT_PREFIX + state);
	try {
		const provider = await discoverProvider(route, settings);
		const callbackUrl = new URL(`?${query}`, portalUrl);
		const address = await signedInAddress(provider, callbackUrl, { ...attempt, state }, settings);
		const session = await cookies.set(SESSION_COOKIE, address, SESSION_SECONDS);
		return redirect(attempt.link, [cleared, session]);
	} catch (error) {
		return { ...failure(error, signIn, attempt.link), cookies: [cleared] };
	}
}
