import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { lazy } from '../../core/memo';
import { CHROMIUM, launchBrowser, PHONE } from '../../scripts/n8n/browser';
import { executeManually } from '../../scripts/n8n/templates';
import { Canvas, locate } from '../../scripts/n8n/workflow';
import { decide } from '../../scripts/standIns/approver';
import { until } from '../../scripts/standIns/http';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, editCredential, forwarder, n8n, useN8n } from '../support/n8n';
import { CLIENT, startProvider, Visitor } from '../support/oidc';
import { startPortal } from '../support/portal';
import { httpServer } from '../support/servers';
import { close, ran } from '../support/tickets';

const OPS = 'ops@example.com';
const SESSION = 'approval-session';
const MASK = '__n8n_BLANK_VALUE_e5362baf-c777-4d57-a609-6eaf1f9e87f6';
const JSON_ONLY = { headers: { accept: 'application/json' } };
const ACCEPT_BY_FORM = { method: 'POST', body: new URLSearchParams({ submit: 'accept' }) };

async function portalWithSignIn({ credential, parameters, configuration } = {}) {
	const provider = await startProvider(configuration);
	const data = { issuerUrl: provider.url, ...CLIENT, ...credential };
	const credentials = await n8n.credential('mcpInsightOidcApi', data);
	const portal = await startPortal({ parameters: { signIn: true, ...parameters }, credentials });
	provider.register(portal.url);
	return { ...portal, provider, credentials, data };
}

let portal;
useN8n();
beforeAll(async () => (portal = await portalWithSignIn()));

async function waitingRun({ through = portal, wait, rounds = [[close('T1')]] } = {}) {
	const flow = await agentFlow({
		wait: { timeout: 600, ...wait, options: { portalUrl: through.url } },
	});
	const id = await flow.start(plan(...rounds));
	const link = await flow.link();
	await until(
		'the park',
		async () => (await n8n.rest('GET', `/executions/${id}`)).waitTill,
		60_000,
		200,
	);
	return { flow, id, link };
}

async function signedIn(link, account = OPS) {
	const visitor = new Visitor();
	expect((await visitor.signIn(link, account)).headers.get('location')).toBe(link);
	return visitor;
}

async function accept(visitor, link) {
	const { callId } = await until(
		'the request',
		async () => (await (await visitor.fetch(link, JSON_ONLY)).json()).calls?.[0],
	);
	const response = await visitor.fetch(link, {
		method: 'POST',
		headers: { 'content-type': 'application/json' },
		body: JSON.stringify({ decisions: [{ callId, decision: 'accept' }] }),
	});
	return response.json();
}

const words = async (response) => (await response.text()).split('<main>')[1].split('</main>')[0];

async function expectShutOut(visitor, link, status, reason) {
	const vote = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{}' };
	for (const init of [JSON_ONLY, { headers: { prefer: 'wait' } }, vote]) {
		const response = await visitor.fetch(link, init);
		const body = await response.json();
		expect([response.status, body.reason]).toEqual([status, reason]);
		expect(JSON.stringify(body)).not.toContain('close_ticket');
	}
	const response = await visitor.fetch(link, ACCEPT_BY_FORM);
	expect(response.status).toBe(status);
	expect(await words(response)).not.toContain('close_ticket');
}

(CHROMIUM ? test.concurrent : test.skip)(
	'in a browser, the approver switches account, is told of an ended session, and decides',
	async () => {
		const [{ flow, id, link }, browser] = await Promise.all([waitingRun(), kept(launchBrowser())]);
		const page = await browser.newPage(PHONE);
		const signInAs = async (account) => {
			await page.getByLabel('Account').fill(account);
			await page.getByRole('button', { name: 'Sign in' }).click();
		};
		const pressAccept = () => page.getByRole('button', { name: /^Accept/ }).click();
		await page.goto(link);
		await signInAs('lead@example.com');
		await page.getByText('You are signed in as lead@example.com').waitFor();
		expect(await page.content()).not.toContain('close_ticket');
		await page.getByRole('link', { name: 'Sign in with another account' }).click();
		await signInAs(OPS);
		await page.getByText('close_ticket').first().waitFor();
		expect(page.url()).toBe(link);

		await page.context().clearCookies({ name: SESSION });
		await pressAccept();
		await page.getByText(/Nothing was decided.*sign-in has ended/).waitFor();
		expect(ran(flow)).toEqual([]);
		await page.reload();
		await pressAccept();
		expect(await flow.answers(id)).toMatchObject([{ toolCalls: [{ verified: true }] }]);
	},
);

