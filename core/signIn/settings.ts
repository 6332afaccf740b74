import { Fault } from '../fault';
import { withoutMask } from '../mcp/config/maskedText';
import { asText } from '../text';

export interface SignInSettings {
	issuer: URL;
	clientId: string;
	clientSecret: string;
	/** An address counts even if the provider does not say whether it is verified. */
	trustsUnmarked: boolean;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function required(text: string, label: string): string {
	if (text.trim()) return text.trim();
	const remedy = 'Copy it from the application that is registered at the provider.';
	throw new Fault('setup', `The credential has no ${label}`, remedy);
}

/** Only TLS shows that a token comes from the provider, so plain HTTP may not leave the machine. */
function readIssuer(typed: string): URL {
	const url = URL.parse(typed);
	if (url?.protocol === 'https:') return url;
	if (url?.protocol === 'http:' && LOOPBACK.test(url.hostname)) return url;
	throw new Fault(
		'setup',
		"The credential's Issuer URL is not an https:// address",
		"Copy the issuer from the provider's settings. Only localhost may use http://.",
	);
}

export function signInSettings(credential: Record<string, unknown>): SignInSettings {
	const secret = withoutMask(asText(credential.clientSecret), 'Client Secret');
	return {
		issuer: readIssuer(required(asText(credential.issuerUrl), 'Issuer URL')),
		clientId: required(asText(credential.clientId), 'Client ID'),
		clientSecret: required(secret, 'Client Secret'),
		trustsUnmarked: credential.trustUnmarked === true,
	};
}
