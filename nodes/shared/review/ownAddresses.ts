import { isQueueMode } from '../deployment';
import type { SignedLink } from '../internals/signedLinks';

/** Where this n8n may reach one of its own links, best first. Its public address may not be reachable from inside its container. */
export function ownAddresses({ url, path }: SignedLink): string[] {
	if (isQueueMode) return [url];
	return [...new Set([`http://127.0.0.1:${process.env.N8N_PORT || 5678}${path}`, url])];
}
