// The entry of `npm start`, `npm test` and the like. It needs only Node 20 and npm: it installs the
// rest, and then runs the task under the Node that n8n needs.
import { spawn } from 'node:child_process';
import { ensureDependencies } from './setup/dependencies.mjs';
import { node24Environment } from './setup/node24.mjs';

const script = (path) => ['--import', 'tsx', `scripts/${path}.ts`];
const TASKS = {
	demo: script('demo/main'),
	bench: script('bench/main'),
	screenshots: script('screenshots/main'),
	lint: ['scripts/lint/node_modules/eslint/bin/eslint.js', '.', '--max-warnings', '0'],
	test: ['--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js'],
};

const [task, ...args] = process.argv.slice(2);
const env = node24Environment();
ensureDependencies(env, "the package's dependencies", '.');
if (task === 'lint') ensureDependencies(env, 'the linter', 'scripts/lint');
const child = spawn('node', [...TASKS[task], ...args], { env, stdio: 'inherit' });
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
child.on('exit', (code) => process.exit(code ?? 1));
