import type { Route } from '../net/network';
import type { ServerConfig } from './config/server';
import type { AccessToken } from './accessToken';

export interface Timing {
	connectMs: number;
	requestMs: number;
	/** Progress restarts a call's timeout, but never past this. */
	ceilingMs: number;
	/** The longest that a task may take, if the user has set it. */
	taskMs?: number;
	streamIdleMs: number;
	/** A hard cap, if the user has set one. */
	retries?: number;
	backoffMs: number;
}

/** Everything needed to reach one server. */
export interface Endpoint {
	config: ServerConfig;
	route: Route;
	timing: Timing;
	accessToken?: AccessToken;
	/** The last moment at which the server had reason to send nothing, as while a person is asked. */
	lastExcusedAt?(): number;
}

export async function authHeaders({
	config,
	accessToken,
}: Endpoint): Promise<Record<string, string>> {
	if (!accessToken) return config.headers;
	return { ...config.headers, authorization: `Bearer ${await accessToken.current()}` };
}
