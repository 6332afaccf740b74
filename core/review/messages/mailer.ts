import { createTransport } from 'nodemailer';
import addressparser from 'nodemailer/lib/addressparser';
import { Fault, messageOf } from '../../fault';
import { withRetries } from '../../net/retry';
import { redactor } from '../../secrets';
import { excerpt } from '../../text';
import type { Mail } from './mail';
import { MAIL_HEADERS, type Threading } from './mailHeaders';
import { MESSAGE_RETRIES } from './messageRetries';

/** The fields of n8n's SMTP credential. */
export interface SmtpAccount {
	host: string;
	port: number;
	secure: boolean;
	disableStartTls?: boolean;
	hostName?: string;
	user?: string;
	password?: string;
}

export interface Address {
	name: string;
	address: string;
}

interface SmtpError {
	code?: string;
	responseCode?: number;
}

const TIMEOUT_MS = 20_000;
const PASSING_CODES = ['ECONNECTION', 'EDNS', 'ESOCKET'];

const REMEDIES: Record<string, string> = {
	EAUTH: 'Check the user and password in the SMTP credential.',
	EENVELOPE: 'Check the From and To addresses, and that the account may send from that address.',
};

/** Reads addresses as people write them: with names, and with commas, semicolons or line breaks between. */
export function readAddresses(text: string, label: string): Address[] {
	// Of two addresses with only a space between them, the parser would take the second for a name.
	const separated = text
		.replace(/\bmailto:/gi, '')
		.replace(/[\r\n]+|(?<=@[^\s<>"]{1,255})[ \t]+(?=[^<(\s])/g, ',');
	const addresses = addressparser(separated, { flatten: true }) as Address[];
	const invalid = addresses.find(({ address }) => !/^[^\s@]+@[^\s@]+$/.test(address));
	if (addresses.length === 0 || invalid) {
		const message = invalid
			? `${label}: "${excerpt(invalid.address || invalid.name)}" is not an e-mail address`
			: `${label} is empty`;
		throw new Fault(
			'input',
			message,
			'Give addresses such as ops@example.com, with commas between them.',
		);
	}
	return [...Map.groupBy(addresses, ({ address }) => address.toLowerCase()).values()].map(
		([first]) => first,
	);
}

/** SMTP's 4xx replies mean "try again later". A timeout has taken too long already. */
function mailFault({ host, port, password = '' }: SmtpAccount, error: SmtpError): Fault {
	const { code = '', responseCode } = error;
	const isPassing = responseCode ? responseCode < 500 : PASSING_CODES.includes(code);
	return new Fault(
		isPassing ? 'unavailable' : 'setup',
		`The mail could not be sent through ${host}:${port} (${excerpt(redactor([password])(messageOf(error)))})`,
		REMEDIES[code] ?? 'Check the host, the port and the SSL/TLS switch in the SMTP credential.',
	);
}

export async function sendMail(
	account: SmtpAccount,
	from: Address,
	to: string,
	mail: Mail & Threading,
): Promise<void> {
	const { host, port, secure, disableStartTls, hostName, user, password } = account;
	const transport = createTransport({
		host: host.trim(),
		port,
		secure,
		ignoreTLS: !secure && disableStartTls,
		name: hostName || undefined,
		auth: user || password ? { user, pass: password } : undefined,
		connectionTimeout: TIMEOUT_MS,
		greetingTimeout: TIMEOUT_MS,
		socketTimeout: TIMEOUT_MS,
	});
	const message = { ...mail, from, to, headers: MAIL_HEADERS };
	await withRetries(MESSAGE_RETRIES, () =>
		transport
			.sendMail(message)
			.catch((error: SmtpError) => Promise.reject(mailFault(account, error))),
	);
}
