import { isObject } from '../../json';
import { asText, shorten } from '../../text';
import { withoutMask } from './maskedText';
import type { ServerDraft } from './server';
import { assertServerFits } from './size';

type Authentication = 'none' | 'bearer' | 'apiKey' | 'basic';

/** The server credential as n8n gives it. n8n leaves out the fields that the form hides. */
export interface ServerFields {
	serverName?: unknown;
	description?: unknown;
	preset?: string;
	url?: unknown;
	transport?: ServerDraft['transport'];
	authentication?: Authentication;
	token?: unknown;
	apiKeyHeader?: unknown;
	user?: unknown;
	password?: unknown;
	command?: unknown;
	useJson?: boolean;
	json?: unknown;
	/** Each is `{row1: {name, value}, row2: …}`. */
	headerRows?: unknown;
	environmentRows?: unknown;
	variableRows?: unknown;
	/** The same, as release 0.1.0 stored them: `{values: [{name, value}]}`. */
	headers?: unknown;
	environment?: unknown;
	variables?: unknown;
}

/** What was entered, apart from the JSON configuration. */
export interface Form {
	serverName: string;
	description: string;
	preset: string;
	url: string;
	transport: ServerDraft['transport'];
	authentication: Authentication;
	token: string;
	apiKeyHeader: string;
	user: string;
	password: string;
	command: string;
	headers: Record<string, string>;
	environment: Record<string, string>;
	variables: Record<string, string>;
}

/** The earlier rows come first, so that a row of the same name replaces one of them. */
function readRows(earlier: unknown, keyed: unknown, noun: string): Record<string, string> {
	const rows = [earlier, keyed].filter(isObject).flatMap(Object.values).flat().filter(isObject);
	const named = rows.filter(({ name }) => asText(name).trim());
	return Object.fromEntries(
		named.map((row) => {
			const name = asText(row.name).trim();
			return [name, withoutMask(asText(row.value), `${shorten(name, 100)} ${noun}`)];
		}),
	);
}

export function readForm(fields: ServerFields): Form {
	const form: Form = {
		serverName: asText(fields.serverName).trim(),
		description: asText(fields.description).trim(),
		preset: fields.preset ?? '',
		url: asText(fields.url),
		transport: fields.transport ?? 'auto',
		authentication: fields.authentication ?? 'none',
		token: withoutMask(asText(fields.token), 'token'),
		apiKeyHeader: asText(fields.apiKeyHeader).trim(),
		user: asText(fields.user),
		password: withoutMask(asText(fields.password), 'password'),
		command: asText(fields.command),
		headers: readRows(fields.headers, fields.headerRows, 'header'),
		environment: readRows(fields.environment, fields.environmentRows, 'environment variable'),
		variables: readRows(fields.variables, fields.variableRows, 'variable'),
	};
	assertServerFits(JSON.stringify(form).length);
	return form;
}

export function pastedText({ json }: ServerFields): string {
	return withoutMask(asText(json), 'JSON configuration');
}
