import * as oidc from 'openid-client';
import { guardedFetch } from '../net/guardedFetch';
import type { Route } from '../net/network';
import { type Claims, hasMarkedAddress, verifiedAddress } from './address';
import type { SignInSettings } from './settings';

/** What ties the provider's answer to the browser that asked for it. */
export interface Challenge {
	state: string;
	nonce: string;
	verifier: string;
}

const TIMEOUT_SECONDS = 10;

function fetchThrough(route: Route): oidc.CustomFetch {
	return (url, { method, headers, body, signal }) =>
		guardedFetch(route, new URL(url), {
			method,
			headers,
			body: body ? String(body) : undefined,
			signal,
			carriesSecrets: true,
		});
}

/** The form comes first, since providers disagree on how Basic authentication is encoded. */
function clientAuthentication(secret: string): oidc.ClientAuth {
	return (server, ...request) => {
		const takesForm = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
		const method = takesForm ? oidc.ClientSecretPost : oidc.ClientSecretBasic;
		return method(secret)(server, ...request);
	};
}

export function discoverProvider(
	route: Route,
	{ issuer, clientId, clientSecret }: SignInSettings,
): Promise<oidc.Configuration> {
	return oidc.discovery(issuer, clientId, undefined, clientAuthentication(clientSecret), {
		[oidc.customFetch]: fetchThrough(route),
		timeout: TIMEOUT_SECONDS,
		execute: issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
	});
}

export function newChallenge(): Challenge {
	return {
		state: oidc.randomState(),
		nonce: oidc.randomNonce(),
		verifier: oidc.randomPKCECodeVerifier(),
	};
}

/** Every provider must take "login", but Google documents only "select_account". */
function switchPrompt(provider: oidc.Configuration): string {
	const isGoogle = provider.serverMetadata().issuer === 'https://accounts.google.com';
	return isGoogle ? 'select_account' : 'login';
}

export async function authorizationUrl(
	provider: oidc.Configuration,
	portalUrl: URL,
	{ state, nonce, verifier }: Challenge,
	switchesAccount: boolean,
): Promise<URL> {
	return oidc.buildAuthorizationUrl(provider, {
		redirect_uri: portalUrl.href,
		scope: 'openid email',
		state,
		nonce,
		code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
		code_challenge_method: 'S256',
		...(switchesAccount && { prompt: switchPrompt(provider) }),
	});
}

async function redeemCode(
	provider: oidc.Configuration,
	callbackUrl: URL,
	{ state, nonce, verifier }: Challenge,
): Promise<Claims> {
	const tokens = await oidc.authorizationCodeGrant(provider, callbackUrl, {
		expectedState: state,
		expectedNonce: nonce,
		pkceCodeVerifier: verifier,
	});
	const claims: Claims = tokens.claims() ?? {};
	if (hasMarkedAddress(claims) || !provider.serverMetadata().userinfo_endpoint) return claims;
	// The two sources are never merged, so that a mark is always for the address beside it.
	const userInfo = await oidc.fetchUserInfo(provider, tokens.access_token, String(claims.sub));
	return hasMarkedAddress(userInfo) || !claims.email ? userInfo : claims;
}

/** The verified address of whoever the provider has sent back. */
export async function signedInAddress(
	provider: oidc.Configuration,
	callbackUrl: URL,
	challenge: Challenge,
	{ trustsUnmarked }: SignInSettings,
): Promise<string> {
	// At Entra's shared endpoints anybody can make a tenant, and give its users any address.
	const isAnyTenant = provider.serverMetadata().issuer.includes('{tenantid}');
	const claims = await redeemCode(provider, callbackUrl, challenge);
	return verifiedAddress(claims, trustsUnmarked && !isAnyTenant);
}
