// The entry of `npm start`, `npm test` and the like. It needs only Node and npm, and installs the rest.
import { spawn } from 'node:child_process';
import { ensureDependencies, requireNode } from './setup/dependencies.mjs';

/** @param {string} path */
const script = (path) => ['--import', 'tsx', `scripts/${path}.ts`];
/** @type {Record<string, string[]>} */
const TASKS = {
	demo: script('demo/main'),
	bench: script('bench/main'),
	screenshots: script('screenshots/main'),
	lint: ['scripts/lint/node_modules/eslint/bin/eslint.js', '.', '--max-warnings', '0'],
	test: ['--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js'],
};

const [task, ...args] = process.argv.slice(2);
requireNode();
ensureDependencies("the package's dependencies", '.');
if (task === 'lint') ensureDependencies('the linter', 'scripts/lint');
const child = spawn(process.execPath, [...TASKS[task], ...args], { stdio: 'inherit' });
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
	process.on(name, (signal) => child.kill(signal));
child.on('exit', (code) => process.exit(code ?? 1));
