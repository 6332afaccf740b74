import { withoutFullStop } from './text';

export type FaultCode =
	| 'input'
	| 'setup'
	| 'limit'
	| 'policy'
	| 'dns'
	| 'refused'
	| 'tls'
	| 'dropped'
	| 'timeout'
	| 'cancelled'
	| 'unauthorized'
	| 'forbidden'
	| 'notFound'
	| 'rateLimited'
	| 'unavailable'
	| 'redirect'
	| 'htmlPage'
	| 'wrongTransport'
	| 'sessionExpired'
	| 'protocol'
	| 'rejected'
	| 'sentEarlier'
	| 'model'
	| 'quota'
	| 'contextFull'
	| 'fileRefused'
	| 'formatRefused'
	| 'garbled'
	| 'unexpected';

export interface FaultDetails {
	/** True only when it is certain that the other side did not act on the request. */
	hadNoEffect?: boolean;
	/** The other side said that another try is of no use. */
	isFinal?: boolean;
	status?: number;
	/** The code of an MCP server's error. */
	rpcCode?: number;
	retryAfterMs?: number;
}

/** A fault's message and remedy as running text. The run stores only those two. */
export function explanationOf({ message, remedy }: Pick<Fault, 'message' | 'remedy'>): string {
	return `${withoutFullStop(message)}. ${remedy}`.trim();
}

/** Something that went wrong: the message says what happened, and the remedy what to do. */
export class Fault extends Error {
	constructor(
		readonly code: FaultCode,
		message: string,
		readonly remedy: string,
		readonly details: FaultDetails = {},
	) {
		super(message);
	}

	get explanation(): string {
		return explanationOf(this);
	}

	reworded(reword: (text: string) => string): Fault {
		return new Fault(this.code, reword(this.message), reword(this.remedy), this.details);
	}
}

/** SDKs wrap whatever our fetch throws, so a fault may sit several causes down. */
export function findFault(error: unknown): Fault | undefined {
	if (error instanceof Fault) return error;
	const cause = (error as Error | undefined)?.cause;
	return cause ? findFault(cause) : undefined;
}

export function messageOf(error: unknown): string {
	return (error as Error | undefined)?.message ?? String(error);
}

export function toFault(error: unknown): Fault {
	// n8n's own errors keep their remedy in `description`.
	const remedy = (error as { description?: string | null } | undefined)?.description ?? '';
	return findFault(error) ?? new Fault('unexpected', messageOf(error), remedy);
}

export function cancelledFault(): Fault {
	return new Fault('cancelled', 'The execution was stopped', '');
}
