import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { keyOf, run, say } from './cache.mjs';

const STAMP = 'node_modules/.installed-lockfile';

export function ensureDependencies(env) {
	const key = keyOf(readFileSync('package-lock.json'));
	if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === key) return;
	say("Installing the package's dependencies (about a minute)…");
	run('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { env });
	writeFileSync(STAMP, key);
}
