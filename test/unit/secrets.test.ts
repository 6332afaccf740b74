import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { redactor } from '../../core/secrets';
import { SEEDED } from '../support/core';

const url = 'https://example.com/mcp';
const command = (args, env = {}) => ({ command: 'server', args, env, bridge_url: url });

function redacted(entry, text) {
	const { secrets } = serverFromCredential({ useJson: true, json: JSON.stringify(entry) });
	return redactor(secrets)(text);
}

/** Places whose name does not say whether their value is a secret. */
const placesOf = (value) => [
	{ url: `${url}/${encodeURIComponent(value)}` },
	{ url: `https://example.com/api/mcp/s/${value.replaceAll('/', '%2F')}/mcp` },
	{ url: `${url}?profile=work&v=${value}` },
	{ url, headers: { 'X-Context': value } },
	command(['--use', value]),
	command([`--use=${value}`]),
	command([], { SETTING: value }),
	command([`https://example.com/hooks/${encodeURIComponent(value)}`]),
];

const NAMES = [
	'customer-support-tools-v2',
	'analytics_warehouse_2024_prod',
	'CustomerSupportToolsV2Production',
	'acmeB2BCrmSyncProdEU2024',
	'SALESFORCE_PROD_EMEA_FY2025_Q3',
	'k8s-prod-eu-west-1-ec2-m5d-24xlarge',
	'claude-3-5-sonnet-20241022',
	'text-embedding-3-large-1536d',
	'Meta-Llama-3.1-70B-Instruct-AWQ-INT4',
	'kundenbetreuung-werkzeuge-2024',
	'datawarehouseproduction2024',
	'snapshot_20240131T235959Z_full',
	'2024-01-31T23:59:59.000Z',
	'billing-api-7d9f8b6c5d-x2k9q',
	'i18n-l10n-a11y-e2e-w3c-reports',
	'postgresql16-pgvector-mysql8-sqlite3',
	'@modelcontextprotocol/server-filesystem@2025.8.21',
	'/var/lib/builds/3f786850e387550fdab836ed7e6dc881',
	'xkqzvbnwjhtrplmdgfcs.supabase.co',
	'12345678901234567890123456',
];
const WORDS =
	`customer support tools analytics warehouse prod staging billing invoices github jira mcp api crm
	erp sql db aws gcp emea us eu west reporting knowledge base search index sync legacy internal
	finance hr payroll workflow quarterly snowflake bigquery kubernetes helpdesk v2 v10 2024 01 q3 s3`.split(
		/\s+/,
	);
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const STYLES = [
	(words) => words.join('-'),
	(words) => words.join('_'),
	(words) => words.join('_').toUpperCase(),
	(words) => words.map(capital).join(''),
];

/** fast-check favours plain values, such as zeros, so a token's bytes come from a hash. */
const bytes = (seed, length) =>
	createHash('shake256', { outputLength: length }).update(String(seed)).digest();
const drawn = (alphabet) => (seed, length) =>
	[...bytes(seed, length)].map((byte) => alphabet[byte % alphabet.length]).join('');
