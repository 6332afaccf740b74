import {
	AuthorizationResponseError,
	ClientError,
	ResponseBodyError,
	WWWAuthenticateChallengeError,
} from 'openid-client';
import { Fault, findFault, messageOf } from '../fault';
import { excerpt } from '../text';
import type { SignInSettings } from './settings';

const CHECK_CLIENT = 'Check the Client ID and Client Secret in the credential.';
const CHECK_ISSUER = 'Check the Issuer URL in the credential.';
const CHECK_APPLICATION = "Check the application's settings at the provider.";
const TRY_LATER = 'Try again in a moment.';

const REMEDIES = new Map([
	['access_denied', 'Try again and allow the sign-in, or ask for access to the application.'],
	['invalid_client', CHECK_CLIENT],
	['unauthorized_client', 'Allow the application the authorization code flow at the provider.'],
	['invalid_scope', 'Allow the application the scopes "openid" and "email" at the provider.'],
	['invalid_grant', 'The sign-in took too long or was used already. Try again.'],
	['server_error', TRY_LATER],
	['temporarily_unavailable', TRY_LATER],
]);

function refusedFault(host: string, code: string, description?: string): Fault {
	const cause = excerpt(description ? `${code}: ${description}` : code);
	const remedy = REMEDIES.get(code) ?? CHECK_APPLICATION;
	return new Fault('rejected', `${host} refused the sign-in (${cause})`, remedy);
}

function clientFault(host: string, { code, cause, message }: ClientError): Fault {
	if (code === 'OAUTH_TIMEOUT')
		return new Fault('timeout', `${host} did not answer in time`, TRY_LATER);
	if (cause instanceof Response && cause.status >= 500)
		return new Fault('unavailable', `${host} is unavailable (HTTP ${cause.status})`, TRY_LATER);
	if (cause instanceof Response) {
		const what = `${host} did not answer as an OpenID Connect provider (HTTP ${cause.status})`;
		return new Fault('protocol', what, CHECK_ISSUER);
	}
	const detail = excerpt(cause instanceof Error ? cause.message : message);
	const remedy = `${CHECK_ISSUER} It must be exactly the provider's issuer, and n8n's clock must be right.`;
	return new Fault('protocol', `The answer of ${host} is not valid (${detail})`, remedy);
}

function describe(error: unknown, host: string): Fault {
	if (error instanceof AuthorizationResponseError || error instanceof ResponseBodyError)
		return refusedFault(host, error.error, error.error_description);
	if (error instanceof WWWAuthenticateChallengeError) {
		const { error: code = 'invalid_client', error_description } = error.cause[0].parameters;
		return refusedFault(host, code, error_description);
	}
	if (error instanceof ClientError) return clientFault(host, error);
	const what = `The sign-in at ${host} failed (${excerpt(messageOf(error))})`;
	return new Fault('unexpected', what, CHECK_APPLICATION);
}

/** Approvers read these words, and a provider may repeat what it was sent, so the secret is taken out. */
export function providerFault(error: unknown, { issuer, clientSecret }: SignInSettings): Fault {
	const fault = findFault(error) ?? describe(error, issuer.host);
	return fault.reworded((text) => text.replaceAll(clientSecret, '[secret]'));
}
