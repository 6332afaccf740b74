import type { ServerClient } from '../mcp/serverClient';
import { sharedCatalog } from '../mcp/sharedCatalog';
import { asText } from '../text';
import { listResources, readResourceAsResult } from './resourceResults';
import { LIST_RESOURCES, READ_RESOURCE, withResourceTools } from './resourceTools';
import type { ToolSource } from './toolSource';

/** A server whose resources are two more tools, so that all that holds for a call holds for them. */
export function withResources(source: ToolSource, client: ServerClient): ToolSource {
	return {
		...source,
		catalog: sharedCatalog(async () => {
			const catalog = await source.catalog();
			const { capabilities } = await client.handshake();
			return withResourceTools(catalog, capabilities.includes('resources'));
		}),
		async call(tool, args, ...rest) {
			switch (tool.name) {
				case LIST_RESOURCES.name:
					return { kind: 'result', result: await listResources(client, asText(args.contains)) };
				case READ_RESOURCE.name:
					return { kind: 'result', result: await readResourceAsResult(client, asText(args.uri)) };
				default:
					return source.call(tool, args, ...rest);
			}
		},
	};
}
