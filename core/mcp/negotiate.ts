import { Fault, toFault } from '../fault';
import { addressOf, type ServerConfig, type TransportName } from './config/server';
import type { Endpoint } from './endpoint';
import { type Approach, Session } from './session';

const MOST_REMEMBERED = 1_000;
const UPGRADE_REQUIRED = 426;

/** What worked last for each address, so that later connections skip the search. */
const remembered = new Map<string, Approach>();

const approach = (transport: TransportName): Approach => ({
	transport,
	isLegacy: transport !== 'streamableHttp',
});

function candidates({ url, transport }: ServerConfig): Approach[] {
	if (transport !== 'auto') return [approach(transport)];
	const http = [approach('streamableHttp'), approach('sse')];
	return /\/sse\/?$/.test(new URL(url).pathname) ? http.reverse() : http;
}

/** Whether something answered, but not in the way that this transport expects. */
function suggestsAnotherTransport({ code }: Fault): boolean {
	return ['notFound', 'rejected', 'wrongTransport', 'htmlPage', 'protocol'].includes(code);
}

/** Some older servers crash on, or garble, a method that they do not know. */
function suggestsOlderServer({ code, details }: Fault): boolean {
	return details.status === 500 || details.status === 501 || code === 'protocol';
}

function mostTelling(faults: Fault[], { transport, url }: ServerConfig): Fault {
	const fault =
		faults.find((each) => !suggestsAnotherTransport(each) && each.code !== 'timeout') ??
		faults.find(({ details }) => details.rpcCode !== undefined) ??
		faults.find(({ code }) => code === 'htmlPage') ??
		faults[0];
	const { status = 0 } = fault.details;
	// A 400 says what the server misses, unless it is Streamable HTTP's answer to the GET of SSE.
	const misdirected = [404, 405, 406, 415, UPGRADE_REQUIRED, ...(transport === 'sse' ? [400] : [])];
	if (transport === 'bridge' || !misdirected.includes(status)) return fault;
	if (transport !== 'auto') {
		const remedy = `The URL or the transport may be wrong: the credential says ${transport}. Check the path, or set the transport to Auto.`;
		return new Fault(
			status === 404 ? 'notFound' : 'wrongTransport',
			fault.message,
			remedy,
			fault.details,
		);
	}
	const remedy = `No MCP transport answers at that path of ${new URL(url).host}. Check the URL: an MCP endpoint often ends in /mcp or /sse.`;
	return new Fault(fault.code, fault.message, remedy, fault.details);
}

async function search(endpoint: Endpoint, signal?: AbortSignal): Promise<Session> {
	const { config } = endpoint;
	const queue = candidates(config);
	const faults: Fault[] = [];
	for (let next = queue.shift(); next; next = queue.shift()) {
		try {
			return await Session.open(endpoint, next, signal);
		} catch (error) {
			const fault = toFault(error);
			faults.push(fault);
			const wantsUpgrade = fault.details.status === UPGRADE_REQUIRED && config.transport === 'auto';
			if (wantsUpgrade) queue.splice(0, Infinity, approach('websocket'));
			else if (!next.isLegacy && suggestsOlderServer(fault))
				queue.unshift({ ...next, isLegacy: true });
			else if (!suggestsAnotherTransport(fault)) break;
		}
	}
	throw mostTelling(faults, config);
}

/** Opens a session, working out the transport and the revision from the server's replies. */
export async function negotiate(
	endpoint: Endpoint,
	{ signal, afresh }: { signal?: AbortSignal; afresh?: boolean },
): Promise<Session> {
	const key = `${endpoint.config.transport} ${addressOf(endpoint.config)}`;
	const known = afresh ? undefined : remembered.get(key);
	if (known) {
		try {
			return await Session.open(endpoint, known, signal);
		} catch (error) {
			remembered.delete(key);
			if (!suggestsAnotherTransport(toFault(error))) throw error;
		}
	}
	const session = await search(endpoint, signal);
	if (remembered.size >= MOST_REMEMBERED) remembered.clear();
	remembered.set(key, { transport: session.handshake.transport, isLegacy: !session.isModern });
	return session;
}
