import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export async function run(command, args, options = {}) {
	const { stdout } = await promisify(execFile)(command, args, { maxBuffer: 2 ** 24, ...options });
	return stdout.trim();
}

/** Calls a function of the install script, which blocks while npm runs, in a process of its own. */
export const install = (name, ...args) =>
	run(process.execPath, [
		'-e',
		`import('./scripts/n8n/install.mjs').then((script) => console.log(script.${name}(...${JSON.stringify(args)})))`,
	]);
