import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { until } from './http';

export interface Mail {
	to: string;
	subject: string;
	text: string;
	html: string;
	headerNames: string[];
	messageId?: string;
	inReplyTo?: string;
	references: string[];
	link: string;
	receivedAt: number;
}

export interface Inbox {
	mails: Mail[];
	/** The data of n8n's SMTP credential. */
	credential: object;
	/** The next mail that has not been taken. */
	next(timeoutMs?: number): Promise<Mail>;
	/** Refuses the next recipients with an SMTP code, or all of them until it is called again. */
	refuse(code: number, times?: number): void;
	close(): Promise<void>;
}

/** A real SMTP server on loopback. It knows no mailbox whose address starts with "unknown". */
export async function startInbox(onMail?: (mail: Mail) => void): Promise<Inbox> {
	const mails: Mail[] = [];
	let taken = 0;
	let refusal = { code: 0, times: 0 };
	const server = new SMTPServer({
		authOptional: true,
		disabledCommands: ['STARTTLS'],
		disableReverseLookup: true,
		closeTimeout: 100,
		onRcptTo({ address }, _session, done) {
			if (refusal.times > 0) {
				refusal.times--;
				done(Object.assign(new Error('Mailbox unavailable'), { responseCode: refusal.code }));
			} else {
				done(address.startsWith('unknown') ? new Error('No such mailbox') : undefined);
			}
		},
		onData(stream, { envelope }, done) {
			simpleParser(stream).then(({ subject = '', text = '', html, headers, ...threading }) => {
				const link = /https?:\/\/\S+(webhook-waiting|ticket=)\S+/.exec(text)?.[0] ?? '';
				const to = envelope.rcptTo.map(({ address }) => address).join();
				mails.push({
					to,
					subject,
					text,
					html: html || '',
					link,
					headerNames: [...headers.keys()],
					messageId: threading.messageId,
					inReplyTo: threading.inReplyTo,
					references: [threading.references ?? []].flat(),
					receivedAt: Date.now(),
				});
				done();
				onMail?.(mails[mails.length - 1]);
			}, done);
		},
	});
	await once(server.on('error', () => {}).listen(0, '127.0.0.1'), 'listening');
	return {
		mails,
		credential: {
			host: '127.0.0.1',
			port: (server.server.address() as AddressInfo).port,
			secure: false,
			disableStartTls: true,
		},
		next(timeoutMs) {
			const place = taken++;
			return until(`mail ${place + 1}`, () => mails[place], timeoutMs, 10);
		},
		refuse(code, times = Infinity) {
			refusal = { code, times };
		},
		close: () => new Promise((resolve) => server.close(resolve)),
	};
}
