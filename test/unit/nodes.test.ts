import { execFileSync } from 'node:child_process';
import { McpInsightOidcApi } from '../../credentials/McpInsightOidcApi.credentials';
import { McpInsightServerApi } from '../../credentials/McpInsightServerApi.credentials';
import { AiInsightAgent } from '../../nodes/AiInsightAgent/AiInsightAgent.node';
import { RunStore } from '../../nodes/AiInsightAgent/runStore';
import { ApprovalPortal } from '../../nodes/ApprovalPortal/ApprovalPortal.node';
import { McpConnector } from '../../nodes/McpConnector/McpConnector.node';
import { McpToolset } from '../../nodes/McpToolset/McpToolset.node';
import { WaitForApproval } from '../../nodes/WaitForApproval/WaitForApproval.node';
import manifest from '../../package.json';

const defaults = (properties) =>
	Object.fromEntries(properties.toReversed().map(({ name, default: value }) => [name, value]));

test.each([
	[
		McpConnector,
		'mcpConnector',
		{
			resource: 'server',
			operation: 'test',
			inputMode: 'fields',
			argumentsJson: '{}',
			tool: { value: '' },
		},
	],
	[ApprovalPortal, 'approvalPortal', { path: 'approvals', signIn: false, slackButtons: false }],
	[McpToolset, 'mcpToolset', { approval: 'always' }],
	[
		AiInsightAgent,
		'aiInsightAgent',
		{ provider: 'openai', model: { value: '' }, question: expect.any(String) },
	],
	[
		WaitForApproval,
		'waitForApproval',
		{ channel: 'email', timeout: 60, fromEmail: '', toEmail: '', operation: 'sendAndWait' },
	],
])('the names and defaults that workflows store: %p', (Node, name, expected) => {
	const { description } = new Node();
	expect(description.name).toBe(name);
	expect([description.version].flat()).toContain(1);
	expect(defaults(description.properties)).toMatchObject(expected);
});

test("the agent's panel asks only for a provider, a model and a question", () => {
	const fields = new AiInsightAgent().description.properties.filter(
		({ type }) => type !== 'notice',
	);
	expect(fields.map(({ name }) => name)).toEqual([
		'provider',
		'credentials',
		'model',
		'question',
		'options',
	]);
});

test('every secret of the credential is a password field', () => {
	const fields = new McpInsightServerApi().properties.flatMap((field) => [
		field,
		...(field.options?.[0].values ?? []),
	]);
	const secrets = fields.filter(({ name }) =>
		['token', 'password', 'json', 'value'].includes(name),
	);
	expect(new Set(secrets.map(({ typeOptions }) => typeOptions.password))).toEqual(new Set([true]));
});

test('the sign-in credential hides its secret, and trusts only verified addresses at first', () => {
	const { properties } = new McpInsightOidcApi();
	expect(properties.find(({ name }) => name === 'clientSecret').typeOptions.password).toBe(true);
	expect(defaults(properties)).toMatchObject({ issuerUrl: '', clientId: '', trustUnmarked: false });
});

test('loading the nodes loads none of our dependencies', () => {
	const files = [...manifest.n8n.nodes, ...manifest.n8n.credentials].map((file) =>
		file.replace('dist', '.').replace(/\.js$/, '.ts'),
	);
	const script = `require('n8n-workflow'); const before = new Set(Object.keys(require.cache));
		for (const file of ${JSON.stringify(files)}) require(file);
		console.log(Object.keys(require.cache).filter((file) => !before.has(file) && file.includes('node_modules')).join())`;
	expect(
		execFileSync(process.execPath, ['--import', 'tsx', '-e', script], { encoding: 'utf8' }).trim(),
	).toBe('');
});

test.each([McpConnector, AiInsightAgent, WaitForApproval])(
	'on an n8n that is too old, %p says what is missing',
	async (Node) => {
		const context = {
			helpers: { getSecureEgressFilter() {} },
			getNode: () => ({ name: 'Node' }),
			getInputData: () => [],
			getExecuteData: () => ({}),
			runExecutionData: {},
			continueOnFail: () => false,
		};
		await expect(new Node().execute.call(context)).rejects.toMatchObject({
			message: expect.stringContaining('lacks onExecutionFinish'),
			description: expect.stringMatching(/Upgrade to n8n 2\.\d+/),
		});
	},
);

test('a run that a newer release parked is refused by name', () => {
	expect(
		() => new RunStore({ getContext: () => ({ runs: { a: { run: { version: 1_000 } } } }) }),
	).toThrow(/newer release/);
});
