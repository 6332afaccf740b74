import fc from 'fast-check';
import { Fault } from '../../core/fault';
import { serverFromCredential, serverNames } from '../../core/mcp/config/fromCredential';
import { fillPlaceholders } from '../../core/mcp/config/placeholders';
import { allowList } from '../../core/net/allowList';
import { excerpt } from '../../core/text';
import { caseOf, SEEDED } from '../support/core';

const url = 'https://example.com/mcp';
const pasted = (json, fields = {}, name = '') =>
	serverFromCredential(
		{ useJson: true, json: typeof json === 'string' ? json : JSON.stringify(json), ...fields },
		name,
	);
const variables = (values) => ({
	variables: { values: Object.entries(values).map(([name, value]) => ({ name, value })) },
});
const lowerKeys = (headers) =>
	Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));

test.each(['config-bare-fragment', 'config-cursor-comments', 'config-mixed-servers'])(
	'%s',
	(name) => {
		const { input, expected } = caseOf(name);
		for (const server of expected.servers) {
			const transport = server.transport.replace('streamable-http', 'streamableHttp');
			expect(pasted(input, {}, server.name)).toMatchObject({
				...server,
				transport,
				headers: lowerKeys(server.headers),
			});
		}
	},
);

test('of mixed servers, a local one needs a bridge, a disabled one is skipped, and the user must choose', () => {
	const { input } = caseOf('config-mixed-servers');
	expect(serverNames({ useJson: true, json: input })).toEqual(['files', 'feed', 'live']);
	expect(() => pasted(input)).toThrow(/holds 3 servers/);
	expect(() => pasted(input, {}, 'files')).toThrow(/local command/);
	expect(() => pasted(input, {}, 'retired')).toThrow(/disabled/);
	expect(pasted(input, { url: 'http://bridge:3000', token: 't' }, 'files')).toMatchObject({
		url: 'http://bridge:3000/',
		transport: 'bridge',
		command: { serverPath: 'node' },
	});
});

test("the remedy for several servers names the node with the option, since the agent shows a toolset's error", () => {
	expect(() => pasted(caseOf('config-mixed-servers').input)).toThrow(
		expect.objectContaining({ remedy: expect.stringMatching(/toolset.*files, feed, live/) }),
	);
});

test('config-request-options-headers', () => {
	const { input, expected } = caseOf('config-request-options-headers');
	const [server] = expected.servers;
	expect(pasted(input)).toMatchObject({ ...server, headers: lowerKeys(server.headers) });
});

test('config-vscode-inputs', () => {
	const { input } = caseOf('config-vscode-inputs');
	expect(() => pasted(input)).toThrow(/without a value: input:crm-key/);
	expect(pasted(input, variables({ CRM_KEY: ' k-123456 ' }))).toMatchObject({
		headers: { 'x-api-key': 'k-123456' },
		secrets: expect.arrayContaining(['k-123456']),
	});
});

test.each([
	[
		{ url, transport: { type: 'SSE' }, headers: { A: 'b' }, other: 'x' },
		{ transport: 'sse', headers: { a: 'b' }, ignoredKeys: ['other'] },
	],
	[
		{
			mcp_server: { url, transport: 'streamable_http', auth: { type: 'bearer', token: 't' } },
			tool: 'x',
		},
		{ headers: { authorization: 'Bearer t' }, ignoredKeys: ['tool'] },
	],
	[
		{ mcp_server: { url, auth: { type: 'api_key', header: 'Key', key: 'k' } } },
		{ headers: { key: 'k' } },
	],
	[
		{ mcp_server: { url, auth: { type: 'basic', username: 'u', password: 'p' } } },
		{ headers: { authorization: 'Basic dTpw' } },
	],
	[
		{
			url,
			Authorization: 'Bearer t',
			'X-Timeout': 5,
			tool: 'a',
			scenario_type: 'b',
			timeout: 30,
			enabled: true,
		},
		{
			headers: { authorization: 'Bearer t', 'x-timeout': '5' },
			ignoredKeys: ['tool', 'scenario_type', 'timeout'],
		},
	],
	[
		{
			mcp: {
				servers: { a: { serverUrl: url, requestInit: { headers: { A: 'b', Accept: 'x' } } } },
			},
		},
		{ name: 'a', headers: { a: 'b' } },
	],
	[
		{
			mcpServers: {
				a: {
					command: 'npx',
					args: [
						'-y',
						'mcp-remote@latest',
						url,
						'--header',
						'Authorization:${AUTH}',
						'--transport',
						'sse-only',
					],
					env: { AUTH: 'Bearer t' },
				},
			},
		},
		{ transport: 'sse', headers: { authorization: 'Bearer t' } },
	],
	[
		{ command: `uvx mcp-proxy -H Key v --transport=streamablehttp ${url}` },
		{ transport: 'streamableHttp', headers: { key: 'v' } },
	],
	[
		{ command: 'npx', args: ['supergateway', '--sse', url, '--oauth2Bearer', 't'] },
		{ transport: 'sse', headers: { authorization: 'Bearer t' } },
	],
	[
		{ url, requestOptions: { proxy: 'http://u:p@proxy' } },
		{ headers: {}, ignoredKeys: ['proxy'] },
	],
	[`\ufeff\`\`\`json\r\n{\r\n\u00a0"URL": " ${url} "}\r\n\`\`\``, { headers: {} }],
])('reads %j', (json, { headers, ...expected }) => {
	const server = pasted(json);
	expect(server).toMatchObject({ url, ...expected });
	expect(server.headers).toEqual(headers);
});

