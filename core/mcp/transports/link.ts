import type { Transport } from '@modelcontextprotocol/client';
import type { Fault } from '../../fault';
import type { Endpoint } from '../endpoint';
import type { UncheckedResults } from '../sdkGaps';

/** What a transport is given by the session that owns it. */
export interface Link {
	endpoint(): Endpoint;
	results: UncheckedResults;
	/** Fails one request, whose response can no longer arrive. */
	failRequest(id: string | number, fault: Fault): void;
	/** Fails every request: the connection is gone. */
	failAll(fault: Fault): void;
}

export interface ResumedSession {
	sessionId?: string;
	protocolVersion?: string;
}

export type TransportFactory = (link: Link, resume?: ResumedSession) => Transport;
