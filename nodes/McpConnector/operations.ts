import { systemClock } from '../../core/clock';
import { type JsonObject, readJsonObject } from '../../core/json';
import { describeSetAside, fingerprint } from '../../core/mcp/catalog';
import { addressOf } from '../../core/mcp/config/server';
import { testConnection } from '../../core/mcp/connectionTest';
import { promptArguments, readPrompt, readResource } from '../../core/mcp/contents';
import type { ServerClient } from '../../core/mcp/serverClient';
import { markChanges } from '../../core/mcp/toolChanges';
import { rawParameter } from '../shared/expressions';
import { readCall } from './callTool';
import { type Item, type Operation, type Output, requiredLocator } from './item';
import { readArguments } from './readArguments';

function reading(read: (client: ServerClient, item: Item) => Promise<Output[]>): Operation {
	return (item) => async () => ({
		mayOverlap: true,
		run: async () => read(await item.client(), item),
	});
}

function listing(kind: Parameters<ServerClient['list']>[0]): Operation {
	return reading(async (client) => (await client.list(kind)).map((json) => ({ json })));
}

async function listTools(
	client: ServerClient,
	{ context, options, warn }: Item,
): Promise<Output[]> {
	const { config } = client.endpoint;
	const { tools, setAside } = await client.listTools();
	for (const tool of setAside) warn(describeSetAside(config.name, tool));
	// Before anything is saved, the option's expression finds nothing.
	if (rawParameter(context, 'options.savedFingerprints') !== null) {
		return markChanges(tools, readJsonObject(options.savedFingerprints, 'Saved Fingerprints')).map(
			(json) => ({ json }),
		);
	}
	if (!options.markChanges)
		return tools.map((tool) => ({ json: { ...tool, fingerprint: fingerprint(tool) } }));
	const saved = context.getWorkflowStaticData('node');
	const marked = markChanges(tools, (saved[addressOf(config)] ?? {}) as JsonObject);
	saved[addressOf(config)] = Object.fromEntries(
		tools.map((tool) => [tool.name, fingerprint(tool)]),
	);
	return marked.map((json) => ({ json }));
}

export const OPERATIONS: Record<string, Operation> = {
	'server.test':
		({ client, context }) =>
		async () => ({
			mayOverlap: true,
			run: async () => [
				{
					json: await testConnection(async () => (await client()).endpoint, {
						clock: systemClock,
						signal: context.getExecutionCancelSignal(),
					}),
				},
			],
		}),
	'tool.getAll': reading(listTools),
	'tool.call': readCall,
	'prompt.getAll': listing('prompts'),
	'prompt.get': reading(async (client, item) => {
		const args = readArguments(item, 'prompt');
		return [
			readPrompt(
				await client.getPrompt(requiredLocator(item, 'prompt', 'prompt'), promptArguments(args)),
			),
		];
	}),
	'resource.getAll': listing('resources'),
	'resource.getTemplates': listing('resourceTemplates'),
	'resource.read': reading(async (client, item) => [
		readResource(await client.readResource(requiredLocator(item, 'uri', 'resource'))),
	]),
};
