import { callsAt, decide, openLink, submit } from '../../scripts/standIns/approver';
import { sendJson, until } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, useN8n } from '../support/n8n';
import { startPortal } from '../support/portal';
import { httpServer, mcpServer, tickets } from '../support/servers';
import { close, ran } from '../support/tickets';

let portal;
useN8n();
beforeAll(async () => (portal = await startPortal()));

const JSON_ONLY = { headers: { accept: 'application/json' } };
const pageAt = async (link) =>
	(await (await fetch(link, { headers: { accept: 'text/html' } })).text())
		.split('<main>')[1]
		.split('</main>')[0];
const throughPortal = ({ wait, ...rest } = {}) =>
	agentFlow({
		wait: { timeout: 600, ...wait, options: { portalUrl: ` ${portal.url}/ ` } },
		...rest,
	});
const requestAt = (link) =>
	until('the next request', async () => (await (await fetch(link, JSON_ONLY)).json()).calls?.[0]);

/** Its tool `slow` runs until the test lets it end. */
async function slowServer() {
	const { promise, resolve } = Promise.withResolvers();
	return {
		server: await mcpServer({ tools: [...tickets(), { name: 'slow', run: () => promise }] }),
		end: resolve,
	};
}

describe.each([
	['the wait node', (options) => agentFlow(options)],
	['the portal', throughPortal],
])('through %s', (_name, flowWith) => {
	test.concurrent(
		'ten calls in turn take one opened mail, and each link is good for one request',
		async () => {
			const flow = await flowWith({ wait: { timeout: 600 } });
			const numbers = Array.from({ length: 10 }, (_, n) => `T${n}`);
			const id = await flow.start(plan(...numbers.map((each) => [close(each)])));
			const links = [await flow.link()];
			for (const number of numbers) {
				const call = await requestAt(links.at(-1));
				expect(call.args.id).toBe(number);
				const decisions = [{ callId: call.callId, decision: 'accept' }];
				if (links.length > 1) expect((await submit(links.at(-2), decisions)).status).toBe(410);
				links.push((await (await submit(links.at(-1), decisions)).json()).next);
			}
			await flow.answers(id);
			expect(ran(flow)).toEqual(numbers);
		},
	);

	test.concurrent('only the reply to a vote has the next link', async () => {
		const flow = await flowWith({ wait: { timeout: 600 } });
		await flow.start(plan([close('T1')], [close('T2')]));
		const link = await flow.link();
		const { next } = await (await decide(link)).json();
		await requestAt(next);
		const used = await (await fetch(link, JSON_ONLY)).json();
		expect(used).toMatchObject({
			reason: 'decided',
			reports: [{ tool: 'close_ticket', outcome: 'success' }],
		});
		expect(JSON.stringify(used) + (await pageAt(link))).not.toMatch(/signature|ticket=|T2/);
	});

	test.concurrent('a request from before the vote learns how the last call ended', async () => {
		const flow = await flowWith();
		await flow.start(plan([close('T1')]));
		const link = await flow.link();
		await openLink(link);
		const watching = await fetch(link, { headers: { prefer: 'wait' } });
		await decide(link);
		expect(await watching.json()).toMatchObject({
			phase: 'ended',
			reports: [{ outcome: 'success' }],
		});
	});

	test.concurrent('a link survives appended tracking parameters', async () => {
		const flow = await flowWith();
		const id = await flow.start(plan([close('T1')]));
		await decide(`${await flow.link()}&utm_source=mailer&utm_medium=email`);
		expect(await flow.answers(id)).toMatchObject([
			{ toolCalls: [{ outcome: 'success', verified: false }] },
		]);
	});
});

