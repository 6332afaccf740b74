import addressparser from 'nodemailer/lib/addressparser';
import { Fault } from '../fault';

export type Claims = Record<string, unknown>;

const ADDRESS = /^[^\s@]+@[^\s@]+$/;

/** From `ops@example.com` or `Ops <ops@example.com>`. A Slack channel, say, has none. */
export function approverAddress(name: string): string | undefined {
	const addresses = addressparser(name, { flatten: true })
		.map(({ address }) => address ?? '')
		.filter((address) => ADDRESS.test(address));
	return addresses.length === 1 ? addresses[0] : undefined;
}

/** Both cases are compared, since either alone makes some other characters equal: the Kelvin sign and "k". */
export function isSameAddress(one: string, other: string): boolean {
	return one.toLowerCase() === other.toLowerCase() && one.toUpperCase() === other.toUpperCase();
}

/** Microsoft Entra has no `email_verified`, but can say that the address's domain is the tenant's. */
function verifiedMark(claims: Claims): unknown {
	return claims.email_verified ?? claims.xms_edov ?? undefined;
}

export function hasMarkedAddress(claims: Claims): boolean {
	return typeof claims.email === 'string' && verifiedMark(claims) !== undefined;
}

export function verifiedAddress(claims: Claims, trustsUnmarked: boolean): string {
	const { email } = claims;
	if (typeof email !== 'string' || !ADDRESS.test(email)) {
		const remedy =
			'Use an account that has one, or ask for the application to be given the "email" claim.';
		throw new Fault('forbidden', 'The provider gave no e-mail address for this account', remedy);
	}
	const mark = verifiedMark(claims);
	// Some providers send the mark as text.
	if (['true', '1'].includes(String(mark).toLowerCase())) return email;
	if (mark !== undefined) {
		const remedy = 'Verify it there, or use another account.';
		throw new Fault('forbidden', `The provider has not verified the address ${email}`, remedy);
	}
	if (trustsUnmarked) return email;
	throw new Fault(
		'forbidden',
		`The provider does not say whether the address ${email} is verified`,
		'Ask the owner of the portal to have it send "email_verified" ("xms_edov" in Microsoft Entra), or to see Trust Unmarked Addresses in the credential.',
	);
}
