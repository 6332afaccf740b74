import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ServedTool } from '../standIns/mcpServer';

/** Real servers' lists of tools are other people's data, and not in this repository. */
export const REFERENCE = process.env.MCP_INSIGHT_REFERENCE;

export function toolsOfCatalog(name: string): ServedTool[] {
	if (!REFERENCE) throw new Error(`Set MCP_INSIGHT_REFERENCE to read the catalog ${name}`);
	return JSON.parse(readFileSync(join(REFERENCE, 'catalogs', `${name}.json`), 'utf8')).tools;
}
