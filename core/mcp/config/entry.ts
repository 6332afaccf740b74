import { parseArgsStringToArgv } from 'string-argv';
import { Fault } from '../../fault';
import { isObject, type JsonObject } from '../../json';
import { plainKey, shorten } from '../../text';
import { readEntryAuth } from './entryAuth';
import { EntryFields, isScalar } from './entryFields';
import { assertNotRegistration } from './foreignText';
import { unwrapRemote } from './remoteWrapper';
import { bearer, type Command, parseUrl, type ServerDraft } from './server';
import { assertServerFits } from './size';

export interface Bridge {
	url: string;
	token: string;
}

/** After `url`, as Windsurf, Gemini CLI, Cherry Studio and Goose call it. */
const URL_KEYS = ['url', 'serverurl', 'httpurl', 'baseurl', 'uri'];

/** Where the SDKs and Continue keep headers, beside settings that are none. */
const REQUEST_OPTIONS = ['requestinit', 'requestoptions'];

const TRANSPORTS = new Map<string, ServerDraft['transport']>([
	['auto', 'auto'],
	['remote', 'auto'],
	['url', 'auto'],
	['http', 'streamableHttp'],
	['streamable', 'streamableHttp'],
	['streamablehttp', 'streamableHttp'],
	['sse', 'sse'],
	['ws', 'websocket'],
	['websocket', 'websocket'],
]);

/** Settings of other MCP clients, which the flat form must not mistake for headers. */
const FOREIGN_KEY =
	/^(?!x)(.*(timeout|timeoutms|timeoutsec|timeoutseconds|tools?|toolname|retry|retries|template)|scenario.*|autoapprove|alwaysallow|trust|cwd|envfile|env|args|version|icon|id|source|note|comment|debug|gallery|dev|oauth|inputs|params|parameters|arguments|mode|prompt|scope|domains|priority|bridgeurl|\$.*|\/\/.*)$/;

export function isEntry(value: unknown): value is JsonObject {
	if (!isObject(value)) return false;
	const fields = new EntryFields(value);
	fields.flatten('transport');
	fields.flatten('command');
	const target = fields.peek(...URL_KEYS, 'command', 'path');
	return typeof target === 'string' || Array.isArray(target);
}

export function isSwitchedOff(entry: JsonObject): boolean {
	const fields = new EntryFields(entry);
	const says = (name: string, word: string): boolean => {
		const value = fields.peek(name);
		return isScalar(value) && String(value).toLowerCase() === word;
	};
	return says('disabled', 'true') || says('enabled', 'false') || says('isactive', 'false');
}

export function commandFromLine(line: string, env: Record<string, string>): Command {
	const [serverPath = '', ...args] = parseArgsStringToArgv(line);
	return { serverPath, args, env };
}

function readCommand(fields: EntryFields): Command | undefined {
	const command = fields.take('command', 'path');
	if (command === undefined) return undefined;
	const env = fields.pairs('env', 'environment');
	const args = fields.take('args');
	if (![command, args ?? []].flat().every(isScalar)) {
		const message = '"command" or "args" in the JSON configuration holds something other than text';
		throw new Fault('setup', message, 'Write them as "command": "npx", "args": ["a-server"].');
	}
	assertServerFits(JSON.stringify([command, args, env]).length);
	// A path may have spaces in it, so one with an empty list of arguments is not split.
	const isLine = args === undefined || (String(args) === '' && /^[\w.-]+\s/.test(String(command)));
	if (typeof command === 'string' && isLine) return commandFromLine(command, env);
	const extra = typeof args === 'string' ? parseArgsStringToArgv(args) : (args ?? []);
	const [serverPath = '', ...rest] = [command, extra].flat().map(String);
	return { serverPath: serverPath.trim(), args: rest, env };
}

export function throughBridge(command: Command, bridge: Bridge): ServerDraft {
	if (!command.serverPath)
		throw new Fault('setup', "The server's command is empty", 'Name its program, such as npx.');
	assertNotRegistration(command.args);
	if (!bridge.url.trim()) {
		throw new Fault(
			'setup',
			'This server is a local command (stdio), and no bridge is set',
			'n8n never starts a process. Run MCP Connect where the command can run, and give its address as the Bridge URL of the credential.',
		);
	}
	const headers: ServerDraft['headers'] = bridge.token.trim()
		? { Authorization: bearer(bridge.token) }
		: {};
	return { url: bridge.url, transport: 'bridge', headers, command };
}

function readLocal(command: Command, fields: EntryFields, shared: Bridge): ServerDraft {
	const url = fields.text('bridgeurl');
	const token = fields.text('authtoken', 'bridgetoken');
	fields.take('transport', 'type');
	// The credential's token belongs to the credential's bridge, and goes to no other.
	const originOf = (address: string): string | undefined => parseUrl(address.trim())?.origin;
	const isShared = !url || !shared.url.trim() || originOf(url) === originOf(shared.url);
	const bridge = { url: url || shared.url, token: token ?? (isShared ? shared.token : '') };
	return (url ? undefined : unwrapRemote(command)) ?? throughBridge(command, bridge);
}

function readRemote(fields: EntryFields): ServerDraft {
	const stated = fields.text('transport', 'transporttype', 'type') || 'auto';
	const transport = TRANSPORTS.get(plainKey(stated));
	if (!transport) {
		const remedy = 'Use streamable-http, sse or websocket, or leave it out.';
		throw new Fault(
			'setup',
			`The transport "${shorten(stated, 100)}" is not known for a URL`,
			remedy,
		);
	}
	const auth = readEntryAuth(fields);
	return {
		...auth,
		url: fields.text(...URL_KEYS) ?? '',
		transport,
		headers: { ...auth.headers, ...fields.pairs('headers', 'httpheaders') },
	};
}

/** Reads one pasted server. Only a lone entry can be of the flat form, whose other keys are headers. */
export function readEntry(entry: JsonObject, bridge: Bridge, isLone: boolean): ServerDraft {
	const fields = new EntryFields(entry);
	for (const nested of ['transport', 'command']) fields.flatten(nested);
	const hasHeaderSection = Boolean(fields.peek('headers', ...REQUEST_OPTIONS));
	for (const nested of REQUEST_OPTIONS) fields.flatten(nested);
	for (const honoured of ['enabled', 'disabled', 'isactive']) fields.take(honoured);
	const name = fields.text('name', 'servername', 'title');
	const description = fields.text('description');
	const hasUrl = Boolean(fields.peek(...URL_KEYS));
	const isFlat = isLone && hasUrl && !hasHeaderSection;
	const command = hasUrl ? undefined : readCommand(fields);
	const draft = command ? readLocal(command, fields, bridge) : readRemote(fields);

	const isHeader = ([key, value]: [string, unknown]): boolean =>
		isFlat && isScalar(value) && typeof value !== 'boolean' && !isForeign(key);
	const flatHeaders = fields.rest().filter(isHeader);
	const ignored = fields.rest().filter((field) => !isHeader(field));
	return {
		...draft,
		name,
		description,
		headers: {
			...Object.fromEntries(flatHeaders.map(([key, value]) => [key, String(value)])),
			...draft.headers,
		},
		ignoredKeys: [...(draft.ignoredKeys ?? []), ...ignored.map(([key]) => key)],
	};
}

function isForeign(key: string): boolean {
	const plain = plainKey(key);
	return FOREIGN_KEY.test(plain) || [...URL_KEYS, 'type', 'command'].includes(plain);
}
