import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startProgram } from '../n8n/process';
import { sparePort } from './http';

export interface DbHub {
	/** Its MCP endpoint. */
	url: string;
	close(): Promise<void>;
}

const PROGRAM = resolve(__dirname, '../../node_modules/@bytebase/dbhub/dist/index.js');

/** Only a configuration file can make DBHub's SQL tool read-only. */
function configuration(database: string, isReadOnly: boolean): string {
	return `
[[sources]]
id = "database"
dsn = ${JSON.stringify(`sqlite://${resolve(database)}`)}

[[tools]]
name = "execute_sql"
source = "database"
readonly = ${isReadOnly}

[[tools]]
name = "search_objects"
source = "database"
`;
}

/** The real DBHub on loopback, with the tools `execute_sql` and `search_objects` for one SQLite file. */
export async function startDbHub(
	database: string,
	{ isReadOnly = false, port = 0, parent = tmpdir() } = {},
): Promise<DbHub> {
	const folder = await mkdtemp(join(parent, 'mcp-insight-dbhub-'));
	await writeFile(join(folder, 'dbhub.toml'), configuration(database, isReadOnly));
	const address = { host: '127.0.0.1', port: await sparePort(port) };
	const origin = `http://${address.host}:${address.port}`;
	const flags = Object.entries({ ...address, transport: 'http', config: 'dbhub.toml' }).map(
		([name, value]) => `--${name}=${value}`,
	);
	const program = await startProgram([process.execPath, PROGRAM, ...flags], {
		// It would take a database or an SSH host from the environment, or from a .env file beside it.
		env: {},
		cwd: folder,
		logFile: join(folder, 'log'),
		isReady: () => fetch(`${origin}/healthz`),
	});
	return {
		url: `${origin}/mcp`,
		async close() {
			await program.kill();
			await rm(folder, { recursive: true, force: true });
		},
	};
}
