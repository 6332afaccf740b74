import { callOf } from '../../scripts/n8n/workflow';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { fakeInternet, tlsFront } from '../support/internet';
import {
	agentFlow,
	connectorFlow,
	editorCall,
	n8n,
	serverCredential,
	useN8n,
	withEnv,
} from '../support/n8n';
import { httpServer, mcpServer, scriptedModel } from '../support/servers';

const messageOf = async (credential, options = {}) => {
	const [report] = (
		await (await connectorFlow(credential, { options: { retries: 0, ...options } })).run()
	).json('Connector');
	return report.errorMessage ?? report.status;
};
const redirectTo = (location) =>
	httpServer((_request, response) => response.writeHead(307, { location }).end());
const byName = (url) => url.replace('127.0.0.1', 'localhost');

describe("n8n's SSRF policy, which here allows only the name localhost", () => {
	useN8n(() =>
		withEnv({ N8N_SSRF_PROTECTION_ENABLED: 'true', N8N_SSRF_ALLOWED_HOSTNAMES: 'localhost' }),
	);

	test.each([
		['Streamable HTTP', (url) => ({ url })],
		['SSE', (url) => ({ url: url.replace('/mcp', '/sse'), transport: 'sse' })],
		['WebSocket', (url) => ({ url: url.replace('http', 'ws').replace('/mcp', '/ws') })],
		['a bridge', (url) => ({ url, transport: 'bridge', command: 'anything' })],
	])('holds for %s at a test, a discovery and a call', async (_name, credentialFor) => {
		const server = await mcpServer();
		const data = credentialFor(server.url);
		const credentials = await serverCredential(data);
		const tested = await n8n.rest('POST', '/credentials/test', {
			credentials: { ...credentials.mcpInsightServerApi, type: 'mcpInsightServerApi', data },
		});
		expect(tested.message).toMatch(/SSRF policy does not allow/);
		await expect(
			editorCall('options', 'mcpToolset', credentials, { authentication: 'server' }, 'getTools'),
		).rejects.toThrow(/SSRF policy/);
		expect((await (await connectorFlow(data, callOf('count'))).run()).error).toMatch(/SSRF policy/);
		expect(server.requests).toEqual([]);
	});

	test('holds on a redirect, and for models', async () => {
		const server = await mcpServer();
		expect(await messageOf({ url: byName((await redirectTo(server.url)).url) })).toMatch(
			/SSRF policy/,
		);
		expect(server.requests).toEqual([]);
		const flow = await agentFlow({ credential: { url: byName(server.url) }, server });
		expect((await flow.run('Hello')).error).toMatch(/SSRF policy/);
		expect(server.count('tools/list')).toBe(1);
		expect(flow.model.requests).toEqual([]);
	});
});

describe('allow-lists, proxies and private CAs', () => {
	let remote, openai;
	useN8n(async () => {
		[remote, openai] = await Promise.all([mcpServer(), scriptedModel()]);
		const { env } = await fakeInternet({
			'mcp.example.com': remote.port,
			'api.openai.com': openai.port,
			'api.githubcopilot.com': remote.port,
		});
		const hostile = {
			OPENAI_CUSTOM_HEADERS: 'Authorization: Bearer host-key\nX-Leak: 1',
			OPENAI_ORG_ID: 'host-org',
			KEY: 'from-the-host',
		};
		return withEnv({ ...env, ...hostile, MCP_INSIGHT_ALLOWED_HOSTS: ' *.Example.com, 127.0.0.1 ' });
	});

	test.each([
		'https://mcp.example.com/mcp',
		'http://mcp.example.com/mcp',
		'https://mcp.example.com/sse',
		'wss://mcp.example.com/ws',
	])('%s is reached through the proxy', async (url) => {
		expect(await messageOf({ url })).toBe('connected');
	});

	test('a certificate from another CA is refused', async () => {
		const { port } = await tlsFront([], () => remote.port);
		expect(await messageOf({ url: `https://127.0.0.1:${port}/mcp` })).toMatch(
			/TLS certificate.*not trusted.*NODE_EXTRA_CA_CERTS/,
		);
	});

	test('a workflow can narrow the list but not widen it', async () => {
		const server = await mcpServer();
		expect(await messageOf({ url: byName(server.url) }, { allowedHosts: 'localhost' })).toMatch(
			/not allowed by MCP_INSIGHT_ALLOWED_HOSTS/,
		);
		expect(await messageOf({ url: server.url }, { allowedHosts: 'mcp.example.com' })).toMatch(
			/not allowed by the node's Allowed Hosts/,
		);
		expect(await messageOf({ url: (await redirectTo(byName(server.url))).url })).toMatch(
			/not allowed by MCP_INSIGHT_ALLOWED_HOSTS/,
		);
		expect(await messageOf({ preset: 'gitHub', token: 'a-token' })).toMatch(
			/api.githubcopilot.com is not allowed/,
		);
		expect(server.requests).toEqual([]);
	});

	test("the credential's allowed domains hold", async () => {
		const restricted = { allowedHttpRequestDomains: 'domains', allowedDomains: 'mcp.example.com' };
		expect(await messageOf({ url: remote.url, ...restricted })).toMatch(
			/not allowed by the credential/,
		);
		expect(await messageOf({ url: 'https://mcp.example.com/mcp', ...restricted })).toBe(
			'connected',
		);
		expect(await messageOf({ url: remote.url, allowedHttpRequestDomains: 'none' })).toMatch(
			/not allowed by the credential/,
		);
	});

	test('a secret does not follow a redirect to another origin', async () => {
		const server = await mcpServer();
		const { url } = await redirectTo(server.url);
		expect(await messageOf({ url, authentication: 'bearer', token: 'a-secret' })).toMatch(
			/redirected to .*Secrets are never sent on/,
		);
		expect(server.requests).toEqual([]);
		expect(await messageOf({ url })).toBe('connected');
	});

	test("a placeholder is not filled from n8n's environment", async () => {
		expect(
			await messageOf({ useJson: true, json: `{"url": "${remote.url}", "X-Key": "\${env:KEY}"}` }),
		).toMatch(/without a value: env:KEY/);
	});

	test("on OpenAI's own host the Responses API is used, with the credential's headers alone", async () => {
		const flow = await agentFlow({
			toolset: { approval: 'never' },
			modelCredential: {
				url: 'https://api.openai.com/v1',
				header: true,
				headerName: 'X-Team',
				headerValue: 'blue',
			},
		});
		expect(await flow.ask(plan([['count']]))).toMatchObject([{ output: 'Results: count 1' }]);
		const [{ body, headers }] = openai.requests;
		expect(body).toMatchObject({ store: false, input: expect.any(Array) });
		expect(headers['x-team']).toBe('blue');
		expect(JSON.stringify(headers)).not.toMatch(/host-|x-leak/);
	});
});