const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const hex = drawn('0123456789abcdef');
const base36 = drawn(`${LOWER}0123456789`);
const base62 = drawn(`${LOWER}${LOWER.toUpperCase()}0123456789`);
const uuid = (seed) => hex(seed, 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const base64url = (text) => Buffer.from(text).toString('base64url');
const TOKENS = {
	hex: (seed) => hex(seed, 32),
	'upper-case hex': (seed) => hex(seed, 40).toUpperCase(),
	UUID: uuid,
	base36: (seed) => base36(seed, 32),
	base62: (seed) => base62(seed, 24),
	base64: (seed) => bytes(seed, 32).toString('base64'),
	base64url: (seed) => bytes(seed, 24).toString('base64url'),
	'a short prefix': (seed) => `ghp_${base62(seed, 36)}`,
	'a prefix of words': (seed) => `customer-support-live-${hex(seed, 24)}`,
	'a prefixed UUID': (seed) => `key_${uuid(seed)}`,
	Slack: (seed) => `xoxb-1234567890-9876543210-${base62(seed, 24)}`,
	Telegram: (seed) => `bot1234567890:${base62(seed, 35)}`,
	JWT: (seed) =>
		`${base64url('{"alg":"HS256"}')}.${base64url(`{"sub":${seed}}`)}.${base64url(bytes(seed, 32))}`,
	Zapier: (seed) => btoa(`${uuid(seed)}:${uuid(seed + 1)}`),
	Smithery: (seed) => btoa(JSON.stringify({ apiKey: hex(seed, 20) })),
};

function expectEverywhere(value, expected) {
	for (const entry of placesOf(value)) expect(redacted(entry, value)).toBe(expected);
}

test.each(NAMES)('the name %s is not masked', (name) => expectEverywhere(name, name));

test('no name that is made of words is masked', async () => {
	const words = fc.array(fc.constantFrom(...WORDS), { minLength: 2, maxLength: 7 });
	await fc.assert(
		fc.property(words, fc.constantFrom(...STYLES), (chosen, style) =>
			expectEverywhere(style(chosen), style(chosen)),
		),
		SEEDED,
	);
});

test.each(Object.entries(TOKENS))(
	'a token is masked wherever it stands: %s',
	async (_kind, make) => {
		await fc.assert(
			fc.property(fc.nat(), (seed) => expectEverywhere(make(seed), '[secret]')),
			{ ...SEEDED, numRuns: 50 },
		);
	},
);

test.each([
	[command(['--schema', 'analytics_warehouse_2024_prod']), 'analytics_warehouse_2024_prod'],
	[command(['--commit', hex(1, 40)]), hex(1, 40)],
	[command([`image@sha256:${hex(1, 64)}`]), hex(1, 64)],
	[command(['--sort-key', 'created_at']), 'created_at'],
	[command(['--no-auth', 'tickets']), 'tickets'],
	[command(['--auth', 'oauth2']), 'oauth2'],
	[command([], { GOOGLE_APPLICATION_CREDENTIALS: '/etc/google.json' }), '/etc/google.json'],
	[command([], { SERVICE: 'http://auth:8080/login' }), '8080/login'],
	[command(['--header', 'Authorization: Bearer a-token']), 'Bearer'],
	[{ url: `https://example.com/workspaces/${uuid(1)}/mcp` }, uuid(1)],
	[{ url: 'https://example.com/auth/oauth2-proxy/mcp' }, 'oauth2-proxy'],
])('a setting is not masked: %j', (entry, text) => expect(redacted(entry, text)).toBe(text));

test.each([
	{ url: `${url}?api_key=open-sesame-2` },
	{ url: `${url}?config=${btoa('{"apiKey":"open-sesame-2"}')}` },
	{ url: `${url}/token/open-sesame-2` },
	{ url, headers: { Cookie: 'theme=dark; session_token=open-sesame-2' } },
	command(['--header', 'X-Api-Key: open-sesame-2']),
	command(['-e', 'API_KEY=open-sesame-2']),
	command([], { DSN: 'Server=db;Password=open-sesame-2;Database=app' }),
	command([], { DSN: 'redis://:open-sesame-2@cache' }),
	command([], { UPSTREAM: 'https://example.com/?key=open-sesame-2' }),
])('words are masked where their name calls them a secret: %j', (entry) => {
	expect(redacted(entry, 'Got open-sesame-2.')).toBe('Got [secret].');
});

test('a secret is masked whole and once, whatever the other secrets are', () => {
	const long = base62(1, 50_000);
	const redact = redactor(['secret', 'a.token', 'a.token+more', long, long.slice(0, 20)]);
	expect(redact(`a.token+more a-token secret ${long}`)).toBe('[secret] a-token [secret] [secret]');
});

test.each([
	['a form', 'open+sesame%2F%3C2%3E%3F'],
	["Python's URLs", 'open%20sesame/%3C2%3E%3F'],
	["PHP's JSON", 'open sesame\\/<2>?'],
	['HTML', 'open sesame/&lt;2&gt;?'],
	['base64', btoa('open sesame/<2>?')],
	['base64url', base64url('open sesame/<2>?')],
])('a secret is masked as it is written for %s', (_form, text) => {
	expect(redactor(['open sesame/<2>?'])(`key=${text}.`)).toBe('key=[secret].');
});

test('a file in base64 stays whole, although its text begins with a password', () => {
	const file = btoa('postgres1 is the name of the host');
	expect(redactor(['postgres1'])(file)).toBe(file);
});

test.each([
	['{"password": "root"}', '{"password": "[secret]"}'],
	['DB_PASSWORD=root\nUSER=root', 'DB_PASSWORD=[secret]\nUSER=root'],
	['Refused Bearer root.', 'Refused Bearer [secret].'],
	['mysql://root:root@db/root', 'mysql://root:[secret]@db/root'],
	['The root cause. token: roots', 'The root cause. token: roots'],
	['{"has_token": true}', '{"has_token": true}'],
])('a short secret is masked only where it is called one: %j', (text, masked) => {
	expect(redactor(['root', 'true'])(text)).toBe(masked);
});
