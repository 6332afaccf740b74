import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keyOf, run, say } from './cache.mjs';

export function requireNode() {
	const { engines } = JSON.parse(readFileSync('package.json', 'utf8'));
	const needed = Number(engines.node.replace('>=', ''));
	if (parseInt(process.versions.node) >= needed) return;
	say(`This needs Node.js ${needed} or newer, and is running on ${process.version}.`);
	process.exit(1);
}

/**
 * @param {string} what
 * @param {string} folder
 */
export function ensureDependencies(what, folder) {
	const key = keyOf(readFileSync(join(folder, 'package-lock.json')));
	const stamp = join(folder, 'node_modules/.installed-lockfile');
	if (existsSync(stamp) && readFileSync(stamp, 'utf8') === key) return;
	say(`Installing ${what} (once: under a minute)…`);
	run('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { cwd: folder });
	writeFileSync(stamp, key);
}
