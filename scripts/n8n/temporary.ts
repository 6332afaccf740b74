import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepare } from './install.mjs';
import { type Installation, N8n } from './instance';

/** Builds the package and starts an n8n with it. Both are gone when this process exits. */
export async function startTemporaryN8n(
	options: { env?: Record<string, string>; port?: number } = {},
): Promise<N8n & { installation: Installation }> {
	const home = mkdtempSync(join(tmpdir(), 'mcp-insight-'));
	process.once('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
	const installation = prepare(home);
	console.error('Starting n8n…');
	return Object.assign(await N8n.start(installation, { ...options, home }), { installation });
}
