import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	INodeCredentialTestResult,
} from 'n8n-workflow';
import { Fault, toFault } from '../../core/fault';
import { discoverProvider } from '../../core/signIn/provider';
import { providerFault } from '../../core/signIn/providerFault';
import { signInSettings } from '../../core/signIn/settings';
import { helperNetwork } from '../shared/credentialTest';

export async function testSignIn(
	context: ICredentialTestFunctions,
	{ data = {} }: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	try {
		const settings = signInSettings(data);
		const route = { network: helperNetwork(context), assertAllowed() {} };
		const provider = await discoverProvider(route, settings).catch((error: unknown) =>
			Promise.reject(providerFault(error, settings)),
		);
		const { issuer, authorization_endpoint, token_endpoint } = provider.serverMetadata();
		if (!authorization_endpoint || !token_endpoint)
			throw new Fault('setup', `${issuer} offers no sign-in for people`, 'Check the Issuer URL.');
		const message = `Found the provider ${issuer}. The Client ID and Client Secret are checked at the first sign-in.`;
		return { status: 'OK', message };
	} catch (error) {
		return { status: 'Error', message: toFault(error).explanation };
	}
}
