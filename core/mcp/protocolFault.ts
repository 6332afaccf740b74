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
import { replyText } from './errorText';

export function timeoutFault(host: string, milliseconds: number, option: string): Fault {
	const message = `${host} did not answer within ${milliseconds / 1000} s (timed out)`;
	return new Fault('timeout', message, `Check the server, or raise the ${option} option.`);
}

/** For an error that came with no number. */
export const NO_CODE = 0;

/** Our own code, for words from a server that do not say whether the request was carried out. */
export const UNCLEAR_REPLY = -1_000_001;

/** How gateways built on the SDKs report that the server behind them never answered. */
const UNANSWERED = /request timed out|connection closed/i;
const LONGEST_ERROR = 2_000;
const READ_THE_LOG = "Act on what it says, or read the server's log.";

/** For a server that has shaken hands, so that its URL is not in doubt. */
export function unclearReplyFault(host: string, words: string): Fault {
	const message = words
		? `${host} sent a reply that is not valid MCP: ${excerpt(words, LONGEST_ERROR)}`
		: `${host} answered with an empty reply`;
	return new Fault(
		'protocol',
		message,
		'Read the log of the server, and of any proxy in front of it.',
	);
}

function serverError({ code, message }: ProtocolError, host: string): Fault {
	if (code === UNCLEAR_REPLY)
		return new Fault('protocol', `${host} said: ${excerpt(message, LONGEST_ERROR)}`, READ_THE_LOG);
	const remedy =
		code === METHOD_NOT_FOUND
			? 'The server does not offer this, or asked for something (sampling or roots) that n8n does not give.'
			: code === INVALID_PARAMS
				? 'Check the name and the arguments.'
				: READ_THE_LOG;
	const which = code === NO_CODE ? 'an error' : `error ${code}`;
	return new Fault(
		UNANSWERED.test(message) ? 'protocol' : 'rejected',
		`The server answered with ${which}: ${excerpt(message, LONGEST_ERROR)}`,
		remedy,
		{ rpcCode: code },
	);
}

/** Turns whatever the MCP SDK threw into a fault. */
export function protocolFault(error: unknown, host: string): Fault {
	const known = findFault(error);
	if (known) return known;
	if (error instanceof ProtocolError) return findFault(error.data) ?? serverError(error, host);
	if (error instanceof SdkHttpError)
		return statusFault(host, error.status, replyText(String(error.data.text ?? '')));
	if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
		const { timeout = 0 } = (error.data ?? {}) as { timeout?: number };
		return timeoutFault(host, timeout, 'Request Timeout');
	}
	if (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed) {
		return new Fault('dropped', `The connection to ${host} closed`, 'Check the server.');
	}
	// The text of these is a validator's list, which tells a user nothing.
	const isMalformed =
		(error instanceof Error && error.name === 'ZodError') ||
		(error instanceof SdkError && error.code === SdkErrorCode.InvalidResult);
	const detail = isMalformed
		? 'fields are missing or of the wrong type'
		: excerpt(messageOf(error));
	return new Fault(
		'protocol',
		`${host} sent a reply that is not valid MCP (${detail})`,
		"Update the server, or tell the server's maker.",
	);
}
