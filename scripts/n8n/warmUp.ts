// Starts n8n once, and leaves in a folder what makes later starts quick: a migrated database and compiled code.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { N8n } from './instance';

async function warmUp(n8nFolder: string, folder: string): Promise<void> {
	const env = { NODE_COMPILE_CACHE: join(folder, 'compiled') };
	const n8n = await N8n.startWithoutOwner({ n8nFolder }, { env });
	// Only a proper end writes out the compiled code, and the database's log.
	await n8n.main.end();
	copyFileSync(join(n8n.home, '.n8n/database.sqlite'), join(folder, 'database.sqlite'));
	await n8n.stop();
}

void warmUp(process.argv[2], process.argv[3]);
