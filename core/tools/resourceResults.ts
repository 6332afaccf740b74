import { isUtf8 } from 'node:buffer';
import { isObject, type JsonObject } from '../json';
import { readToolResult, textResult, type ToolResult } from '../mcp/result';
import type { ServerClient } from '../mcp/serverClient';

const LISTS = [
	{ kind: 'resources', heading: 'Resources' },
	{ kind: 'resourceTemplates', heading: 'Templates' },
] as const;

const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)(;|$)/i;

/** Icons and metadata are left out: they are large, and mean nothing to a model. */
function lineOf(entry: JsonObject): string {
	const { uri, uriTemplate, name, title, description, mimeType, size } = entry;
	return JSON.stringify({ uri, uriTemplate, name, title, description, mimeType, size });
}

function mentions(
	{ uri, uriTemplate, name, title, description }: JsonObject,
	wanted: string,
): boolean {
	return [uri, uriTemplate, name, title, description].some(
		(text) => typeof text === 'string' && text.toLowerCase().includes(wanted),
	);
}

export async function listResources(client: ServerClient, contains: string): Promise<ToolResult> {
	const wanted = contains.trim().toLowerCase();
	const sections: string[] = [];
	for (const { kind, heading } of LISTS) {
		const all = (await client.list(kind)).filter(isObject);
		const lines = all.filter((entry) => mentions(entry, wanted)).map(lineOf);
		sections.push([`${heading} (${lines.length} of ${all.length}):`, ...lines].join('\n'));
	}
	// The model must not take a list that was cut short for the whole.
	return textResult([...client.listWarnings, ...sections].join('\n'));
}

/** Servers send files such as CSV in Base64 too, which the model could not read. */
function withTextDecoded(resource: JsonObject, client: ServerClient): JsonObject {
	const { blob, ...rest } = resource;
	if (typeof blob !== 'string' || !TEXT_TYPE.test(String(resource.mimeType))) return resource;
	const bytes = Buffer.from(blob, 'base64');
	return isUtf8(bytes) ? { ...rest, text: client.redacted(bytes.toString()) } : resource;
}

/** Gives a resource the form of a tool's result that embeds it. */
export async function readResourceAsResult(client: ServerClient, uri: string): Promise<ToolResult> {
	const { contents } = await client.readResource(uri);
	const parts = [contents].flat().filter(isObject);
	const content = parts.flatMap((part) => [
		// A folder comes as several parts, which only their URIs tell apart.
		...(parts.length > 1 ? [{ type: 'text', text: `[${String(part.uri)}]` }] : []),
		{ type: 'resource', resource: withTextDecoded(part, client) },
	]);
	return readToolResult({ content });
}
