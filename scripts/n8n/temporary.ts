import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sparePort } from '../standIns/http';
import { prepare } from './install.mjs';
import { type Installation, N8n } from './instance';

/** Builds the package and starts an n8n with it. Both are gone when this process exits. */
export async function startTemporaryN8n({
	env,
	preferredPort,
}: { env?: Record<string, string>; preferredPort?: number } = {}): Promise<
	N8n & { installation: Installation }
> {
	const home = mkdtempSync(join(tmpdir(), 'mcp-insight-'));
	process.once('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
	const installation = prepare(home);
	// Only now, since another program may take the port during the install.
	const port = await sparePort(preferredPort).catch(() => undefined);
	console.error('Starting n8n…');
	return Object.assign(await N8n.start(installation, { env, port, home }), { installation });
}
