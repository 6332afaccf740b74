import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepare } from '../../scripts/n8n/install.mjs';

export default function globalSetup() {
	const folder = mkdtempSync(join(tmpdir(), 'mcp-insight-package-'));
	process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
	process.env.MCP_INSIGHT_INSTALLATION = JSON.stringify(prepare(folder));
}
