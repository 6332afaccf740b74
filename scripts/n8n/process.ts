import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runInThisContext } from 'node:vm';
import { until } from '../standIns/http';

const running = new Set<ChildProcess>();

function killGroup(child: ChildProcess): void {
	// n8n starts a task runner, which is in the same group.
	if (running.delete(child)) process.kill(-(child.pid as number), 'SIGKILL');
}

// Jest runs tests with a copy of `process` that never emits.
const realProcess = runInThisContext('process') as NodeJS.Process;
realProcess.once('exit', () => running.forEach(killGroup));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
	realProcess.on(signal, () => realProcess.exit(130));

/** The path of the first of these programs that is installed. */
export function findProgram(...names: string[]): string | undefined {
	const folders = (process.env.PATH ?? '').split(delimiter);
	return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export interface Program {
	pid: number;
	log(): string;
	/** As `kill -9` does. */
	kill(): Promise<void>;
	/** Lets it shut down properly. */
	end(): Promise<void>;
}

/** Starts a program with its output in a file, and waits until it is ready. It ends with this process. */
export async function startProgram(
	[command, ...args]: string[],
	{
		env,
		logFile,
		isReady,
		...user
	}: {
		env?: NodeJS.ProcessEnv;
		logFile: string;
		isReady(): Promise<unknown>;
		uid?: number;
		gid?: number;
		cwd?: string;
	},
): Promise<Program> {
	const output = openSync(logFile, 'a');
	const child = spawn(command, args, {
		env,
		detached: true,
		stdio: ['ignore', output, output],
		...user,
	});
	running.add(child);
	const exited = once(child, 'exit').then(() => running.delete(child));
	const program = {
		pid: child.pid as number,
		log: () => readFileSync(logFile, 'utf8'),
		async kill() {
			killGroup(child);
			await exited;
		},
		async end() {
			child.kill();
			await exited;
		},
	};
	const check = (): Promise<unknown> =>
		running.has(child)
			? isReady().catch(() => false)
			: Promise.reject(new Error(`${command} stopped:\n${program.log().slice(-3_000)}`));
	await until(`${command} to start`, check, 240_000, 200).catch(async (error) => {
		await program.kill();
		throw error;
	});
	return program;
}
