import { join } from 'node:path';
import { cached, keyOf, run, say } from './cache.mjs';

/** pydocket runs FastMCP's tasks. */
const PACKAGES = ['python=3.11', 'fastmcp=3.1.0', 'pydocket=0.18.2'];

const folder = cached(`fastmcp-${keyOf(PACKAGES.join())}`, (draft) => {
	say('Installing FastMCP from conda-forge (once: about a minute)…');
	const channel = ['--override-channels', '--channel', 'conda-forge'];
	run('micromamba', [
		'create',
		'--yes',
		'--quiet',
		'--prefix',
		join(draft, 'env'),
		...channel,
		...PACKAGES,
	]);
});

// The environment's scripts name the folder that it was built in, so only Python itself is used.
process.stdout.write(join(folder, 'env', 'bin', 'python'));
