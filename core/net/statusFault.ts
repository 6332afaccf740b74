import { Fault, type FaultCode } from '../fault';
import { excerpt } from '../text';

const BY_STATUS: Record<number, [FaultCode, string]> = {
	401: ['unauthorized', 'Check the key or token in the credential, and how it is sent.'],
	403: ['forbidden', "Check that the credential's account has permission for this."],
	404: ['notFound', 'Check the URL in the credential, its path included.'],
	429: ['rateLimited', 'Send fewer requests at a time, or raise the quota.'],
};
const UNAVAILABLE: [FaultCode, string] = ['unavailable', 'Try again later, or read its logs.'];
const REJECTED: [FaultCode, string] = ['rejected', 'Correct what its reply names.'];

export function retryAfterMs(headers: Headers | undefined, now: number): number | undefined {
	const value = headers?.get('retry-after');
	if (!value) return undefined;
	const wait = Number.isNaN(Number(value)) ? Date.parse(value) - now : Number(value) * 1000;
	return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

export function statusFault(who: string, status: number, reply: string, waitMs?: number): Fault {
	const isServerSide = status >= 500 || status === 408;
	const [code, remedy] = BY_STATUS[status] ?? (isServerSide ? UNAVAILABLE : REJECTED);
	const detail = reply.trimStart().startsWith('<') ? '' : excerpt(reply);
	return new Fault(code, `${who} answered HTTP ${status}${detail && `: ${detail}`}`, remedy, {
		status,
		hadNoEffect: !isServerSide,
		retryAfterMs: waitMs,
	});
}
