import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyOf, run, say } from './cache.mjs';

export function ensureDependencies(env, what, folder) {
	const key = keyOf(readFileSync(join(folder, 'package-lock.json')));
	const stamp = join(folder, 'node_modules/.installed-lockfile');
	if (existsSync(stamp) && readFileSync(stamp, 'utf8') === key) return;
	say(`Installing ${what} (once: under a minute)…`);
	run('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { env, cwd: folder });
	writeFileSync(stamp, key);
}
