import type { Readable } from 'node:stream';
import type { WebSocket } from 'undici';

/** Common firewalls answer 403 to a request that has no User-Agent. */
export function withUserAgent(headers: Record<string, string>): Record<string, string> {
	const hasOwn = Object.keys(headers).some((name) => name.toLowerCase() === 'user-agent');
	return hasOwn ? headers : { ...headers, 'user-agent': 'n8n-nodes-mcp-insight' };
}

export interface OutgoingRequest {
	method: string;
	headers: Record<string, string>;
	body?: string;
	signal?: AbortSignal;
}

export interface IncomingResponse {
	statusCode: number;
	headers: Record<string, string | string[] | undefined>;
	body: Readable;
}

/** The host's way out. It applies the administrator's egress policy and follows no redirect. */
export interface Network {
	send(url: URL, request: OutgoingRequest): Promise<IncomingResponse>;
	openSocket(url: URL, headers: Record<string, string>): Promise<WebSocket>;
}

/** Where one credential's requests may go, and what they carry. */
export interface Route {
	network: Network;
	/** Throws a fault for a destination that the credential or an allow-list rules out. */
	assertAllowed(url: URL): void;
}
