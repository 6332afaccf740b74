import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cached, run, say } from './cache.mjs';

function fromCondaForge() {
	const folder = cached('node24-conda', (draft) => {
		say('Installing Node 24, which n8n needs, from conda-forge (once)…');
		run('micromamba', [
			'create',
			'-y',
			'-q',
			'-p',
			join(draft, 'env'),
			'--override-channels',
			'-c',
			'conda-forge',
			'nodejs=24',
		]);
	});
	return join(folder, 'env');
}

function fromNpm() {
	const binary = `node-${process.platform === 'darwin' && process.arch === 'arm64' ? 'bin-' : ''}${process.platform}-${process.arch}`;
	const folder = cached('node24-npm', (draft) => {
		say('Installing Node 24, which n8n needs, from npm (once)…');
		writeFileSync(join(draft, 'package.json'), '{}');
		// This is what the package `node` installs, in an install script.
		run('npm', ['install', '--ignore-scripts', '--loglevel=error', `${binary}@24`], { cwd: draft });
	});
	return join(folder, 'node_modules', binary);
}

function node24Prefix() {
	if (Number(process.versions.node.split('.')[0]) >= 24)
		return dirname(dirname(realpathSync(process.execPath)));
	return spawnSync('micromamba', ['--version']).status === 0 ? fromCondaForge() : fromNpm();
}

/** This process's environment, with Node 24 first on the path and its headers for native modules. */
export function node24Environment() {
	const prefix = node24Prefix();
	const headers = existsSync(join(prefix, 'include/node'))
		? { npm_config_nodedir: prefix, CPATH: join(prefix, 'include') }
		: {};
	return { ...process.env, ...headers, PATH: join(prefix, 'bin') + delimiter + process.env.PATH };
}
