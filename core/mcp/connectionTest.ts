import type { Clock } from '../clock';
import { toFault } from '../fault';
import { describeSetAside } from './catalog';
import type { Endpoint } from './endpoint';
import { ServerClient } from './serverClient';
import { SessionSlot } from './sessionSlot';

export type ConnectionReport = {
	status: 'connected' | 'error';
	/** What the credential calls the server, which is known also when it is down. */
	serverName: string | null;
	server: { name: string | null; version: string | null };
	protocolVersion: string | null;
	transport: string | null;
	toolCount: number | null;
	latencyMs: number;
	errorMessage: string | null;
	errorCode: string | null;
	warnings: string[];
};

/** Uses a server outside any execution's pool, and ends the session afterwards. */
export async function withOwnSession<Result>(
	endpoint: Endpoint,
	options: { clock: Clock; signal?: AbortSignal },
	use: (client: ServerClient) => Promise<Result>,
): Promise<Result> {
	const slot = new SessionSlot();
	try {
		return await use(new ServerClient(endpoint, { ...options, slot, afresh: true }));
	} finally {
		await slot.close('end');
	}
}

export function ignoredKeysNotice({ config }: Endpoint): string[] {
	const keys = config.ignoredKeys.join(', ');
	return keys ? [`These keys of the JSON configuration were ignored: ${keys}.`] : [];
}

/** A real handshake and tool list. Any failure, of the configuration too, is part of the report. */
export async function testConnection(
	resolveEndpoint: () => Promise<Endpoint>,
	options: { clock: Clock; signal?: AbortSignal },
): Promise<ConnectionReport> {
	const report: ConnectionReport = {
		status: 'error',
		serverName: null,
		server: { name: null, version: null },
		protocolVersion: null,
		transport: null,
		toolCount: null,
		latencyMs: 0,
		errorMessage: null,
		errorCode: null,
		warnings: [],
	};
	let startedAt = options.clock.now();
	try {
		const endpoint = await resolveEndpoint();
		report.serverName = endpoint.config.name;
		report.transport = endpoint.config.transport;
		report.warnings = ignoredKeysNotice(endpoint);
		startedAt = options.clock.now();
		return await withOwnSession(endpoint, options, async (client) => {
			const { server, protocolVersion, transport } = await client.handshake();
			const { tools, setAside } = await client.listTools();
			return {
				...report,
				status: 'connected',
				server,
				protocolVersion,
				transport,
				toolCount: tools.length,
				latencyMs: options.clock.now() - startedAt,
				warnings: [
					...report.warnings,
					...client.listWarnings,
					...setAside.map((tool) => describeSetAside(endpoint.config.name, tool)),
				],
			};
		});
	} catch (error) {
		const { explanation, code } = toFault(error);
		return {
			...report,
			latencyMs: options.clock.now() - startedAt,
			errorMessage: explanation,
			errorCode: code,
		};
	}
}
