import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const CACHE = join(
	process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
	'n8n-nodes-mcp-insight',
);

/** @param {string | Buffer} content */
export function keyOf(content) {
	return createHash('sha256').update(content).digest('hex').slice(0, 12);
}

/** @param {string} message */
export function say(message) {
	process.stderr.write(`${message}\n`);
}

/**
 * Runs a program with its output shown, and throws if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} options
 */
export function run(command, args, options = {}) {
	const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
	if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed`, { cause: error });
}

/**
 * A folder in the user's cache, which clones share. It appears only once it is complete.
 * @param {string} name
 * @param {(draft: string) => void} fill
 */
export function cached(name, fill) {
	const folder = join(CACHE, name);
	if (existsSync(folder)) return folder;
	mkdirSync(CACHE, { recursive: true });
	const draft = mkdtempSync(`${folder}.draft-`);
	try {
		fill(draft);
		if (!existsSync(folder)) renameSync(draft, folder);
	} finally {
		rmSync(draft, { recursive: true, force: true });
	}
	return folder;
}
