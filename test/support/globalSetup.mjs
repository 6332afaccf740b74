import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepare, warmUp } from '../../scripts/n8n/install.mjs';

export default function globalSetup() {
	const folder = mkdtempSync(join(tmpdir(), 'mcp-insight-'));
	process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
	// Whatever the tests leave goes with this folder, which Postgres's own user must be able to enter.
	chmodSync(folder, 0o755);
	process.env.TMPDIR = folder;
	const installation = prepare(folder);
	const warmFolder = warmUp(installation.n8nFolder);
	process.env.MCP_INSIGHT_INSTALLATION = JSON.stringify({ ...installation, warmFolder });
}
