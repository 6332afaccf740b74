import { parseArgs } from 'node:util';
import { Fault } from '../../fault';
import { fillKnownPlaceholders } from './placeholders';
import { bearer, type Command, type ServerDraft } from './server';

const WRAPPER = /(^|[/\\])(mcp-remote|mcp-proxy|supergateway)(@[\w.^~-]+|\.exe|\.cmd)?$/;
const REMOTE_URL = /^((http|ws)s?:\/\/|\$\{)/i;

const TRANSPORTS: Record<string, ServerDraft['transport']> = {
	'sse-only': 'sse',
	sse: 'sse',
	'http-only': 'streamableHttp',
	streamablehttp: 'streamableHttp',
};

const OPTIONS = {
	header: { type: 'string', multiple: true },
	headers: { type: 'string', short: 'H', multiple: true },
	transport: { type: 'string' },
	sse: { type: 'string' },
	streamableHttp: { type: 'string' },
	oauth2Bearer: { type: 'string' },
	resource: { type: 'string' },
	stdio: { type: 'string' },
} as const;

const MOST_ARGUMENTS = 1_000;

/** Node's parser takes quadratic time, and reads each letter of `-abc` as an argument. */
function assertFewArguments(args: string[]): void {
	const count = args.reduce((sum, arg) => sum + (/^-[^-]/.test(arg) ? arg.length - 1 : 1), 0);
	if (count <= MOST_ARGUMENTS) return;
	const message = `The server's command has more than ${MOST_ARGUMENTS} arguments`;
	throw new Fault(
		'limit',
		message,
		'Give the server\'s "url" and "headers" in place of the command.',
	);
}

/**
 * Desktop clients that speak only stdio reach a remote server through a small local program.
 * We can reach that server directly, so this reads its address and headers from the command.
 */
export function unwrapRemote(command: Command): ServerDraft | undefined {
	const words = [command.serverPath, ...command.args];
	const wrapperAt = words.findLastIndex((word) => WRAPPER.test(word) && !REMOTE_URL.test(word));
	if (wrapperAt < 0) return undefined;
	const args = fillKnownPlaceholders(words.slice(wrapperAt + 1), command.env);
	assertFewArguments(args);
	const { values, positionals, tokens } = parseArgs({
		args,
		options: OPTIONS,
		strict: false,
		tokens: true,
	});
	const url =
		values.sse ?? values.streamableHttp ?? positionals.find((word) => REMOTE_URL.test(word));
	if (typeof url !== 'string' || values.stdio) return undefined;

	const headers = new Map<string, string>();
	const token = values.oauth2Bearer ?? command.env.API_ACCESS_TOKEN;
	if (typeof token === 'string') headers.set('Authorization', bearer(token));
	const ignoredKeys: string[] = [];
	for (const option of tokens) {
		if (option.kind !== 'option') continue;
		if (option.name === 'header') {
			const [name, ...value] = (option.value ?? '').split(':');
			headers.set(name, value.join(':'));
		} else if (option.name === 'headers') {
			headers.set(option.value ?? '', args[option.index + 2] ?? '');
		} else if (option.name === 'resource' || !(option.name in OPTIONS)) {
			ignoredKeys.push(option.rawName);
		}
	}
	const stated = values.sse ? 'sse' : values.streamableHttp ? 'streamablehttp' : values.transport;
	const transport = TRANSPORTS[String(stated).toLowerCase()] ?? 'auto';
	return { url, transport, headers: Object.fromEntries(headers), ignoredKeys };
}