test.concurrent('one sign-in serves each next link, and the rows are verified', async () => {
	const { flow, id, link } = await waitingRun({
		wait: { toEmail: 'Ops <Ops@Example.com>' },
		rounds: [[close('T1')], [close('T2')]],
	});
	const visitor = new Visitor();
	const response = await visitor.signIn(`${link}&next=http://127.0.0.1:1/`, 'OPS@example.com');
	expect(response.headers.get('location')).toBe(link);
	expect(response.headers.getSetCookie().at(-1)).toMatch(
		`; Max-Age=36000; Path=${new URL(portal.url).pathname}; HttpOnly; SameSite=Lax`,
	);
	const { next } = await accept(visitor, link);
	await expectShutOut(new Visitor(), next, 401, 'needsSignIn');
	await accept(visitor, next);
	const row = { outcome: 'success', verified: true };
	expect(await flow.answers(id)).toMatchObject([{ toolCalls: [row, row] }]);
	await expectShutOut(new Visitor(), link, 401, 'needsSignIn');
});

describe('a request', () => {
	let flow, link;
	const sharedRun = lazy(waitingRun);
	const staysUndecided = (name, check) =>
		test.concurrent(name, async () => {
			({ flow, link } = await sharedRun());
			await check();
			expect(ran(flow)).toEqual([]);
		});

	staysUndecided('shows nothing without a session', async () => {
		await expectShutOut(new Visitor(), link, 401, 'needsSignIn');
		expect(await words(await fetch(link, ACCEPT_BY_FORM))).toMatch(/Nothing was decided.*href/);
		const url = new URL((await new Visitor().fetch(link)).headers.get('location'));
		expect(Object.fromEntries(url.searchParams)).toMatchObject({
			redirect_uri: portal.url,
			code_challenge_method: 'S256',
			state: expect.any(String),
			nonce: expect.any(String),
		});
		expect(url.href).not.toContain('ticket');
	});

	staysUndecided('shows nothing to somebody it was forwarded to', async () => {
		const visitor = await signedIn(link, 'lead@example.com');
		await expectShutOut(visitor, link, 403, 'notYours');
		expect(await words(await visitor.fetch(link))).not.toContain(OPS);
	});

	for (const [account, message] of [
		[`${OPS} unverified`, /has not verified the address.*another account/],
		[`${OPS} unmarked`, /does not say whether.*Trust Unmarked Addresses/],
		['', /access_denied.*Try again/],
	]) {
		staysUndecided(`gives no session to the account "${account}"`, async () => {
			const visitor = new Visitor();
			expect(await words(await visitor.signIn(link, account))).toMatch(message);
			await expectShutOut(visitor, link, 401, 'needsSignIn');
		});
	}

	staysUndecided('refuses a cookie that was changed', async () => {
		const visitor = await signedIn(link, 'lead@example.com');
		const [head, body, signature] = visitor.cookies.get(SESSION).split('.');
		const changed = Buffer.from(body, 'base64url').toString().replace('lead@', 'ops@');
		const parts = [head, Buffer.from(changed).toString('base64url'), signature];
		visitor.cookies.set(SESSION, parts.join('.'));
		await expectShutOut(visitor, link, 401, 'needsSignIn');
	});

	staysUndecided("refuses another portal's cookie, even with the same credential", async () => {
		const { credentials } = portal;
		const other = await waitingRun({
			through: await startPortal({ parameters: { signIn: true }, credentials }),
		});
		await expectShutOut(await signedIn(link), other.link, 401, 'needsSignIn');
	});

	staysUndecided('refuses a wrong state, and an answer meant for another browser', async () => {
		const [visitor, other] = [new Visitor(), new Visitor()];
		const url = await visitor.callbackUrl(link, OPS);
		const otherState = new URL(await other.callbackUrl(link, OPS)).searchParams.get('state');
		const withState = (state) => url.replace(/state=[^&]+/, `state=${state}`);
		expect(await words(await visitor.fetch(withState('wrong')))).toContain('not recognised');
		expect(await words(await other.fetch(url))).toContain('not recognised');
		expect(await words(await other.fetch(withState(otherState)))).toContain('invalid_grant');
		for (const each of [visitor, other]) await expectShutOut(each, link, 401, 'needsSignIn');
	});

	staysUndecided('refuses a vote that another site sends', async () => {
		const init = { ...ACCEPT_BY_FORM, headers: { 'sec-fetch-site': 'same-site' } };
		expect((await (await signedIn(link)).fetch(link, init)).status).toBe(403);
	});

	staysUndecided('is not shown at the Test URL of a draft with the same path', async () => {
		const node = { webhookId: randomUUID(), parameters: { path: portal.url.split('/').at(-1) } };
		const { id } = await n8n.save(new Canvas().add('Draft', 'our.approvalPortal', node).workflow);
		await executeManually(n8n, id, 'Draft');
		const response = await fetch(link.replace('/webhook/', '/webhook-test/'), JSON_ONLY);
		expect(await response.json()).toMatchObject({ reason: 'invalid' });
	});

	staysUndecided('can be signed in to beside another, and keeps few cookies', async () => {
		const links = [link, (await waitingRun()).link];
		const visitor = new Visitor();
		for (let opened = 0; opened < 12; opened++) await visitor.fetch(link);
		expect(visitor.cookies.size).toBe(10);
		const urls = [
			await visitor.callbackUrl(links[0], OPS),
			await visitor.callbackUrl(links[1], OPS),
		];
		for (const [index, url] of urls.entries())
			expect((await visitor.fetch(url)).headers.get('location')).toBe(links[index]);
	});
});

