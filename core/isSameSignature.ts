import { timingSafeEqual } from 'node:crypto';

/** Takes as long wherever the two differ, so that a signature cannot be guessed piece by piece. */
export function isSameSignature(expected: string, given: string): boolean {
	const [one, other] = [Buffer.from(expected), Buffer.from(given)];
	return one.length === other.length && timingSafeEqual(one, other);
}
