import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';
import { systemClock } from '../../core/clock';
import { digest } from '../../core/json';
import { addressOf } from '../../core/mcp/config/server';
import type { Endpoint } from '../../core/mcp/endpoint';
import { ServerClient } from '../../core/mcp/serverClient';
import type { Handshake } from '../../core/mcp/session';
import { type HandshakeStore, SessionSlot } from '../../core/mcp/sessionSlot';
import { memo } from '../../core/memo';
import { credentialTypeFor, endpointFor } from './endpoint';
import { found } from './expressions';
import type { RunningContext } from './internals/nodeContext';
import { credentialPerItem } from './parameters';
import { serverOptions } from './serverProperties';
import { sessions } from './sessions';

/** Enough to notice an edited credential, and too little to test a guess at its secret against. */
const STORED_AUTH_DIGITS = 4;

function handshakeStore(context: RunningContext, key: string): HandshakeStore {
	const flow = (context as IExecuteFunctions).getContext('flow');
	const stored = (flow.mcpInsightSessions ??= {}) as Record<string, Handshake>;
	return { read: () => stored[key], write: (handshake) => (stored[key] = handshake) };
}

function clientFor(
	context: RunningContext,
	credentialId: string,
	endpoint: Endpoint,
): ServerClient {
	const { config } = endpoint;
	const executionId = context.getExecutionId();
	const server = digest([executionId, credentialId, addressOf(config), config.transport]);
	const auth = digest([executionId, config.headers]);
	return new ServerClient(endpoint, {
		slot: sessions.slot(executionId, server + auth, () => new SessionSlot()),
		store: handshakeStore(context, server + auth.slice(0, STORED_AUTH_DIGITS)),
		clock: systemClock,
		signal: context.getExecutionCancelSignal(),
	});
}

/** Each item's server. Items whose credential and options come out the same share a client. */
export function serverClients(
	context: RunningContext,
): (item: number, options: IDataObject) => Promise<ServerClient> {
	const type = credentialTypeFor(context.getNodeParameter('authentication', 0, 'server'));
	const credentialId = String(context.getNode().credentials?.[type]?.id);
	const credentialAt = credentialPerItem(context, type);
	const clients = new Map<string, ServerClient>();
	return async (item, options) => {
		found(context, item, options.allowedHosts, {
			path: 'options.allowedHosts',
			label: 'Allowed Hosts',
			none: '[]',
		});
		const credential = await credentialAt(item);
		const key = JSON.stringify([credential, serverOptions.map(({ name }) => options[name])]);
		return memo(clients, key, () =>
			clientFor(context, credentialId, endpointFor(context, type, credential, options)),
		);
	};
}
