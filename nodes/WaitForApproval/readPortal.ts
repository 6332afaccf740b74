import type { IExecuteFunctions } from 'n8n-workflow';
import { withDeadline } from '../../core/deadline';
import { Fault, toFault } from '../../core/fault';
import { tryParseJson } from '../../core/json';
import { guardedFetch } from '../../core/net/guardedFetch';
import { withRetries } from '../../core/net/retry';
import { statusFault } from '../../core/net/statusFault';
import { MESSAGE_RETRIES } from '../../core/review/messages/messageRetries';
import type { Portal } from '../../core/waiting/board';
import { instanceMark, type ProbeReply, probeReply } from '../shared/review/probe';
import { routeWithoutDomainList } from '../shared/route';

const TIMEOUT_MS = 10_000;
const REMEDY =
	"Publish the workflow with the Approval Portal, and copy that node's Production URL.";

function readUrl(typed: string): URL {
	const url = URL.parse(typed.replace(/^["'<]|["'>]$/g, ''));
	if (!url || !/^https?:$/.test(url.protocol))
		throw new Fault('input', 'Portal URL is not a web address', REMEDY);
	if (url.pathname.includes('/webhook-test/'))
		throw new Fault('input', "Portal URL is the portal's Test URL", REMEDY);
	return new URL(url.origin + url.pathname.replace(/\/+$/, ''));
}

async function probe(
	context: IExecuteFunctions,
	url: URL,
	signal: AbortSignal,
): Promise<ProbeReply> {
	const route = routeWithoutDomainList(context);
	const request = {
		method: 'GET',
		headers: { accept: 'application/json' },
		carriesSecrets: true,
		signal,
	};
	const response = await guardedFetch(route, new URL('?probe', url), request);
	const text = await response.text();
	if (!response.ok) throw statusFault(url.host, response.status, '');
	const { data } = probeReply.safeParse(tryParseJson(text));
	if (!data) throw new Fault('setup', 'something else answers there', '');
	if (data.instance !== instanceMark(context))
		throw new Fault('setup', 'it belongs to another n8n', '');
	return data;
}

async function askPortal(context: IExecuteFunctions, url: URL): Promise<ProbeReply> {
	const fault = (): Fault => new Fault('timeout', `no reply within ${TIMEOUT_MS / 1000} s`, '');
	try {
		return await withRetries(MESSAGE_RETRIES, () =>
			withDeadline({ milliseconds: TIMEOUT_MS, fault }, (signal) => probe(context, url, signal)),
		);
	} catch (error) {
		const { code, message, remedy } = toFault(error);
		const what = `The Approval Portal at ${url.href} does not answer (${message}), so nothing was sent`;
		throw new Fault('setup', what, code === 'policy' ? remedy : REMEDY);
	}
}

/** Links that lead nowhere would let every call expire, so the portal must answer before any is sent. */
export async function readPortal(context: IExecuteFunctions, typed: string): Promise<Portal> {
	const url = readUrl(typed);
	const { path, hasSignIn, hasSlackButtons, lacksSlackSecret } = await askPortal(context, url);
	if (lacksSlackSecret)
		throw new Fault(
			'setup',
			`The Approval Portal at ${url.href} has Slack Buttons on and no Signature Secret, so nothing was sent`,
			"Copy the Slack app's Signing Secret into the Signature Secret of the portal's Slack credential.",
		);
	return { url: url.href, path, hasSignIn, hasSlackButtons };
}