test("a pasted bridge overrides the credential's, whose token goes nowhere else", () => {
	const shared = { url: 'http://ours:3000', token: 'our-token' };
	expect(
		pasted({ command: 'x', bridge_url: 'http://theirs', auth_token: 't' }, shared),
	).toMatchObject({ url: 'http://theirs/', headers: { authorization: 'Bearer t' } });
	expect(pasted({ command: 'x', bridge_url: 'http://theirs' }, shared).headers).toEqual({});
});

test.each([
	['{“url”: "secret-token"}', /line 1, column 2/],
	[
		'{"url": "https://a.example", "headers": {"A": "secret-token\\nB: c"}}',
		/header has a line break/,
	],
	[
		'{"url": "https://a.example", "type": "carrier-pigeon"}',
		/transport "carrier-pigeon" is not known/,
	],
	['{"a": "secret-token"}', /holds no server/],
	[`{"url": "${url}", "auth": {"type": "digest", "token": "secret-token"}}`, /lacks a known type/],
	[`{"url": "${url}", "auth": {"username": "u", "pass": "secret-token"}}`, /lacks a known type/],
	['{"command": "", "args": ["a"]}', /command is empty/],
	['{"command": []}', /command is empty/],
	['{"command": " "}', /command is empty/],
	['{"command": "npx", "args": [{"key": "secret-token"}]}', /something other than text/],
	[' '.repeat(2 ** 20 + 1), /limit of 1 MB/],
	['['.repeat(100_000), /invalid/],
])('refuses bad configuration %#, without quoting it', (json, message) => {
	expect(() => pasted(json)).toThrow(message);
	expect(() => pasted(json)).not.toThrow(/secret-token/);
});

test.each(['${KEY}', '${env:KEY}', '${{ secrets.KEY }}', '{{KEY}}', '{env:KEY}', '<key>', '$KEY'])(
	'%s is a placeholder',
	(placeholder) => {
		expect(fillPlaceholders(`Bearer ${placeholder}`, { key: 'v' })).toBe('Bearer v');
		expect(() => fillPlaceholders(`Bearer ${placeholder}`, {})).toThrow(/without a value/);
	},
);

test('the form: a preset, a default in a placeholder, and a login in the URL', () => {
	expect(serverFromCredential({ preset: 'gitHub', token: 'pat' })).toMatchObject({
		name: 'GitHub',
		url: 'https://api.githubcopilot.com/mcp/',
		headers: { authorization: 'Bearer pat' },
	});
	expect(serverFromCredential({ url: 'https://u:p%40ss@${HOST:-example.com}/mcp' })).toMatchObject({
		url,
		name: 'example.com',
		headers: { authorization: `Basic ${btoa('u:p@ss')}` },
	});
});

test.each([
	[{ url, headers: { 'MCP-API-Key': 'k' } }, { 'mcp-api-key': 'k' }],
	[
		{ url, auth: { type: 'basic', username: 'u', token: 'p' } },
		{ authorization: `Basic ${btoa('u:p')}` },
	],
	[{ url, authentication: 'Bearer', token: 't' }, { authorization: 'Bearer t' }],
	[{ command: `npx -y mcp-remote ${url} --header A:b`, args: [] }, { a: 'b' }],
])('%j is read as its writer meant', (entry, headers) => {
	expect(pasted(entry).url).toBe(url);
	expect(pasted(entry).headers).toEqual(headers);
});

