import { domainToASCII } from 'node:url';
import type { JsonObject } from '../../json';
import { randomId } from '../../randomId';

/** A thread may have hundreds of mails. Its first and its latest are enough to place one. */
const LATEST_REFERENCES = 10;

/** A service that tracks clicks keeps the link, which decides, and sends the approver through its own host. */
export const MAIL_HEADERS = {
	'Auto-Submitted': 'auto-generated',
	'X-Mailgun-Track-Clicks': 'no',
	'X-Mailjet-TrackClick': '0',
	'X-MSYS-API': '{"options":{"click_tracking":false}}',
	'X-PM-TrackLinks': 'None',
	'X-SMTPAPI': '{"filters":{"clicktrack":{"settings":{"enable":0}}}}',
};

export interface Threading {
	messageId: string;
	inReplyTo?: string;
	references: string[];
}

/** Places a new mail after those whose receipts are given. */
export function threadingAfter(receipts: JsonObject[], fromAddress: string): Threading {
	const ids = receipts.map(({ messageId }) => messageId).filter((id) => typeof id === 'string');
	const domain = domainToASCII(fromAddress.split('@')[1]) || 'localhost';
	return {
		messageId: `<${randomId()}@${domain}>`,
		inReplyTo: ids.at(-1),
		references: [...ids.slice(0, 1), ...ids.slice(1).slice(-LATEST_REFERENCES)],
	};
}
