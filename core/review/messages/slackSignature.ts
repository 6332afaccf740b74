import { createHmac } from 'node:crypto';
import { isSameSignature } from '../../isSameSignature';

/** As Slack advises. An older request may have been recorded and sent again. */
const OLDEST_MS = 5 * 60_000;

export interface SignedRequest {
	timestamp: string;
	signature: string;
	/** The bytes as they arrived. */
	body: Buffer;
}

export type SignatureCheck = 'good' | 'noSecret' | 'wrong' | 'old';

export function checkSlackSignature(
	secret: string,
	{ timestamp, signature, body }: SignedRequest,
	now: number,
): SignatureCheck {
	// Anybody can sign with a blank secret.
	if (!secret.trim()) return 'noSecret';
	const hmac = createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body);
	if (!isSameSignature(`v0=${hmac.digest('hex')}`, signature)) return 'wrong';
	return Math.abs(now - Number(timestamp) * 1000) <= OLDEST_MS ? 'good' : 'old';
}
