import { type Catalog, fingerprint, type Tool } from '../mcp/catalog';
import { memo } from '../memo';
import type { StoredCatalog } from '../run/state';
import type { ToolSource } from '../tools/toolSource';

const toolsByName = new WeakMap<Catalog, Map<string, Tool>>();

/** Guarantee 2: the server's address and the tool's definition are still the ones that were shown. */
export async function changeSinceShown(
	source: ToolSource,
	stored: StoredCatalog,
	shown: Tool | undefined,
): Promise<string | undefined> {
	if (source.address !== stored.address) return "the server's address changed during the wait.";
	if (!shown) return undefined;
	const catalog = await source.catalog();
	const byName = (): Map<string, Tool> => new Map(catalog.tools.map((tool) => [tool.name, tool]));
	const now = memo(toolsByName, catalog, byName).get(shown.name);
	if (now && (now === shown || fingerprint(now) === fingerprint(shown))) return undefined;
	if (!stored.changed.includes(shown.name)) stored.changed.push(shown.name);
	return now
		? "the tool's definition changed during the wait."
		: 'the server removed the tool during the wait.';
}
