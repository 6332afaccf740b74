import type { IDataObject, ILoadOptionsFunctions, INodePropertyOptions } from 'n8n-workflow';
import { pinOf } from '../../core/calls/policy';
import { systemClock } from '../../core/clock';
import type { Tool } from '../../core/mcp/catalog';
import { serverNames } from '../../core/mcp/config/fromCredential';
import { withOwnSession } from '../../core/mcp/connectionTest';
import type { ServerClient } from '../../core/mcp/serverClient';
import { markup } from '../../core/review/html';
import { excerpt } from '../../core/text';
import { withResources } from '../../core/tools/resourceSource';
import { serverSource } from '../../core/tools/serverSource';
import { credentialTypeFor, endpointFor } from './endpoint';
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

export async function getPinnedTools(
	context: ILoadOptionsFunctions,
): Promise<INodePropertyOptions[]> {
	return (await currentTools(context)).map((tool) =>
		option(tool.name, tool.description, pinOf(tool)),
	);
}

export async function getPrompts(context: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
	const prompts = await withServer(context, (client) => client.list('prompts'));
	return prompts.map(({ name, description }) => option(name, description));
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
