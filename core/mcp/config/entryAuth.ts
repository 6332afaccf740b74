import { Fault } from '../../fault';
import { isObject } from '../../json';
import { plainKey } from '../../text';
import { EntryFields } from './entryFields';
import { bearer, type ServerDraft } from './server';

export const DEFAULT_KEY_HEADER = 'X-API-Key';

type Auth = Pick<ServerDraft, 'headers' | 'basicAuth'>;

const SCHEME = /^(none|bearer|bearertoken|basic|apikey|header|oauth2?)$/;

/** Reads the `auth` key of a pasted entry: a token, an object that says how to send one, or a scheme whose values stand beside it. */
export function readEntryAuth(entry: EntryFields): Auth {
	const auth = entry.take(
		'auth',
		'authentication',
		'authtoken',
		'authorizationtoken',
		'bearertoken',
	);
	if (!auth) return { headers: {} };
	const scheme = typeof auth === 'string' ? SCHEME.exec(plainKey(auth))?.[0] : undefined;
	const fields = scheme ? entry : new EntryFields(isObject(auth) ? auth : { token: auth });
	const type = scheme ?? plainKey(fields.text('type', 'kind', 'scheme') ?? '');
	if (type === 'none') return { headers: {} };

	const user = fields.text('username', 'user');
	if (user !== undefined) {
		return {
			headers: {},
			basicAuth: { user, password: fields.text('password', 'token', 'apitoken', 'apikey') ?? '' },
		};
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
		const value = type === 'basic' ? `Basic ${token}` : token;
		return { headers: { Authorization: /^Basic\s/i.test(value) ? value : bearer(token) } };
	}
	if (fields.peek('headers')) return { headers: fields.pairs('headers') };
	throw new Fault(
		'setup',
		'"auth" in the JSON configuration has no token, key or user name',
		'Write it as {"type": "bearer", "token": "…"}. For OAuth, use the MCP Insight OAuth2 API credential.',
	);
}
