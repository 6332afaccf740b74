import { unescape } from 'node:querystring';
import { Fault } from '../../fault';
import { digest } from '../../json';
import { shorten } from '../../text';
import { argumentValues, secretsAmong, secretsInUrl } from './findSecrets';
import { foreignUrlFault } from './foreignText';

export type TransportName = 'streamableHttp' | 'sse' | 'websocket' | 'bridge';

/** A stdio server, which a bridge starts for us. */
export interface Command {
	serverPath: string;
	args: string[];
	env: Record<string, string>;
}

/** A server as it was typed or pasted: nothing in it has been filled in or checked. */
export interface ServerDraft {
	name?: string;
	description?: string;
	url: string;
	transport: TransportName | 'auto';
	headers: Record<string, string>;
	basicAuth?: { user: string; password: string };
	command?: Command;
	/** Keys of a pasted configuration that mean nothing here. */
	ignoredKeys?: string[];
}

export interface ServerConfig {
	name: string;
	description: string;
	url: string;
	transport: TransportName | 'auto';
	/** With lower-case names. */
	headers: Record<string, string>;
	command?: Command;
	secrets: string[];
	ignoredKeys: string[];
}

/** A host with its login. */
const LONGEST_AUTHORITY = 4_096;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;

/** The transport sets these itself, and READMEs often list them. */
const PROTOCOL_HEADERS =
	/^(accept|content-type|content-length|connection|host|mcp-(session-id|protocol-version|method|name|param-.*))$/;

export function bearer(token: string): string {
	return `Bearer ${token.trim().replace(/^Bearer\s+/i, '')}`;
}

/** The parser takes quadratic time over a long host in another alphabet. */
export function parseUrl(text: string): URL | null {
	const authority = /:[\s/\\]*([^/\\?#]*)/.exec(text)?.[1] ?? '';
	return authority.length > LONGEST_AUTHORITY ? null : URL.parse(text);
}

function readUrl(text: string): URL {
	const trimmed = text.trim().replace(/^["'<`]|["'>`]$/g, '');
	const url = parseUrl(trimmed);
	// The parser would take the flags after an address, and any token in them, for its path.
	const hasFlags = /\s--[a-z]/.test(trimmed);
	if (url?.host && /^(http|ws)s?:$/.test(url.protocol) && !hasFlags) return url;
	throw (
		foreignUrlFault(text) ??
		new Fault(
			'setup',
			trimmed ? "The server's URL is not valid" : "The server's URL is empty",
			'Give a full address that starts with https://, http://, wss:// or ws://, such as https://example.com/mcp.',
		)
	);
}

function readHeaders(headers: Record<string, string>): Record<string, string> {
	const entries = Object.entries(headers).map(([rawName, rawValue], index) => {
		const name = rawName.trim().replace(/:$/, '').toLowerCase();
		const value = rawValue.trim().replace(/^(Bearer\s+){2,}/i, 'Bearer ');
		if (!HEADER_NAME.test(name)) {
			const remedy = 'Use letters, digits and dashes, and keep the value in its own field.';
			throw new Fault('setup', `The name of header ${index + 1} is not valid`, remedy);
		}
		if (!HEADER_VALUE.test(value)) {
			const message = `The ${shorten(name, 100)} header has a line break or a character that HTTP does not allow`;
			throw new Fault('setup', message, 'Paste its value again, on one line.');
		}
		return [name, value];
	});
	return Object.fromEntries(entries.filter(([name]) => !PROTOCOL_HEADERS.test(name)));
}

function readTransport({ transport }: ServerDraft, url: URL): ServerConfig['transport'] {
	if (!url.protocol.startsWith('ws')) return transport;
	if (transport === 'auto' || transport === 'websocket') return 'websocket';
	const message = `A ${url.protocol}// address does not go with the transport ${transport}`;
	throw new Fault('wrongTransport', message, 'Set the transport to Auto or WebSocket.');
}

export function checkServer(draft: ServerDraft, knownSecrets: string[]): ServerConfig {
	const url = readUrl(draft.url);
	const headers = readHeaders(draft.headers);
	const inUrl = { user: unescape(url.username), password: unescape(url.password) };
	const login = draft.basicAuth ?? (url.username ? inUrl : undefined);
	if (login) {
		headers.authorization ??= `Basic ${Buffer.from(`${login.user}:${login.password}`).toString('base64')}`;
	}
	Object.assign(url, { username: '', password: '', hash: '' });
	const named = [
		...Object.entries(headers),
		...Object.entries(draft.command?.env ?? {}),
		...argumentValues(draft.command?.args ?? []),
	];
	const found = [...secretsAmong(named), ...secretsInUrl(url.href)];
	return {
		name: draft.name?.trim() || url.host,
		description: draft.description?.trim() ?? '',
		url: url.href,
		transport: readTransport(draft, url),
		headers,
		command: draft.command,
		secrets: [...knownSecrets, login?.password ?? '', ...found],
		ignoredKeys: draft.ignoredKeys ?? [],
	};
}

/** Identifies where calls go, without holding the address, which may contain a secret. */
export function addressOf({ url, command }: ServerConfig): string {
	return digest([url, command]);
}
