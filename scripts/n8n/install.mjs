import { execFileSync } from 'node:child_process';
import {
	cpSync,
	mkdirSync,
	readFileSync,
	renameSync,
	rmSync,
	symlinkSync,
	writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { cached, keyOf, run, say } from '../setup/cache.mjs';

const HOST = 'scripts/n8n/host';
const CHAT_VERSION = '1.37.0';
const QUIET = ['--loglevel=error'];

/** The flags of n8n's own installer for community packages. */
const INSTALLER_FLAGS = [
	'--audit=false',
	'--fund=false',
	'--bin-links=false',
	'--install-strategy=shallow',
	'--ignore-scripts=true',
	'--package-lock=false',
];

/** The folder of the pinned n8n, or the one that MCP_INSIGHT_N8N names. */
function installN8n() {
	const key = `${keyOf(readFileSync(join(HOST, 'package-lock.json')))}-abi${process.versions.modules}`;
	return (
		process.env.MCP_INSIGHT_N8N ??
		cached(`n8n-${key}`, (draft) => {
			cpSync(HOST, draft, { recursive: true });
			say('Installing n8n (once: 3 GB, about two minutes)…');
			run('npm', ['ci', '--ignore-scripts', ...QUIET], { cwd: draft });
			say("Building n8n's SQLite driver (once: about a minute)…");
			run('npm', ['rebuild', 'sqlite3', ...QUIET], {
				cwd: draft,
				env: { ...process.env, JOBS: 'max' },
			});
		})
	);
}

/** The widget that n8n's hosted chat page loads from a CDN. */
export function installChatWidget() {
	return cached(`chat-${CHAT_VERSION}`, (draft) => {
		run('npm', ['pack', '--silent', `@n8n/chat@${CHAT_VERSION}`], { cwd: draft });
		run('tar', ['-xzf', `n8n-chat-${CHAT_VERSION}.tgz`, '--strip-components=1'], { cwd: draft });
	});
}

/**
 * Builds the package in `source`, and returns the path of its tarball in `folder`.
 * @param {string} folder
 */
function pack(folder, source = '.') {
	say('Building the package…');
	run('npm', ['run', '--silent', 'build'], { cwd: source });
	const output = execFileSync(
		'npm',
		['pack', '--silent', '--ignore-scripts', '--pack-destination', folder],
		{ cwd: source, encoding: 'utf8' },
	);
	const [name] = output.trim().split('\n').slice(-1);
	return join(folder, name);
}

/**
 * Unpacks a tarball as n8n's installer does: without its dev, peer and optional dependencies.
 * @param {string} tarball
 * @param {string} folder
 */
function unpack(tarball, folder) {
	mkdirSync(folder, { recursive: true });
	run('tar', ['-xzf', tarball, '-C', folder, '--strip-components=1']);
	const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
	for (const key of ['devDependencies', 'peerDependencies', 'optionalDependencies'])
		delete manifest[key];
	writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
	return manifest;
}

/** @param {string} folder */
function installDependencies(folder) {
	run('npm', ['install', ...INSTALLER_FLAGS, ...QUIET], { cwd: folder });
}

/**
 * All that n8n's installer does with a tarball, with nothing from the cache.
 * @param {string} tarball
 * @param {string} folder
 */
export function installTarball(tarball, folder) {
	unpack(tarball, folder);
	installDependencies(folder);
}

/**
 * Installs a tarball with its dependencies from the cache.
 * @param {string} tarball
 * @param {string} folder
 */
function installWithCache(tarball, folder) {
	rmSync(folder, { recursive: true, force: true });
	const manifest = unpack(tarball, folder);
	const dependencies = cached(
		`dependencies-${keyOf(JSON.stringify(manifest.dependencies))}`,
		(draft) => {
			say("Installing the package's dependencies as n8n would (once)…");
			writeFileSync(join(draft, 'package.json'), JSON.stringify(manifest));
			installDependencies(draft);
		},
	);
	symlinkSync(join(dependencies, 'node_modules'), join(folder, 'node_modules'));
}

/**
 * Installs the package as it was at a commit, built with that commit's own lockfile.
 * @param {string} commit
 * @param {string} folder
 */
export function installCommit(commit, folder) {
	const build = cached(`build-${commit}`, (draft) => {
		say(`Building commit ${commit}, which needs the repository's history (once)…`);
		const source = join(draft, 'source');
		mkdirSync(source);
		run('git', ['archive', '--output', join(source, 'source.tar'), commit]);
		run('tar', ['-xf', 'source.tar'], { cwd: source });
		run('npm', ['ci', '--ignore-scripts', '--include=dev', ...QUIET], { cwd: source });
		renameSync(pack(draft, source), join(draft, 'package.tgz'));
		rmSync(source, { recursive: true });
	});
	installWithCache(join(build, 'package.tgz'), folder);
}

/**
 * Installs everything that an instance needs, in `folder`.
 * @param {string} folder
 */
export function prepare(folder) {
	const n8nFolder = installN8n();
	const packageFolder = join(folder, 'package');
	const tarball = pack(folder);
	installWithCache(tarball, packageFolder);
	return { n8nFolder, packageFolder, tarball };
}

/**
 * The folder from which this n8n starts quickly.
 * @param {string} n8nFolder
 */
export function warmUp(n8nFolder) {
	const madeFrom = [join(n8nFolder, 'node_modules/n8n/package.json'), 'scripts/n8n/instance.ts'];
	const key = keyOf(
		[n8nFolder, process.version, ...madeFrom.map((file) => readFileSync(file))].join(),
	);
	return cached(`warm-${key}`, (draft) => {
		say("Migrating n8n's database and compiling its code (once: under a minute)…");
		run(process.execPath, ['--import', 'tsx', 'scripts/n8n/warmUp.ts', n8nFolder, draft]);
	});
}
