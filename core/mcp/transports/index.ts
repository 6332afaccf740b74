import type { TransportName } from '../config/server';
import { bridge } from './bridge';
import type { TransportFactory } from './link';
import { sse } from './sse';
import { streamableHttp } from './streamableHttp';
import { websocket } from './websocket';

export const TRANSPORTS: Record<TransportName, TransportFactory> = {
	streamableHttp,
	sse,
	websocket,
	bridge,
};
