import { Fault } from '../../fault';
import { mapValues } from '../../json';
import { shorten } from '../../text';
import { enabledNames, pastedEntries, pickEntry } from './entries';
import { commandFromLine, readEntry, throughBridge } from './entry';
import { DEFAULT_KEY_HEADER } from './entryAuth';
import { secretsAmong } from './findSecrets';
import { type Form, pastedText, readForm, type ServerFields } from './formFields';
import { fillPlaceholders } from './placeholders';
import { PRESETS } from './presets';
import { bearer, checkServer, type ServerConfig, type ServerDraft } from './server';

export type { ServerFields };

/** A header may say whose data is meant, so one whose expression found nothing is not sent blank. */
function headersOf({ headers }: Form): Record<string, string> {
	return mapValues(headers, (value, name) => required(value, `${shorten(name, 100)} header`));
}

function required(value: string, label: string): string {
	if (value.trim()) return value.trim();
	throw new Fault(
		'setup',
		`The credential's ${label} is empty`,
		'Fill it in, or check its expression.',
	);
}

function authOf(form: Form): Pick<ServerDraft, 'headers' | 'basicAuth'> {
	switch (form.authentication) {
		case 'bearer':
			return { headers: { Authorization: bearer(required(form.token, 'token')) } };
		case 'apiKey': {
			const header = form.apiKeyHeader || DEFAULT_KEY_HEADER;
			return { headers: { [header]: required(form.token, 'API key') } };
		}
		case 'basic': {
			const user = required(form.user, 'user');
			return { headers: {}, basicAuth: { user, password: form.password } };
		}
		default:
			return { headers: {} };
	}
}

function draftFromForm(form: Form): ServerDraft {
	const { url, token, transport, variables } = form;
	const preset = PRESETS[form.preset];
	if (transport === 'bridge' && !preset) {
		const command = commandFromLine(required(form.command, 'command'), form.environment);
		return throughBridge(fillPlaceholders(command, variables), { url, token });
	}
	const sendsToken = preset?.token === 'required' || (preset?.token === 'optional' && token.trim());
	const auth = authOf(preset ? { ...form, authentication: sendsToken ? 'bearer' : 'none' } : form);
	const typed = fillPlaceholders({ url, headers: headersOf(form) }, variables);
	return {
		...auth,
		name: form.serverName || preset?.name,
		description: preset?.description,
		url: preset?.url ?? typed.url,
		transport: preset ? 'streamableHttp' : transport,
		headers: { ...typed.headers, ...auth.headers },
	};
}

function draftFromJson(pasted: string, form: Form, wanted: string): ServerDraft {
	const entries = pastedEntries(pasted);
	const { name, entry, siblingKeys = [] } = pickEntry(entries, wanted.trim());
	const bridge = { url: form.url, token: form.token };
	const { description, ...draft } = readEntry(entry, bridge, name === undefined);
	const isOnlyServer = entries.length === 1;
	return {
		...fillPlaceholders(draft, form.variables),
		name: (isOnlyServer && form.serverName) || name || draft.name,
		description,
		ignoredKeys: [...(draft.ignoredKeys ?? []), ...siblingKeys],
	};
}

/** `wanted` picks among the servers of a JSON configuration. */
export function serverFromCredential(fields: ServerFields, wanted = ''): ServerConfig {
	const form = readForm(fields);
	const draft = fields.useJson
		? draftFromJson(pastedText(fields), form, wanted)
		: draftFromForm(form);
	draft.description = form.description || draft.description;
	const token = form.token.trim().replace(/^Bearer\s+/i, '');
	return checkServer(draft, [token, ...secretsAmong(Object.entries(form.variables))]);
}

/** The names that a node can pick from: one blank name when the credential holds a lone server. */
export function serverNames(fields: ServerFields): string[] {
	return fields.useJson ? enabledNames(pastedEntries(pastedText(fields))) : [''];
}
