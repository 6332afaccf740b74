import { isIP } from 'node:net';
import { domainToUnicode } from 'node:url';

/** An address that a server wants a person to open. Nothing here fetches it. */
export type VisitAddress =
	| { kind: 'web'; url: URL; warnings: string[] }
	| { kind: 'other'; text: string; warnings: string[] };

/** As in bank.com.example.net, and unlike bank.com.au. */
const ENDING_IN_THE_MIDDLE = /\.(?:com|net|org|gov|edu)[.-].+\./;

function warningsAbout({ protocol, hostname, username, password }: URL): string[] {
	const warnings: string[] = [];
	if (hostname.split('.').some((label) => label.startsWith('xn--')))
		warnings.push(
			`The host has letters outside plain ASCII, and may imitate another. It can look like ${domainToUnicode(hostname) || hostname}.`,
		);
	if (username || password)
		warnings.push('What stands before the @ is not the host, and may be there to mislead.');
	if (ENDING_IN_THE_MIDDLE.test(hostname))
		warnings.push("The host starts like another site's name. Only its end says whose it is.");
	if (hostname.startsWith('[') || isIP(hostname))
		warnings.push('The host is a number, which does not say whose it is.');
	if (protocol === 'http:') warnings.push('The connection is not encrypted.');
	return warnings;
}

export function readVisitAddress(text: string): VisitAddress {
	const url = URL.parse(text);
	if (url && ['https:', 'http:'].includes(url.protocol))
		return { kind: 'web', url, warnings: warningsAbout(url) };
	return { kind: 'other', text, warnings: ['This is not a web address, so it is not a link.'] };
}