test('secrets are told from the settings beside them, inside longer values too', () => {
	const plain = {
		JIRA_PROJECT_KEY: 'PLATFORM',
		GIT_AUTHOR_NAME: 'The Team',
		AUTH_METHOD: 'password',
		workspaceId: '0b7c5e0e-51f0-4a55-9d0c-3f1f6c1d2a77',
	};
	const secret = {
		DATABASE_URI: 'postgresql://app:first-one@db/app',
		HEADERS: '{"Authorization":"Bearer second-one"}',
		accessToken: 'third-one',
		API_KEY: 'fourth-one',
	};
	const { secrets } = pasted({ command: 'server', env: { ...plain, ...secret }, bridge_url: url });
	expect(secrets.filter(Boolean)).toEqual(['first-one', 'second-one', 'third-one', 'fourth-one']);
});

test('an excerpt never ends in half a token, which could not be redacted', () => {
	expect(excerpt(`Bad token ${'s3cret'.repeat(100)}`)).toBe('Bad token …');
});

describe('properties', () => {
	test('comments, line ends, trailing commas and wrapping change nothing', async () => {
		const gap = fc.constantFrom('', ' ', '\r\n', '\t', '/* "x": { */', '// }, "url"\n');
		await fc.assert(
			fc.property(
				fc.stringMatching(/^[a-z/*,:]{1,20}$/),
				fc.array(gap, { minLength: 20, maxLength: 20 }),
				fc.nat(2),
				(value, gaps, wrapping) => {
					const entry = [
						'{',
						'"url"',
						':',
						`"${url}"`,
						',',
						'"headers"',
						':',
						'{',
						'"A"',
						':',
						`"${value}"`,
						',',
						'}',
						',',
						'}',
					]
						.map((token, n) => gaps[n] + token)
						.join('');
					const text = [entry, `{"mcpServers": {"s": ${entry}}}`, `${gaps[19]}"s": ${entry},`][
						wrapping
					];
					expect(pasted(text)).toMatchObject({ url, headers: { a: value } });
				},
			),
			SEEDED,
		);
	});

	test('anything pasted gives a server or a fault', async () => {
		const key = fc.constantFrom(
			'url',
			'command',
			'args',
			'env',
			'headers',
			'auth',
			'transport',
			'type',
			'mcpServers',
			'mcp_server',
			'bridge_url',
			'enabled',
			'name',
			'a',
			'__proto__',
		);
		const shaped = fc.anything({
			key,
			values: [fc.constantFrom(url, 'mcp-remote', '--header', 'sse', '', 1, true, null)],
			maxDepth: 3,
		});
		await fc.assert(
			fc.property(
				fc.oneof(
					fc.string(),
					shaped.map((value) => JSON.stringify(value)),
				),
				(text) => {
					try {
						expect(URL.canParse(pasted(text, { url: 'http://bridge' }).url)).toBe(true);
					} catch (error) {
						expect(error).toBeInstanceOf(Fault);
					}
				},
			),
			{ ...SEEDED, numRuns: 3_000 },
		);
	});

	test("a variable's value is put in as it is, and never read as a placeholder", async () => {
		await fc.assert(
			fc.property(
				fc.string(),
				(text) => fillPlaceholders('a ${KEY}', { KEY: `$&\${B}${text}.` }) === `a $&\${B}${text}.`,
			),
			SEEDED,
		);
	});

	test('an allow-list passes its hosts, and none that only look like them', async () => {
		await fc.assert(
			fc.property(fc.stringMatching(/^[a-w]{1,10}\.[a-w]{2,4}$/), (host) => {
				const passes = (list, address) => {
					try {
						return (allowList(list, 'the list')(new URL(address)), true);
					} catch {
						return false;
					}
				};
				expect([
					passes(` ${host.toUpperCase()};`, `wss://${host}./x`),
					passes(`*.${host}`, `https://a.${host}`),
					passes(`https://${host}:443/mcp`, `https://${host}`),
				]).toEqual([true, true, true]);
				const lookalikes = [
					`https://x${host}`,
					`https://${host}.x`,
					`https://${host}@x.x`,
					`https://x.x/${host}`,
					`https://a.${host}`,
				];
				expect([
					...lookalikes.map((address) => passes(host, address)),
					passes(`*.${host}`, `https://x${host}`),
					passes(`${host}:80`, `https://${host}`),
				]).not.toContain(true);
			}),
			SEEDED,
		);
	});
});
