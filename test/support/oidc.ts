import { generateKeyPairSync } from 'node:crypto';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { httpServer } from './servers';

export const CLIENT = { clientId: 'portal', clientSecret: 'secret-of-the-portal' };

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const LOGIN_PAGE =
	'<form method="post"><label>Account <input name="account"></label><button>Sign in</button></form>';

/** An account is an address, which is verified unless " unverified" or " unmarked" follows it. */
function findAccount(_context, accountId) {
	const [email, mark] = accountId.split(' ');
	const verified = mark === 'unmarked' ? {} : { email_verified: mark !== 'unverified' };
	return { accountId, claims: () => ({ sub: accountId, email, ...verified }) };
}

async function interact(provider, request, response) {
	const { prompt, session } = await provider.interactionDetails(request, response);
	const finish = (result) => provider.interactionFinished(request, response, result);
	if (prompt.name === 'consent') {
		const grant = new provider.Grant({ accountId: session.accountId, clientId: CLIENT.clientId });
		grant.addOIDCScope('openid email');
		return finish({ consent: { grantId: await grant.save() } });
	}
	if (request.method === 'GET')
		return response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
	const accountId = new URLSearchParams(await text(request)).get('account');
	return finish(accountId ? { login: { accountId } } : { error: 'access_denied' });
}

/** A real provider, whose one client is registered once the portal's URL is known. */
export async function startProvider(configuration = {}) {
	let provider;
	const server = await httpServer((request, response) =>
		request.url.startsWith('/interaction/')
			? interact(provider, request, response)
			: provider.callback()(request, response),
	);
	function register(redirectUrl) {
		const { clientId: client_id, clientSecret: client_secret } = CLIENT;
		// It warns at each start that it keeps its data in memory.
		const warning = jest.spyOn(console, 'warn').mockImplementation(() => {});
		provider = new Provider(server.url, {
			clients: [{ client_id, client_secret, redirect_uris: [redirectUrl] }],
			claims: { email: ['email', 'email_verified'] },
			features: { devInteractions: { enabled: false } },
			jwks: { keys: [privateKey.export({ format: 'jwk' })] },
			cookies: { keys: ['cookie-key'] },
			pkce: { required: () => true },
			ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
			findAccount,
			...configuration,
		});
		warning.mockRestore();
	}
	return { ...server, register };
}

/** Somebody with fetch and a cookie jar. */
export class Visitor {
	cookies = new Map();

	async fetch(url, { headers, ...init } = {}) {
		const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
		const response = await fetch(url, {
			...init,
			headers: { cookie, ...headers },
			redirect: 'manual',
		});
		for (const header of response.headers.getSetCookie()) {
			const [, name, value] = /^([^=]+)=([^;]*)/.exec(header);
			if (value) this.cookies.set(name, value);
			else this.cookies.delete(name);
		}
		return response;
	}

	/** Goes through the provider's pages, and returns the URL that it sends the visitor back to. */
	async callbackUrl(link, account) {
		let url = (await this.fetch(link)).headers.get('location');
		while (!url.startsWith(link.split('?')[0])) {
			let response = await this.fetch(url);
			if (response.ok)
				response = await this.fetch(url, {
					method: 'POST',
					body: new URLSearchParams({ account }),
				});
			if (!response.headers.has('location')) throw new Error(await response.text());
			url = new URL(response.headers.get('location'), url).href;
		}
		return url;
	}

	/** Returns the portal's reply to the provider's answer. */
	async signIn(link, account) {
		return this.fetch(await this.callbackUrl(link, account));
	}
}
