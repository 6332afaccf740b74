import { Fault } from '../../fault';
import { asText } from '../../text';
import { enabledNames, pastedEntries, pickEntry } from './entries';
import { commandFromLine, readEntry, throughBridge } from './entry';
import { DEFAULT_KEY_HEADER } from './entryAuth';
import { secretsAmong } from './findSecrets';
import { fillPlaceholders } from './placeholders';
import { PRESETS } from './presets';
import { bearer, checkServer, type ServerConfig, type ServerDraft } from './server';

interface Pairs {
	values?: Array<{ name: string; value: string }>;
}

/** The fields of the server credential. n8n leaves out those that the form hides. */
export interface ServerFields {
	serverName?: string;
	description?: string;
	preset?: string;
	url?: string;
	transport?: ServerDraft['transport'];
	authentication?: 'none' | 'bearer' | 'apiKey' | 'basic';
	token?: string;
	apiKeyHeader?: string;
	user?: string;
	password?: string;
	headers?: Pairs;
	command?: string;
	environment?: Pairs;
	useJson?: boolean;
	json?: string;
	variables?: Pairs;
}

const TEXT_FIELDS = [
	'serverName',
	'description',
	'url',
	'token',
	'apiKeyHeader',
	'user',
	'password',
	'command',
	'json',
] as const;

function withText(fields: ServerFields): ServerFields {
	return {
		...fields,
		...Object.fromEntries(TEXT_FIELDS.map((name) => [name, asText(fields[name])])),
	};
}

function toRecord(pairs: Pairs | undefined): Record<string, string> {
	const entries = (pairs?.values ?? []).map(({ name, value }) => [
		asText(name).trim(),
		asText(value),
	]);
	return Object.fromEntries(entries.filter(([name]) => name));
}

/** A header may say whose data is meant, so one whose expression found nothing is not sent blank. */
function headersOf({ headers }: ServerFields): Record<string, string> {
	const entries = Object.entries(toRecord(headers));
	return Object.fromEntries(
		entries.map(([name, value]) => [name, required(value, `${name} header`)]),
	);
}

function required(value: string | undefined, label: string): string {
	if (value?.trim()) return value.trim();
	throw new Fault(
		'setup',
		`The credential's ${label} is empty`,
		'Fill it in, or check its expression.',
	);
}

function authOf(fields: ServerFields): Pick<ServerDraft, 'headers' | 'basicAuth'> {
	switch (fields.authentication) {
		case 'bearer':
			return { headers: { Authorization: bearer(required(fields.token, 'token')) } };
		case 'apiKey': {
			const header = fields.apiKeyHeader?.trim() || DEFAULT_KEY_HEADER;
			return { headers: { [header]: required(fields.token, 'API key') } };
		}
		case 'basic': {
			const user = required(fields.user, 'user');
			return { headers: {}, basicAuth: { user, password: fields.password ?? '' } };
		}
		default:
			return { headers: {} };
	}
}

function draftFromForm(fields: ServerFields, variables: Record<string, string>): ServerDraft {
	const { url = '', token = '', transport = 'auto' } = fields;
	const preset = PRESETS[fields.preset ?? ''];
	if (transport === 'bridge' && !preset) {
		const command = commandFromLine(
			required(fields.command, 'command'),
			toRecord(fields.environment),
		);
		return throughBridge(fillPlaceholders(command, variables), { url, token });
	}
	const sendsToken = preset?.token === 'required' || (preset?.token === 'optional' && token.trim());
	const auth = authOf(preset ? { token, authentication: sendsToken ? 'bearer' : 'none' } : fields);
	const typed = fillPlaceholders({ url, headers: headersOf(fields) }, variables);
	return {
		...auth,
		name: preset?.name,
		description: preset?.description,
		url: preset?.url ?? typed.url,
		transport: preset ? 'streamableHttp' : transport,
		headers: { ...typed.headers, ...auth.headers },
	};
}

function draftFromJson(
	fields: ServerFields,
	variables: Record<string, string>,
	wanted: string,
): ServerDraft {
	const entries = pastedEntries(fields.json ?? '');
	const { name, entry, siblingKeys = [] } = pickEntry(entries, wanted.trim());
	const bridge = { url: fields.url ?? '', token: fields.token ?? '' };
	const { description, ...draft } = readEntry(entry, bridge, name === undefined);
	const isOnlyServer = entries.length === 1;
	return {
		...fillPlaceholders(draft, variables),
		name: (isOnlyServer && fields.serverName?.trim()) || name || draft.name,
		description,
		ignoredKeys: [...(draft.ignoredKeys ?? []), ...siblingKeys],
	};
}

/** `wanted` picks among the servers of a JSON configuration. */
export function serverFromCredential(given: ServerFields, wanted = ''): ServerConfig {
	const fields = withText(given);
	const variables = toRecord(fields.variables);
	const draft = fields.useJson
		? draftFromJson(fields, variables, wanted)
		: draftFromForm(fields, variables);
	if (!fields.useJson) draft.name = fields.serverName?.trim() || draft.name;
	draft.description = fields.description?.trim() || draft.description;
	const token = fields.token?.trim().replace(/^Bearer\s+/i, '') ?? '';
	return checkServer(draft, [token, ...secretsAmong(Object.entries(variables))]);
}

/** The names that a node can pick from: one blank name when the credential holds a lone server. */
export function serverNames(fields: ServerFields): string[] {
	return fields.useJson ? enabledNames(pastedEntries(asText(fields.json))) : [''];
}
