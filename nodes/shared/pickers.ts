import type { IDataObject, ILoadOptionsFunctions, INodePropertyOptions } from 'n8n-workflow';
import { pinnedName, pinOf } from '../../core/calls/policy';
import { systemClock } from '../../core/clock';
import type { JsonObject } from '../../core/json';
import type { Tool } from '../../core/mcp/catalog';
import { serverNames } from '../../core/mcp/config/fromCredential';
import { withOwnSession } from '../../core/mcp/connectionTest';
import type { ServerClient } from '../../core/mcp/serverClient';
import { markup } from '../../core/review/html';
import { excerpt } from '../../core/text';
import { withResources } from '../../core/tools/resourceSource';
import { serverSource } from '../../core/tools/serverSource';
import { credentialTypeFor, endpointFor } from './endpoint';
import { readList } from './parameters';
import { SERVER_CREDENTIAL } from './serverProperties';

async function withServer<Result>(
	context: ILoadOptionsFunctions,
	use: (client: ServerClient) => Promise<Result>,
): Promise<Result> {
	const type = credentialTypeFor(context.getCurrentNodeParameter('authentication'));
	const options = (context.getCurrentNodeParameter('options') ?? {}) as IDataObject;
	const endpoint = endpointFor(context, type, await context.getCredentials(type), options);
	return withOwnSession(endpoint, { clock: systemClock }, use);
}

export async function currentTools(context: ILoadOptionsFunctions): Promise<Tool[]> {
	const readsResources = context.getCurrentNodeParameter('options.readResources');
	const { tools } = await withServer(context, (client) =>
		readsResources ? withResources(serverSource(client), client).catalog() : client.listTools(),
	);
	return tools;
}

/** The editor renders an option's description as HTML. */
function option(name: unknown, description: unknown, value = String(name)): INodePropertyOptions {
	return {
		name: String(name),
		value,
		description: markup`${excerpt(String(description ?? ''))}`.markup,
	};
}

export async function getTools(context: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
	return (await currentTools(context)).map(({ name, description }) => option(name, description));
}

/** For an entry that exempts nothing now. Without an option, the editor shows its value as "not supported". */
function outdatedPin(pin: string, tools: Tool[]): INodePropertyOptions {
	const name = pinnedName(pin);
	if (name === undefined)
		return option(`${pin} (not from this list)`, 'Remove this entry, and pick the tool.', pin);
	if (!tools.some((tool) => tool.name === name))
		return option(`${name} (the server no longer has it)`, 'You can remove this entry.', pin);
	return option(
		`${name} (the server changed it)`,
		'This entry no longer exempts the tool. If you trust the tool as it is now, pick it anew. Then remove this entry.',
		pin,
	);
}

export async function getPinnedTools(
	context: ILoadOptionsFunctions,
): Promise<INodePropertyOptions[]> {
	const tools = await currentTools(context);
	const current = tools.map((tool) => option(tool.name, tool.description, pinOf(tool)));
	const outdated = readList(context.getCurrentNodeParameter('options.neverAsk'))
		.filter((pin) => !current.some(({ value }) => value === pin))
		.map((pin) => outdatedPin(pin, tools));
	return [...outdated, ...current];
}

export function currentPrompts(context: ILoadOptionsFunctions): Promise<JsonObject[]> {
	return withServer(context, (client) => client.list('prompts'));
}

export async function getPrompts(context: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
	return (await currentPrompts(context)).map(({ name, description }) => option(name, description));
}

export async function getResources(
	context: ILoadOptionsFunctions,
): Promise<INodePropertyOptions[]> {
	const resources = await withServer(context, (client) => client.list('resources'));
	return resources.map(({ name, uri }) => option(name, uri, String(uri)));
}

export async function getServerNames(
	context: ILoadOptionsFunctions,
): Promise<INodePropertyOptions[]> {
	if (credentialTypeFor(context.getCurrentNodeParameter('authentication')) !== SERVER_CREDENTIAL)
		return [];
	const names = serverNames(await context.getCredentials(SERVER_CREDENTIAL));
	return names.filter(Boolean).map((name) => ({ name, value: name }));
}
