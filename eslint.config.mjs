import { configWithoutCloudSupport } from './scripts/lint/n8nRules.mjs';

const off = (...rules) => Object.fromEntries(rules.map((rule) => [rule, 'off']));
const community = (...names) => names.map((name) => `@n8n/community-nodes/${name}`);
const forbidImports = (message, ...group) => ({
	'no-restricted-imports': ['error', { patterns: [{ group, message }] }],
});

const OUTSIDE_CORE = [
	'n8n-*',
	'@n8n/*',
	'**/nodes/**',
	'**/credentials/**',
	'**/scripts/**',
	'**/test/**',
];

export default [
	{ ignores: ['core/review/page/assets/bundle.js', 'core/report/assets'] },
	...configWithoutCloudSupport,
	{
		files: ['**/*.ts'],
		rules: off(
			// A fault becomes n8n's error once, in nodes/shared/nodeError.ts.
			...community('require-node-api-error'),
			// It bars MCP clients from verification for n8n Cloud, and this package is one.
			...community('no-mcp-protocol-client'),
		),
	},
	{
		files: ['{core,credentials,nodes,scripts}/**/*.ts'],
		rules: {
			'@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
		},
	},
	{
		files: ['core/**/*.ts'],
		rules: forbidImports('core knows nothing of n8n.', ...OUTSIDE_CORE),
	},
	{
		files: ['core/{liquid,mcp,models,net,report,schema}/**/*.ts'],
		rules: forbidImports(
			'This layer knows nothing of n8n, or of the run and its approvals.',
			...OUTSIDE_CORE,
			...['answer', 'calls', 'prompt', 'review', 'run', 'tools', 'waiting'].map(
				(name) => `**/${name}/**`,
			),
		),
	},
	{
		files: ['{credentials,nodes}/**/*.ts'],
		rules: {
			...forbidImports('Scripts and tests do not ship.', '**/scripts/**', '**/test/**'),
			// The rules read only literals, and these defaults and tests are shared between nodes.
			...off(
				...community('credential-test-required'),
				'n8n-nodes-base/node-param-default-missing',
				'n8n-nodes-base/node-param-default-wrong-for-boolean',
				'n8n-nodes-base/node-param-default-wrong-for-options',
			),
		},
	},
	{
		files: ['nodes/*/*.node.ts'],
		ignores: ['nodes/McpConnector/*'],
		// As a tool of another agent, a node would run calls that nobody approved.
		rules: off(...community('node-usable-as-tool')),
	},
	{
		files: ['nodes/WaitForApproval/*.node.ts'],
		// Its webhooks resume an execution, and are registered with no service.
		rules: off(...community('webhook-lifecycle-complete')),
	},
	{
		files: ['nodes/ApprovalPortal/*.node.ts'],
		rules: off(
			// Its address is registered with Slack and the sign-in provider by hand.
			...community('webhook-lifecycle-complete'),
			// It takes n8n's own Slack credential, the one that the messages are sent with.
			...community('no-credential-reuse', 'valid-credential-references'),
			// Sign-in and Slack's buttons can both be on, and each has its own secret.
			...community('single-credential-per-node'),
		),
	},
	{
		files: ['credentials/*.credentials.ts'],
		// The package has no public address yet.
		rules: off(
			...community('credential-documentation-url'),
			'n8n-nodes-base/cred-class-field-documentation-url-missing',
		),
	},
	{
		files: ['nodes/shared/serverProperties.ts'],
		// These are the names of credential types, and a server has a name and no ID.
		rules: off(
			...community('no-hardcoded-secrets'),
			'n8n-nodes-base/node-param-display-name-wrong-for-dynamic-options',
			'n8n-nodes-base/node-param-description-wrong-for-dynamic-options',
		),
	},
	{
		files: ['nodes/shared/credentialTest.ts'],
		// n8n gives a credential test `request`, and no `httpRequest`.
		rules: off(...community('no-deprecated-workflow-functions')),
	},
	{
		files: ['package.json'],
		rules: off(
			// The SDKs are runtime dependencies, and an install from git builds in "prepare".
			...community('no-runtime-dependencies', 'no-forbidden-lifecycle-scripts'),
			// The one override is for a development dependency, which n8n does not install.
			...community('no-overrides-field'),
			// The package has no public address or contact yet.
			...community('require-homepage', 'valid-author'),
			'n8n-nodes-base/community-package-json-author-missing',
		),
	},
	{
		files: ['{scripts,test}/**/*.ts'],
		rules: {
			// They print, start programs, and hold the keys of local stand-ins.
			...off('no-console', ...community('no-dangerous-functions', 'no-hardcoded-secrets')),
			// The resolver cannot follow this package's wildcard exports.
			'import-x/no-unresolved': ['error', { ignore: ['^@modelcontextprotocol/sdk/'] }],
		},
	},
	{
		files: ['**/*.{js,mjs,cjs}'],
		rules: {
			'no-unused-vars': 'error',
			'no-unreachable': 'error',
			'prefer-const': 'error',
			eqeqeq: 'error',
		},
	},
];
