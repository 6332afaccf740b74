import { markup } from '../../core/review/html';
import { type Listening, serve } from '../standIns/http';
import type { Inbox } from '../standIns/inbox';

/** Shows the local inbox in a browser: the list at /, and each mail at its number. */
export function serveInbox({ mails }: Inbox): Promise<Listening> {
	return serve((request, response) => {
		const mail = mails[Number(request.url?.slice(1)) - 1];
		const rows = mails.map(
			({ subject, to }, index) => markup`<li><a href="/${index + 1}">${subject}</a> to ${to}</li>`,
		);
		const list = markup`<!doctype html><meta http-equiv="refresh" content="3"><title>Inbox</title><body style="font:16px/1.8 system-ui;margin:2em"><h1>Inbox</h1><ol reversed>${rows.reverse()}</ol>`;
		response
			.setHeader('content-type', 'text/html; charset=utf-8')
			.end(mail ? mail.html || markup`<pre>${mail.text}</pre>`.markup : list.markup);
	});
}
