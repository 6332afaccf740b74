import { addressOf } from '../mcp/config/server';
import { promptArguments, readPrompt } from '../mcp/contents';
import { textResult } from '../mcp/result';
import type { ServerClient } from '../mcp/serverClient';
import type { ToolSource } from './toolSource';
import type { Skill } from '../run/state';
import { sharedCatalog } from '../mcp/sharedCatalog';

/** An MCP server as the loop sees it, for the length of one pass. */
export function serverSource(client: ServerClient): ToolSource {
	const { config } = client.endpoint;
	return {
		name: config.name,
		description: config.description,
		address: addressOf(config),
		catalog: sharedCatalog(() => client.listTools()),
		call: (...request) => client.call(...request),
		carryOn: (tool, args, from, onProgress) => client.carryOn(tool, args, from, onProgress),
		listWarnings: client.listWarnings,
		instructions: async () => (await client.handshake()).instructions,
		async skills() {
			const prompts = (await client.list('prompts')) as Array<Partial<Skill>>;
			return prompts.map(({ name = '', description = '', arguments: args = [] }) => ({
				name,
				description,
				arguments: args,
			}));
		},
		async fetchSkill(name, args) {
			const { json, files } = readPrompt(await client.getPrompt(name, promptArguments(args)));
			return { ...textResult(json.text), files };
		},
		takeNotice: () => client.takeNotice(),
		takeRefusals: () => client.takeRefusals(),
	};
}