test.concurrent('a request whose approver has no address says so', async () => {
	const links = [];
	const server = await httpServer(async (request, response) => {
		links.push((await json(request)).link);
		response.end();
	});
	const workflowId = await forwarder(server.url);
	const options = { portalUrl: portal.url };
	const flow = await agentFlow({
		wait: { channel: 'workflow', workflowId: locate(workflowId), approvers: 'On call', options },
	});
	await flow.start(plan([close('T1')]));
	const link = await until('the link', () => links[0]);
	const visitor = await signedIn(link);
	await until('the park', async () => (await visitor.fetch(link)).status !== 409);
	await expectShutOut(visitor, link, 403, 'noAddress');
});

test.concurrent('a wrong secret and a provider that is down are named', async () => {
	const through = await portalWithSignIn({
		credential: { clientSecret: 'a-wrong-secret', trustUnmarked: true },
		configuration: { conformIdTokenClaims: false, clientAuthMethods: ['client_secret_basic'] },
	});
	const { flow, id, link } = await waitingRun({ through });
	expect(await words(await new Visitor().signIn(link, OPS))).toMatch(/invalid_client.*Secret/);

	const clientSecret = MASK + CLIENT.clientSecret;
	await editCredential(through.credentials, { ...through.data, clientSecret });
	expect((await new Visitor().signIn(link, `${OPS} unverified`)).status).toBe(403);
	const visitor = await signedIn(link, `${OPS} unmarked`);

	await through.provider.close();
	expect(await words(await fetch(link))).toMatch(/Sign-in failed.*127.0.0.1.*Try again/s);
	await accept(visitor, link);
	expect(await flow.answers(id)).toMatchObject([{ toolCalls: [{ verified: true }] }]);
});

test.concurrent('a portal with the credential and the switch off lets nobody in', async () => {
	const through = await startPortal({ credentials: portal.credentials });
	const { link } = await waitingRun({ through });
	expect(await words(await fetch(link))).toContain('Require Sign-In is off');
	await expectShutOut(new Visitor(), link, 500, 'signInFailed');
});

test.concurrent("the credential's test reads the provider's metadata", async () => {
	const type = 'mcpInsightOidcApi';
	const tested = (issuerUrl) =>
		n8n.rest('POST', '/credentials/test', {
			credentials: { ...portal.credentials[type], type, data: { ...CLIENT, issuerUrl } },
		});
	expect(await tested(portal.provider.url)).toMatchObject({ status: 'OK' });
	expect(await tested(`${portal.provider.url}/other`)).toMatchObject({
		status: 'Error',
		message: expect.stringMatching(/HTTP 404.*Issuer URL/),
	});
});

test.concurrent('the template is a portal that works once it is published', async () => {
	await n8n.publish(JSON.parse(readFileSync('workflows/approval-portal.json', 'utf8')));
	const url = `${n8n.url}/webhook/approvals`;
	await until('the portal', async () => (await fetch(`${url}?probe`)).ok);
	const { flow, id, link } = await waitingRun({ through: { url } });
	expect(link).toContain(url);
	await decide(link);
	expect(await flow.answers(id)).toMatchObject([{ toolCalls: [{ outcome: 'success' }] }]);
});
