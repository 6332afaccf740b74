import { hash, randomUUID } from 'node:crypto';
import { json, text } from 'node:stream/consumers';
import { sendJson } from '../../scripts/standIns/http';
import { httpServer, mcpServer } from './servers';

/** An authorization server with discovery, registration, PKCE and rotating refresh tokens, and an MCP server that trusts it. */
export async function startProtectedServer() {
	const state = { validToken: '', refreshToken: '', refreshes: 0, expiresIn: 3600, refusals: 0 };
	let challenge;
	const authority = await httpServer(async (request, response) => {
		const { pathname, searchParams } = new URL(request.url, authority.url);
		if (pathname === '/.well-known/oauth-authorization-server') {
			return sendJson(response, 200, {
				issuer: authority.url,
				authorization_endpoint: `${authority.url}/authorize`,
				token_endpoint: `${authority.url}/token`,
				registration_endpoint: `${authority.url}/register`,
				response_types_supported: ['code'],
				grant_types_supported: ['authorization_code', 'refresh_token'],
				code_challenge_methods_supported: ['S256'],
				token_endpoint_auth_methods_supported: ['none'],
			});
		}
		if (pathname === '/register')
			return sendJson(response, 201, { ...(await json(request)), client_id: 'registered-client' });
		if (pathname === '/authorize' && searchParams.get('client_id') === 'registered-client') {
			challenge = searchParams.get('code_challenge');
			const query = new URLSearchParams({ code: 'the-code', state: searchParams.get('state') });
			return response
				.writeHead(302, { location: `${searchParams.get('redirect_uri')}?${query}` })
				.end();
		}
		if (pathname !== '/token') return sendJson(response, 404, {});
		const form = new URLSearchParams(await text(request));
		const isRefresh = form.get('grant_type') === 'refresh_token';
		const isValid = isRefresh
			? form.get('refresh_token') === state.refreshToken
			: hash('sha256', form.get('code_verifier'), 'base64url') === challenge;
		if (!isValid) return sendJson(response, 400, { error: 'invalid_grant' });
		Object.assign(state, {
			validToken: randomUUID(),
			refreshToken: randomUUID(),
			refreshes: state.refreshes + Number(isRefresh),
		});
		sendJson(response, 200, {
			access_token: state.validToken,
			refresh_token: state.refreshToken,
			token_type: 'Bearer',
			expires_in: state.expiresIn,
		});
	});
	const server = await mcpServer({
		intercept({ headers }, response, request) {
			if (request.url.startsWith('/.well-known/oauth-protected-resource'))
				return (
					sendJson(response, 200, { resource: server.url, authorization_servers: [authority.url] }),
					true
				);
			if (headers.authorization === `Bearer ${state.validToken}`) return false;
			state.refusals++;
			const metadata = new URL('/.well-known/oauth-protected-resource', server.url);
			return (
				sendJson(
					response,
					401,
					{},
					{ 'www-authenticate': `Bearer resource_metadata="${metadata}"` },
				),
				true
			);
		},
	});
	return { server, state };
}