describe('a link to the portal', () => {
	test.concurrent('says where things stand at any time, and starts no execution', async () => {
		const { server, end } = await slowServer();
		const flow = await throughPortal({ server });
		const id = await flow.start(plan([['slow']]));
		const link = await flow.link();
		expect(link).toMatch(`${portal.url}?execution=${id}&ticket=`);
		await decide(link);
		expect(await pageAt(link)).toMatch(/slow.*Accepted, and running/s);
		end('done');
		await flow.answers(id);
		expect(await pageAt(link)).toMatch(
			/Accepted by ops@example.com. It ran and succeeded.*has ended/s,
		);
		const filter = JSON.stringify({ workflowId: portal.workflowId });
		expect((await n8n.rest('GET', `/executions?filter=${filter}`)).results).toEqual([]);
	});

	test.concurrent('says who else rejected', async () => {
		const flow = await throughPortal({ wait: { toEmail: 'ops@example.com, lead@example.com' } });
		const id = await flow.start(plan([close('T1')]));
		const [first, second] = [await flow.inbox.next(), await flow.inbox.next()];
		await decide(first.link, 'reject');
		await flow.answers(id);
		expect(await pageAt(second.link)).toContain(`Rejected by ${first.to}. It did not run.`);
	});

	test.concurrent('says that it expired', async () => {
		const flow = await throughPortal({ wait: { timeout: 1 } });
		await flow.ask(plan([close('T1')]));
		expect(await pageAt(await flow.link())).toMatch(/Expired. It did not run/);
	});

	test.concurrent('says that the workflow failed, and that the call had run', async () => {
		const script = (conversation, response) =>
			conversation.turn
				? sendJson(response, 400, { error: { message: 'Unwell' } })
				: followPlan(conversation);
		const flow = await throughPortal({ script });
		const id = await flow.start(plan([close('T1')]));
		const link = await flow.link();
		await decide(link);
		await n8n.finished(id);
		expect(await pageAt(link)).toMatch(/It ran and succeeded.*has failed/s);
	});

	test.concurrent('decides nothing once the execution was stopped', async () => {
		const flow = await throughPortal();
		const id = await flow.start(plan([close('T1')]));
		const link = await flow.link();
		const [{ callId }] = await callsAt(link);
		await n8n.rest('POST', `/executions/${id}/stop`, {});
		const response = await submit(link, [{ callId, decision: 'accept' }]);
		expect([response.status, (await response.json()).reason, ran(flow)]).toEqual([
			410,
			'failed',
			[],
		]);
	});

	test.concurrent("takes a vote while the execution runs somebody else's call", async () => {
		const { server, end } = await slowServer();
		const flow = await throughPortal({
			server,
			wait: { toEmail: '={{ $json.tool }}@example.com' },
		});
		const id = await flow.start(plan([['slow']]), plan([close('T1')]));
		const mails = [await flow.inbox.next(), await flow.inbox.next()];
		const [slow, other] = ['slow', 'close'].map(
			(name) => mails.find(({ to }) => to.startsWith(name)).link,
		);
		await decide(slow);
		const voting = decide(other);
		setTimeout(end, 1_500, 'done');
		expect(await (await voting).json()).toMatchObject({
			decided: true,
			next: expect.stringContaining(portal.url),
		});
		expect(await flow.answers(id)).toMatchObject([
			{ output: 'Results: done' },
			{ output: 'Results: closed T1' },
		]);
	});

	test.concurrent(
		'shows nothing with a ticket that is wrong, or for another portal or execution',
		async () => {
			const [flow, otherPortal] = await Promise.all([throughPortal(), startPortal()]);
			const ids = [await flow.start(plan([close('T1')])), await flow.start(plan([close('T2')]))];
			const link = await flow.link();
			await callsAt(link);
			const id = new URL(link).searchParams.get('execution');
			const wrong = [
				link.slice(0, -1) + (link.endsWith('0') ? '1' : '0'),
				link.replace('ticket=request', 'ticket=next'),
				link.replace(portal.url, otherPortal.url),
				link.replace(`execution=${id}`, `execution=${ids.find((each) => each !== id)}`),
				portal.url,
			];
			for (const address of wrong) {
				expect(await pageAt(address)).toMatch(/^(?!.*close_ticket).*Link not valid/s);
				expect((await submit(address, [])).status).toBe(403);
			}
		},
	);
});

test.concurrent.each([
	['is not published', async () => `${n8n.url}/webhook/nothing`, /does not answer.*404.*Publish/],
	[
		'is something else',
		async () => (await httpServer((_, response) => response.end('Hello'))).url,
		/something else answers/,
	],
	['is the test URL', async () => `${n8n.url}/webhook-test/approvals`, /Test URL.*Production URL/],
])('a Portal URL that %s is reported before anything is sent', async (_name, url, message) => {
	const flow = await agentFlow({ wait: { options: { portalUrl: await url() } } });
	expect((await flow.run(plan([close('T1')]))).error).toMatch(message);
	expect([flow.inbox.mails, ran(flow)]).toEqual([[], []]);
});
