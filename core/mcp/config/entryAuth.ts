import { Fault } from '../../fault';
import { isObject } from '../../json';
import { plainKey } from '../../text';
import { EntryFields } from './entryFields';
import { bearer, type ServerDraft } from './server';

export const DEFAULT_KEY_HEADER = 'X-API-Key';

type Auth = Pick<ServerDraft, 'headers' | 'basicAuth'>;

const SCHEME = /^(none|bearer|bearertoken|basic|apikey|header|oauth2?)$/;

function authOfType(type: string, fields: EntryFields): Auth | undefined {
	if (type === 'none') return { headers: {} };
	if (type === 'basic') {
		const user = fields.text('username', 'user');
		const password = fields.text('password', 'token');
		if (user === undefined || password === undefined) return undefined;
		return { headers: {}, basicAuth: { user, password } };
	}
	const token = fields.text('token', 'key', 'apikey', 'value');
	if (!token) return undefined;
	if (type === 'apikey' || type === 'header') {
		const header = fields.text('header', 'headername', 'name') ?? DEFAULT_KEY_HEADER;
		return { headers: { [header]: token } };
	}
	if (!SCHEME.test(type)) return undefined;
	return { headers: { Authorization: /^Basic\s/i.test(token) ? token : bearer(token) } };
}

function readAuth(auth: unknown, entry: EntryFields): Auth | undefined {
	if (isObject(auth)) {
		const fields = new EntryFields(auth);
		const implied = fields.peek('username', 'user')
			? 'basic'
			: fields.peek('token')
				? 'bearer'
				: '';
		return authOfType(plainKey(fields.text('type') ?? implied), fields);
	}
	if (typeof auth !== 'string') return undefined;
	if (SCHEME.test(plainKey(auth))) return authOfType(plainKey(auth), entry);
	return authOfType('bearer', new EntryFields({ token: auth }));
}

/** Reads the `auth` key of a pasted entry: a token, an object that says how to send one, or a scheme whose values stand beside it. */
export function readEntryAuth(entry: EntryFields): Auth {
	const given = entry.take(
		'auth',
		'authentication',
		'authtoken',
		'authorizationtoken',
		'bearertoken',
	);
	const auth = given ? readAuth(given, entry) : { headers: {} };
	if (auth) return auth;
	throw new Fault(
		'setup',
		'"auth" in the JSON configuration lacks a known type, or its token, key or login',
		'Write it as {"type": "bearer", "token": "…"}, {"type": "api_key", "header": "…", "key": "…"} or {"type": "basic", "username": "…", "password": "…"}. For OAuth, use the MCP Insight OAuth2 API credential.',
	);
}
