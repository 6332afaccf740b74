import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	INodeCredentialTestResult,
} from 'n8n-workflow';
import { systemClock } from '../../core/clock';
import { toFault } from '../../core/fault';
import { serverNames } from '../../core/mcp/config/fromCredential';
import { type ConnectionReport, testConnection } from '../../core/mcp/connectionTest';
import type { Endpoint } from '../../core/mcp/endpoint';
import { directNetwork } from '../../core/net/directNetwork';
import type { Network } from '../../core/net/network';
import { plural } from '../../core/text';
import { endpointOf } from './endpoint';
import { ssrfFault } from './route';

const PROBE_TIMEOUT_MS = 15_000;
const MOST_SERVERS_TESTED = 50;

function ssrfCause(error: unknown): Error | undefined {
	const { name, cause } = error as Error;
	return name.startsWith('Ssrf') ? (error as Error) : cause ? ssrfCause(cause) : undefined;
}

/** A credential test is given no egress filter, only a request helper that obeys it. */
export function helperNetwork({ helpers }: ICredentialTestFunctions): Network {
	const send: Network['send'] = async (url, { method, headers, body, signal }) => {
		const options = { method, headers, body, abortSignal: signal, timeout: PROBE_TIMEOUT_MS };
		const raw = {
			useStream: true,
			encoding: null,
			json: false,
			simple: false,
			resolveWithFullResponse: true,
			followRedirect: false,
			followAllRedirects: false,
		};
		const response = await helpers
			.request({ uri: url.href, ...options, ...raw })
			.catch((error: Error) => Promise.reject(ssrfFault(url, ssrfCause(error) ?? error)));
		const stream: Readable =
			response.body instanceof Readable
				? response.body
				: Readable.from([Buffer.from(response.body ?? '')]);
		signal?.addEventListener('abort', () => stream.destroy(signal.reason));
		return { statusCode: response.statusCode, headers: response.headers, body: stream };
	};
	// The helper cannot open a WebSocket, so it asks the same address first, which the policy must allow.
	const { openSocket } = directNetwork({
		assertAllowed: async (url) =>
			void (await send(url, { method: 'HEAD', headers: {} })).body.destroy(),
	});
	return { send, openSocket };
}

function describe(name: string, report: ConnectionReport): string {
	const { server, toolCount, latencyMs, transport, errorMessage, warnings } = report;
	const outcome =
		errorMessage ??
		`Connected to ${server.name} ${server.version}: ${plural(toolCount ?? 0, 'tool')}, ${latencyMs} ms, over ${transport}.`;
	return [name && `${name}:`, outcome, ...warnings].filter(Boolean).join(' ');
}

export async function testServer(
	context: ICredentialTestFunctions,
	{ data = {} }: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	try {
		const network = helperNetwork(context);
		const enabled = serverNames(data);
		const names = enabled.length > 1 ? enabled.slice(0, MOST_SERVERS_TESTED) : [''];
		const tests: Array<Promise<ConnectionReport>> = [];
		for (const serverInJson of names) {
			// Each test starts by reading the whole configuration, so n8n gets a turn between them.
			await setImmediate();
			const endpoint = async (): Promise<Endpoint> =>
				endpointOf(network, data, { serverInJson, retries: 0 });
			tests.push(testConnection(endpoint, { clock: systemClock }));
		}
		const reports = await Promise.all(tests);
		const lines = reports.map((report, index) => describe(names[index], report));
		if (enabled.length > names.length) {
			lines.push(
				`Only the first ${names.length} of ${plural(enabled.length, 'server')} were tested.`,
			);
		}
		return {
			status: reports.every(({ status }) => status === 'connected') ? 'OK' : 'Error',
			message: lines.join('\n'),
		};
	} catch (error) {
		return { status: 'Error', message: toFault(error).explanation };
	}
}
