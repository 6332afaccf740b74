import {
	INVALID_PARAMS,
	METHOD_NOT_FOUND,
	ProtocolError,
	SdkError,
	SdkErrorCode,
	SdkHttpError,
} from '@modelcontextprotocol/client';
import { Fault, findFault, messageOf } from '../fault';
import { statusFault } from '../net/statusFault';
import { excerpt } from '../text';

export function timeoutFault(host: string, milliseconds: number, option: string): Fault {
	const message = `${host} did not answer within ${milliseconds / 1000} s (timed out)`;
	return new Fault('timeout', message, `Check the server, or raise the ${option} option.`);
}

/** How gateways built on the SDKs report that the server behind them never answered. */
const UNANSWERED = /request timed out|connection closed/i;

function serverError({ code, message }: ProtocolError): Fault {
	const remedy =
		code === METHOD_NOT_FOUND
			? 'The server does not offer this, or asked for input (elicitation or sampling) that n8n cannot give.'
			: code === INVALID_PARAMS
				? 'Check the name and the arguments.'
				: "Read the server's log.";
	return new Fault(
		UNANSWERED.test(message) ? 'protocol' : 'rejected',
		`The server answered with error ${code}: ${excerpt(message)}`,
		remedy,
	);
}

/** Turns whatever the MCP SDK threw into a fault. */
export function protocolFault(error: unknown, host: string): Fault {
	const known = findFault(error);
	if (known) return known;
	if (error instanceof ProtocolError) return findFault(error.data) ?? serverError(error);
	if (error instanceof SdkHttpError)
		return statusFault(host, error.status, String(error.data.text ?? ''));
	if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
		const { timeout = 0 } = (error.data ?? {}) as { timeout?: number };
		return timeoutFault(host, timeout, 'Request Timeout');
	}
	if (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed) {
		return new Fault('dropped', `The connection to ${host} closed`, 'Check the server.');
	}
	return new Fault(
		'protocol',
		`${host} sent a reply that is not valid MCP (${excerpt(messageOf(error))})`,
		"Check that the URL is the server's MCP endpoint, which often ends in /mcp or /sse.",
	);
}
