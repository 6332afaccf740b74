import type { IWebhookFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { digest } from '../../core/json';
import type { SignIn } from '../../core/signIn/flow';
import { type SignInSettings, signInSettings } from '../../core/signIn/settings';
import { SignedCookies } from '../../core/signIn/signedCookies';
import { signLink } from '../shared/internals/signedLinks';
import { routeWithoutDomainList } from '../shared/route';
import { hasSignInCredential, isSignInSwitchedOn, ownUrl, SIGN_IN_CREDENTIAL } from './portal';

/**
 * Made from n8n's signing secret, which all of its processes share. It differs for each portal,
 * and a change to the credential ends every session.
 */
function cookieKey(context: IWebhookFunctions, settings: SignInSettings): Uint8Array {
	const { issuer, clientId, clientSecret, trustsUnmarked } = settings;
	const { signature } = signLink(context, 'cookies', 'approval portal', {
		portalPath: ownUrl(context).pathname,
		credential: digest([issuer.href, clientId, clientSecret, trustsUnmarked]),
	});
	return Buffer.from(signature, 'hex');
}

export async function readSignIn(context: IWebhookFunctions): Promise<SignIn> {
	// n8n does not hand out a credential that the node's panel hides.
	if (!isSignInSwitchedOn(context)) {
		throw new Fault(
			'setup',
			'The Approval Portal has a sign-in credential, but Require Sign-In is off',
			'Its owner must turn that on, or remove the credential.',
		);
	}
	if (!hasSignInCredential(context)) {
		const remedy = 'Its owner must open the node, and choose or create one.';
		throw new Fault('setup', 'The Approval Portal has no sign-in credential', remedy);
	}
	const settings = signInSettings(await context.getCredentials(SIGN_IN_CREDENTIAL));
	const portalUrl = ownUrl(context);
	const header = context.getRequestObject().headers.cookie ?? '';
	return {
		settings,
		portalUrl,
		route: routeWithoutDomainList(context),
		cookies: new SignedCookies(portalUrl, cookieKey(context, settings), header, Date.now()),
	};
}
