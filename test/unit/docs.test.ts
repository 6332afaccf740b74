import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { McpInsightOAuth2Api } from '../../credentials/McpInsightOAuth2Api.credentials';
import { McpInsightOidcApi } from '../../credentials/McpInsightOidcApi.credentials';
import { McpInsightServerApi } from '../../credentials/McpInsightServerApi.credentials';
import { AiInsightAgent } from '../../nodes/AiInsightAgent/AiInsightAgent.node';
import { ApprovalPortal } from '../../nodes/ApprovalPortal/ApprovalPortal.node';
import { McpConnector } from '../../nodes/McpConnector/McpConnector.node';
import { McpToolset } from '../../nodes/McpToolset/McpToolset.node';
import { WaitForApproval } from '../../nodes/WaitForApproval/WaitForApproval.node';
import manifest from '../../package.json';

const PAGES = ['README.md', ...globSync('docs/*.md')];
const read = (page) => readFileSync(page, 'utf8');
const found = (page, pattern) => [...read(page).matchAll(pattern)].map((match) => match[1]);

test('every parameter and option is in the docs, under the name that the editor shows', () => {
	const docs = PAGES.map(read).join(' ').replace(/\s+/g, ' ');
	const nodes = [AiInsightAgent, ApprovalPortal, McpConnector, McpToolset, WaitForApproval].map(
		(Node) => new Node().description,
	);
	const fields = [
		...nodes,
		new McpInsightServerApi(),
		new McpInsightOAuth2Api(),
		new McpInsightOidcApi(),
	]
		.flatMap(({ properties }) => properties)
		.flatMap((field) => (field.type === 'collection' ? field.options : field))
		.filter(({ type, name }) => type !== 'notice' && !['token', 'allowedDomains'].includes(name));
	expect(
		fields.map(({ displayName }) => displayName).filter((name) => !docs.includes(name)),
	).toEqual([]);
});

test.each(PAGES)('the links and npm commands of %s exist', (page) => {
	const links = found(page, /(?:\]\(|src=")([^)#"]+)/g).map((link) => join(dirname(page), link));
	expect(links.filter((link) => !existsSync(link))).toEqual([]);
	expect(found(page, /npm run (\w+)/g).filter((script) => !manifest.scripts[script])).toEqual([]);
});

test('every JSON configuration in the docs gives a server', () => {
	const variables = { values: [{ name: 'TOKEN', value: 'a-token' }] };
	const urls = found('docs/servers.md', /`(\{".*?\})`/g).map(
		(json) => serverFromCredential({ useJson: true, json, variables }).url,
	);
	expect(new Set(urls)).toEqual(new Set(['https://example.com/mcp', 'http://bridge:3000/']));
});
