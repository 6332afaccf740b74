import { request as httpRequest } from 'node:http';
import { decide } from '../../scripts/standIns/approver';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, useN8n, withEnv } from '../support/n8n';
import { startPortal } from '../support/portal';
import { httpServer } from '../support/servers';
import { close, statuses } from '../support/tickets';

const PREFIX = '/n8n';

let proxy;
useN8n(async () => {
	proxy = await httpServer((request, response) => {
		const { url, method, headers } = request;
		if (!url.startsWith(`${PREFIX}/`)) return response.writeHead(404).end();
		const forwarded = httpRequest(n8n.url + url.slice(PREFIX.length), { method, headers });
		request
			.pipe(forwarded)
			.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
	});
	return withEnv({
		N8N_PATH: `${PREFIX}/`,
		WEBHOOK_URL: `${proxy.url}${PREFIX}/`,
		N8N_PROXY_HOPS: '1',
	});
});

test.concurrent.each([false, true])(
	'behind a proxy that strips a path prefix, links work, with a portal: %s',
	async (hasPortal) => {
		const portalUrl = hasPortal
			? (await startPortal()).url.replace(n8n.url, proxy.url + PREFIX)
			: '';
		const timeout = '={{ $json.args.id === "T2" ? 1 : 600 }}';
		const flow = await agentFlow({ wait: { timeout, options: { portalUrl } } });
		const id = await flow.start(plan([close('T1')], [close('T2')]));
		const link = await flow.link();
		expect(link).toMatch(`${proxy.url}${PREFIX}/webhook`);
		const { next } = await (await decide(link)).json();
		expect(next).toMatch(`${proxy.url}${PREFIX}/webhook`);
		await n8n.reaches(id, ['success'], 30_000);
		expect(statuses(await flow.answers(id))).toEqual(['accepted', 'expired']);
	},
);
