import { CREDENTIAL_BLANKING_VALUE as MASK, CREDENTIAL_EMPTY_VALUE } from 'n8n-workflow';
import { serverFromCredential, serverNames } from '../../core/mcp/config/fromCredential';
import { McpInsightServerApi } from '../../credentials/McpInsightServerApi.credentials';

const url = 'https://example.com/mcp';
const bridge = { url, transport: 'bridge', command: 'server' };
const row = (name, value) => ({ name, value });
const tokenOf = (token) =>
	serverFromCredential({ url, authentication: 'bearer', token }).headers.authorization;

test('the form has no list whose secrets n8n would restore by their place', () => {
	const { properties } = new McpInsightServerApi();
	expect(properties.filter(({ typeOptions }) => typeOptions?.multipleValues)).toEqual([]);
});

test('a row replaces the one of its name that 0.1.0 stored, and the others stay', () => {
	const values = [row('api-key', 'old'), row('B', '${API_KEY}')];
	const variables = { variables: { values }, variableRows: { row2: row('API_KEY', 'variable') } };
	expect(
		serverFromCredential({
			url,
			headers: { values },
			headerRows: { row3: row('API-Key', 'new') },
			...variables,
		}).headers,
	).toEqual({ 'api-key': 'new', b: 'variable' });
	expect(
		serverFromCredential({
			...bridge,
			environment: { values },
			environmentRows: { row1: row('api-key', 'new') },
			...variables,
		}).command.env,
	).toEqual({ 'api-key': 'new', B: 'variable' });
});

describe("text that is entered beside n8n's mask", () => {
	const json = `// ours\n{"mcpServers": {"desk": {"url": "${url}"}}}`;

	test.each([
		[(text) => ({ url, authentication: 'apiKey', token: text }), 'key'],
		[(text) => ({ url, authentication: 'basic', user: 'u', password: text }), 'password'],
		[(text) => ({ preset: 'gitHub', token: text }), 'token'],
		[(text) => ({ ...bridge, token: text }), 'token'],
		[(text) => ({ useJson: true, json: text }), json],
		[(text) => ({ url, headerRows: { row1: row('A', text) } }), 'value'],
		[(text) => ({ url, headers: { values: [row('A', text)] } }), 'value'],
		[(text) => ({ ...bridge, environmentRows: { row1: row('A', text) } }), 'value'],
		[(text) => ({ url: `${url}/\${A}`, variableRows: { row1: row('A', text) } }), 'value'],
	])('is the new value of masked field %#', (fieldsWith, text) => {
		const expected = serverFromCredential(fieldsWith(text));
		for (const entered of [MASK + text, text + MASK, CREDENTIAL_EMPTY_VALUE + text]) {
			expect(serverFromCredential(fieldsWith(entered))).toEqual(expected);
		}
	});

	test('is found wherever the cursor stood', () => {
		for (let at = 0; at <= MASK.length; at++) {
			const entered = MASK.slice(0, at) + json + MASK.slice(at);
			expect(serverNames({ useJson: true, json: entered })).toEqual(['desk']);
		}
		expect(tokenOf(`${MASK}token-6`)).toBe('Bearer token-6');
		expect(tokenOf(`__token${MASK}`)).toBe('Bearer __token');
	});

	test.each([
		['nothing is left', `${MASK} `],
		['its end was deleted', `${MASK.slice(0, -3)}token`],
		['its start was deleted', `token${MASK.slice(9)}`],
		['it could be read in two ways', MASK.replace('e5362', 'e5362btoken')],
	])('is refused when %s', (_case, token) => {
		expect(() => tokenOf(token)).toThrow(/token was typed over in part/);
	});
});
