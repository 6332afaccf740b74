import { execFile } from 'node:child_process';
import { resolve } from 'node:path';

/** docs/servers.md lists the other scenarios, each with the reason why it is not run. */
const SCENARIOS = [
	['initialize', '2025-11-25'],
	['tools_call', '2025-11-25'],
	['tools_call', '2026-07-28'],
	['elicitation-sep1034-client-defaults', '2025-11-25'],
	['sep-2322-client-request-state', '2026-07-28'],
	['sse-retry', '2025-11-25'],
	['request-metadata', '2026-07-28'],
	['http-standard-headers', '2026-07-28'],
	['http-custom-headers', '2026-07-28'],
	['http-invalid-tool-headers', '2026-07-28'],
	['json-schema-ref-no-deref', '2026-07-28'],
	['json-schema-2020-12-preservation', '2025-11-25'],
	['json-schema-2020-12-preservation', '2026-07-28'],
];

test.each(SCENARIOS)('the official conformance scenario %s at %s', async (scenario, revision) => {
	const client = 'node --import tsx test/support/conformanceClient.ts';
	const args = [
		'--require',
		resolve('test/support/loopbackOnly.cjs'),
		'node_modules/.bin/conformance',
		'client',
		'--command',
		client,
		'--scenario',
		scenario,
		'--spec-version',
		revision,
	];
	const { error, output } = await new Promise((done) =>
		execFile(process.execPath, args, (error, stdout, stderr) =>
			done({ error, output: stdout + stderr }),
		),
	);
	expect(output).toMatch(/Passed: [1-9]\d*\/\d+, 0 failed/);
	expect(error).toBeNull();
});
