import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { usage } from '../../core/models/usage';
import { McpInsightOAuth2Api } from '../../credentials/McpInsightOAuth2Api.credentials';
import { McpInsightOidcApi } from '../../credentials/McpInsightOidcApi.credentials';
import { McpInsightServerApi } from '../../credentials/McpInsightServerApi.credentials';
import { AiInsightAgent } from '../../nodes/AiInsightAgent/AiInsightAgent.node';
import { mailParts } from '../../nodes/AiInsightAgent/mailParts';
import { ApprovalPortal } from '../../nodes/ApprovalPortal/ApprovalPortal.node';
import { McpConnector } from '../../nodes/McpConnector/McpConnector.node';
import { McpToolset } from '../../nodes/McpToolset/McpToolset.node';
import { DECISION_FIELDS } from '../../nodes/WaitForApproval/outputs';
import { WaitForApproval } from '../../nodes/WaitForApproval/WaitForApproval.node';
import manifest from '../../package.json';
import { accepted, loopWith, memorySource } from '../support/core';
import { plannedModel } from '../support/simulation';

const PAGES = ['README.md', ...globSync('docs/*.md')];
const read = (page) => readFileSync(page, 'utf8');
const found = (page, pattern) => [...read(page).matchAll(pattern)].map((match) => match[1]);
const exampleAnswer = () => JSON.parse(found('docs/firstWorkflow.md', /```json\n([^]*?)```/g)[0]);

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
		fields
			.map(({ displayName }) => displayName.replace(/^\w+: /, ''))
			.filter((name) => !docs.includes(name)),
	).toEqual([]);
});

/** The fields of an object type, read from its source, so that those which no run here sets count too. */
function fieldsOf(file, type) {
	const [declaration] = new RegExp(`^export type ${type} =[^]*?;\\n\\n`, 'm').exec(read(file));
	const code = declaration.replace(/\/\*[^]*?\*\//g, '');
	return [...code.matchAll(/(\w+)\??:/g)].map((match) => match[1]);
}

/** The names in the first column of the tables under a heading. */
function tabledFields(page, heading) {
	const section = read(page).split(`\n## ${heading}\n`)[1].split('\n## ')[0];
	const cells = section.match(/^\|[^|]+/gm).join('');
	return [...cells.matchAll(/`(\w+)`/g)].map((match) => match[1]);
}

describe('the docs explain exactly the fields of', () => {
	test('the Answer', async () => {
		const { fields: mailFields } = await mailParts(exampleAnswer(), 'an-answer');
		expect(new Set(tabledFields('docs/agent.md', 'The Answer'))).toEqual(
			new Set([
				...fieldsOf('core/answer/answer.ts', 'Answer'),
				...Object.keys(mailFields),
				'input',
			]),
		);
	});

	test("the Answer's usage", () => {
		expect(new Set(tabledFields('docs/models.md', 'Cost and budgets'))).toEqual(
			new Set(usage.keyof().options),
		);
	});

	test('an audit row', () => {
		expect(new Set(tabledFields('docs/approvals.md', 'The audit'))).toEqual(
			new Set(fieldsOf('core/calls/auditRow.ts', 'AuditRow')),
		);
	});

	test('an item on the Approval branch', () => {
		expect(new Set(tabledFields('docs/approvals.md', 'The items on the branch'))).toEqual(
			new Set([
				...fieldsOf('core/waiting/approval.ts', 'Purpose'),
				...fieldsOf('core/waiting/approval.ts', 'Approval'),
				...DECISION_FIELDS,
			]),
		);
	});
});

test('the example Answer has the fields of a real one', async () => {
	const loop = await loopWith({
		model: plannedModel,
		sources: [memorySource('Helpdesk', [{ name: 'close', inputSchema: { type: 'object' } }])],
		questions: [JSON.stringify({ turns: [[['close', {}]]] })],
	});
	await loop.pass((await loop.pass()).map(accepted));
	const shapeOf = (answer) => [answer, answer.usage, ...answer.toolCalls].map(Object.keys);
	expect(shapeOf(exampleAnswer())).toEqual(shapeOf(loop.answers()[0]));
});

test('the README lists every page, and the recipes every template', () => {
	const missingFrom = (page, pattern) =>
		globSync(pattern).filter((file) => !read(page).includes(`${file})`));
	expect(missingFrom('README.md', 'docs/*.md')).toEqual([]);
	expect(missingFrom('docs/recipes.md', 'workflows/*.json')).toEqual([]);
});

test.each(PAGES)('the headings that %s links to exist', (page) => {
	const anchorOf = (heading) =>
		heading
			.toLowerCase()
			.replace(/[^\w -]/g, '')
			.replaceAll(' ', '-');
	const broken = found(page, /\]\(([^)#]*#[^)]+)\)/g).filter((link) => {
		const [file, anchor] = link.split('#');
		const target = file ? join(dirname(page), file) : page;
		return !found(target, /^#+ (.+)/gm)
			.map(anchorOf)
			.includes(anchor);
	});
	expect(broken).toEqual([]);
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
