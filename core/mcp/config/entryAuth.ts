import { Fault } from '../../fault';
import { isObject } from '../../json';
import { EntryFields, plainKey } from './entryFields';
import { bearer, type ServerDraft } from './server';

export const DEFAULT_KEY_HEADER = 'X-API-Key';

type Auth = Pick<ServerDraft, 'headers' | 'basicAuth'>;

/** Reads the `auth` key of a pasted entry: a token, or an object that says how to send one. */
export function readEntryAuth(auth: unknown): Auth {
	if (!auth || auth === 'none') return { headers: {} };
	const isOAuth = /^oauth2?$/i.test(String(isObject(auth) ? auth.type : auth));
	const fields = new EntryFields(isObject(auth) ? auth : isOAuth ? {} : { token: auth });
	const type = plainKey(fields.text('type', 'kind', 'scheme') ?? '');
	if (type === 'none') return { headers: {} };

	const user = fields.text('username', 'user');
	if (user !== undefined) {
		return { headers: {}, basicAuth: { user, password: fields.text('password') ?? '' } };
	}
	const isKey = type === 'apikey' || type === 'header' || (!type && fields.peek('apikey'));
	const token = fields.text(
		'token',
		'bearertoken',
		'accesstoken',
		'bearer',
		'apikey',
		'value',
		'key',
	);
	if (token && isKey) {
		const header = fields.text('header', 'headername', 'name') ?? DEFAULT_KEY_HEADER;
		return { headers: { [header]: token } };
	}
	if (token) {
		const scheme = type === 'basic' ? `Basic ${token}` : token;
		return { headers: { Authorization: /^Basic\s/i.test(scheme) ? scheme : bearer(token) } };
	}
	if (fields.peek('headers')) return { headers: fields.pairs('headers') };
	throw new Fault(
		'setup',
		'"auth" in the JSON configuration has no token, key or user name',
		'Write it as {"type": "bearer", "token": "…"}. For OAuth, use the MCP Insight OAuth2 API credential.',
	);
}
