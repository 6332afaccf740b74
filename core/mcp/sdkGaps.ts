import { randomInt } from 'node:crypto';
import {
	type Client,
	isSpecType,
	type StandardSchemaV1,
	type Transport,
} from '@modelcontextprotocol/client';
import { isObject, type JsonObject, omit, withoutNulls } from '../json';
import type { Tool } from './catalog';

/** For each method whose result we read ourselves, the list that the SDK insists on. */
const REQUIRED_LIST = new Map([
	['tools/call', 'content'],
	['tools/list', 'tools'],
	['prompts/get', 'messages'],
	['prompts/list', 'prompts'],
	['resources/read', 'contents'],
	['resources/list', 'resources'],
	['resources/templates/list', 'resourceTemplates'],
]);

/** Tells the SDK to take any result, where our own code reads it piece by piece afterwards. */
export const ANY_RESULT: StandardSchemaV1<unknown, JsonObject> = {
	'~standard': {
		version: 1,
		vendor: 'mcp-insight',
		validate: (value: unknown) => ({ value: value as JsonObject }),
	},
};

const TICKET = 'mcpInsightTicket';

/**
 * The SDK refuses a whole result over one field, even of a call that has run. So it is shown an
 * empty result with a ticket, and its caller is given the real one.
 */
export class UncheckedResults {
	private readonly held = new Map<unknown, JsonObject>();
	private issued = 0;

	/** What the SDK is to see in the place of a result. */
	hold(method: string, result: JsonObject): JsonObject {
		const list = REQUIRED_LIST.get(method);
		// The SDK takes a prompt or a resource through a request for input. A call's steps are ours.
		const isLeftToSdk = result.resultType === 'input_required' && method !== 'tools/call';
		if (!list || isLeftToSdk) return result;
		const ticket = ++this.issued;
		this.held.set(ticket, method === 'tools/call' ? result : omit(result, ['resultType']));
		const required = { resultType: 'complete', ttlMs: 0, cacheScope: 'private', [list]: [] };
		return { ...required, [TICKET]: ticket };
	}

	/** All of a client's methods go through its `request`, which then gives the real results. */
	attach(client: Client): void {
		const request = client.request.bind(client) as (...args: unknown[]) => Promise<JsonObject>;
		const redeeming = async (...args: unknown[]): Promise<JsonObject> => {
			const shown = await request(...args);
			const result = this.held.get(shown[TICKET]) ?? shown;
			this.held.delete(shown[TICKET]);
			return result;
		};
		Object.assign(client, { request: redeeming });
	}
}

function acceptableCapability(key: string, value: unknown): JsonObject {
	const details = isObject(value) ? withoutNulls(value) : {};
	return isSpecType.ServerCapabilities({ [key]: details }) ? details : {};
}

/** The SDK refuses a server over a null or a missing version in its handshake. */
export function acceptableHandshake(result: JsonObject, params: JsonObject): JsonObject {
	const { protocolVersion, capabilities, serverInfo, instructions } = result;
	if (!protocolVersion && !capabilities && !serverInfo) return result;
	const { name, version } = isObject(serverInfo) ? serverInfo : {};
	const declared = Object.entries(isObject(capabilities) ? capabilities : {})
		.filter(([, value]) => value)
		.map(([key, value]) => [key, acceptableCapability(key, value)]);
	return {
		protocolVersion: String(protocolVersion ?? params.protocolVersion),
		capabilities: Object.fromEntries(declared),
		serverInfo: { name: String(name ?? 'unknown'), version: String(version ?? 'unknown') },
		...(typeof instructions === 'string' && { instructions }),
	};
}

const SHORT_STREAM_MS = 5_000;
const MOST_SHORT_STREAMS = 3;

/** The SDK counts only failures to open a GET stream, so it reopens one that ends at once for ever. */
export class StreamReopening {
	private openedAt = -Infinity;
	private shortStreams = 0;

	constructor(private readonly transport: () => Transport) {}

	/** Some servers end the stream after each request or response that they put on it. */
	noteUse(): void {
		this.shortStreams = 0;
	}

	mayOpen(signal: AbortSignal | undefined, lastEventId: string | undefined, now: number): boolean {
		// Only its signal tells the session's own stream from a request's.
		const session: AbortController = Reflect.get(this.transport(), '_abortController');
		// A request's stream is bounded by its timeout, and can be resumed only from an event.
		if (signal !== session.signal) return lastEventId !== undefined;
		this.shortStreams = now - this.openedAt < SHORT_STREAM_MS ? this.shortStreams + 1 : 0;
		this.openedAt = now;
		return this.shortStreams < MOST_SHORT_STREAMS;
	}
}

/** In a resumed session the SDK counts from 0 again, and could get the reply to an older request. */
export function useFreshRequestIds(client: Client): void {
	Reflect.set(client, '_requestMessageId', randomInt(2 ** 20, 2 ** 30));
}

interface HeaderRules {
	_excludeInvalidXMcpHeaderTools(list: { tools: Tool[] }): void;
}

/** The SDK applies the header rules of revision 2026-07-28 only inside its all-or-nothing list. */
export function withValidHeaderRules(client: Client, tools: Tool[]): Tool[] {
	const list = { tools };
	(client as unknown as HeaderRules)._excludeInvalidXMcpHeaderTools(list);
	return list.tools;
}
