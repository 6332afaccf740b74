import { Readable } from 'node:stream';
import fc from 'fast-check';
import { z } from 'zod';
import { Fault } from '../../core/fault';
import { approverAddress, isSameAddress, verifiedAddress } from '../../core/signIn/address';
import { finishSignIn, sessionAddress, startSignIn } from '../../core/signIn/flow';
import { signInSettings } from '../../core/signIn/settings';
import { SignedCookies } from '../../core/signIn/signedCookies';
import { SEEDED } from '../support/core';

const OPS = 'ops@example.com';
const PORTAL = new URL('https://n8n.example.com/webhook/approvals');
const ISSUER = 'https://id.example.com';
const KEY = Buffer.alloc(32, 1);
const NOW = 1_800_000_000_000;
const MASK = '__n8n_BLANK_VALUE_e5362baf-c777-4d57-a609-6eaf1f9e87f6';
const CREDENTIAL = { issuerUrl: ISSUER, clientId: 'portal', clientSecret: 'secret-1' };

const cookiesOf = (header = '', now = NOW, key = KEY) =>
	new SignedCookies(PORTAL, key, header, now);
const sentBack = (setCookie) => setCookie.split(';')[0];

describe('a signed cookie', () => {
	const read = (cookies, name = 'a') => cookies.read(name, z.string());
	const values = fc.string({ unit: 'grapheme' });

	test('gives its value back until it expires, and only under its name and key', () =>
		fc.assert(
			fc.asyncProperty(values, fc.integer({ min: 1, max: 86_400 }), async (value, seconds) => {
				const header = sentBack(await cookiesOf().set('a', value, seconds));
				const end = NOW + seconds * 1000;
				expect(await read(cookiesOf(`other=1; ${header}`, end - 1))).toBe(value);
				expect(await read(cookiesOf(header, end))).toBeUndefined();
				expect(await read(cookiesOf(header, NOW, Buffer.alloc(32, 2)))).toBeUndefined();
				expect(await read(cookiesOf(header.replace('a=', 'b=')), 'b')).toBeUndefined();
			}),
			{ ...SEEDED, numRuns: 100 },
		));

	test('never gives another value, however it is edited', () =>
		fc.assert(
			fc.asyncProperty(values, fc.nat(), fc.nat(3), fc.string(), async (value, at, cut, added) => {
				const header = sentBack(await cookiesOf().set('a', value, 60));
				const place = at % header.length;
				const edited = header.slice(0, place) + added + header.slice(place + cut);
				expect([undefined, value]).toContain(await read(cookiesOf(edited)));
			}),
			{ ...SEEDED, numRuns: 300 },
		));

	test('is Secure under https', async () => {
		expect(await cookiesOf().set('a', '', 60)).toMatch(
			/; Path=\/webhook\/approvals; HttpOnly; Secure; SameSite=Lax$/,
		);
	});
});

test.each([
	[OPS, OPS],
	[`Ops <${OPS}>`, OPS],
	[`"lead@example.com" <${OPS}>`, OPS],
	[`${OPS}, lead@example.com`, undefined],
	['#approvals', undefined],
	['@ops', undefined],
	['On call', undefined],
])('the address of the approver %p is %p', (name, address) => {
	expect(approverAddress(name)).toBe(address);
});

test('addresses match in any letter case, and not by look-alike letters', () => {
	expect(isSameAddress('Büro@Example.com', 'BÜRO@example.COM')).toBe(true);
	expect(isSameAddress('desk@example.com', 'des\u212a@example.com')).toBe(false);
	expect(isSameAddress('desk@example.com', 'de\u017fk@example.com')).toBe(false);
});

test.each([
	[{ email_verified: true }, false, true],
	[{ email_verified: 'true' }, false, true],
	[{ xms_edov: true }, false, true],
	[{}, false, false],
	[{}, true, true],
	[{ email_verified: false }, true, false],
	[{ email_verified: 'false' }, true, false],
	[{ xms_edov: false }, true, false],
	[{ email: undefined, email_verified: true, preferred_username: OPS }, true, false],
])('the claims %j, with unmarked addresses trusted: %p, count: %p', (claims, trusts, counts) => {
	const check = () => verifiedAddress({ email: OPS, ...claims }, trusts);
	if (counts) expect(check()).toBe(OPS);
	else expect(check).toThrow(Fault);
});

test('a secret pasted after the mask is the secret', () => {
	expect(signInSettings({ ...CREDENTIAL, clientSecret: `${MASK} new ` }).clientSecret).toBe('new');
});

test.each([
	[{ clientSecret: MASK.slice(0, -1) }, /typed over/],
	[{ clientId: ' ' }, /no Client ID/],
	[{ issuerUrl: 'id.example.com' }, /https/],
	[{ issuerUrl: 'http://127.0.0.1.example.com' }, /https/],
])('the credential %j is refused', (change, message) => {
	expect(() => signInSettings({ ...CREDENTIAL, ...change })).toThrow(message);
});

describe('a sign-in', () => {
	const LINK = `${PORTAL}?execution=1&ticket=t`;
	const METADATA = {
		issuer: ISSUER,
		authorization_endpoint: `${ISSUER}/auth`,
		token_endpoint: `${ISSUER}/token`,
	};
	const reply = (statusCode, body) => ({
		statusCode,
		headers: { 'content-type': 'application/json' },
		body: Readable.from([Buffer.from(JSON.stringify(body))]),
	});
	const signInWith = (send, cookies = cookiesOf()) => ({
		settings: signInSettings(CREDENTIAL),
		route: { network: { send }, assertAllowed() {} },
		portalUrl: PORTAL,
		cookies,
	});

	function tokens(claims) {
		const iat = Math.floor(Date.now() / 1000);
		const token = { iss: ISSUER, aud: 'portal', sub: '1', iat, exp: iat + 60, ...claims };
		const parts = [{ alg: 'RS256' }, token, ''].map((part) =>
			Buffer.from(JSON.stringify(part)).toString('base64url'),
		);
		return reply(200, { access_token: 'a', token_type: 'bearer', id_token: parts.join('.') });
	}

	async function finish(tokenReply) {
		const started = await startSignIn(
			signInWith(async () => reply(200, METADATA)),
			LINK,
			false,
		);
		const { state, nonce } = Object.fromEntries(new URL(started.location).searchParams);
		const send = async (url) =>
			url.pathname === '/token' ? tokenReply(nonce) : reply(200, METADATA);
		const cookies = cookiesOf(sentBack(started.cookies[0]));
		return finishSignIn(signInWith(send, cookies), new URLSearchParams({ state, code: 'c' }));
	}

	test('lasts a working day', async () => {
		const { cookies } = await finish((nonce) =>
			tokens({ nonce, email: OPS, email_verified: true }),
		);
		const after = (hours) =>
			sessionAddress({ cookies: cookiesOf(sentBack(cookies[1]), NOW + hours * 3_600_000) });
		expect([await after(9), await after(10)]).toEqual([OPS, undefined]);
	});

	test('refuses a token with another nonce', async () => {
		const { body } = await finish(() => tokens({ nonce: 'n', email: OPS, email_verified: true }));
		expect(body).toMatch(/is not valid.*nonce/);
	});

	test("shows a provider's words as text, without the secret", async () => {
		const error = { error: 'invalid_client', error_description: '<b>secret-1</b> is wrong' };
		expect((await finish(() => reply(400, error))).body).toContain('&lt;b&gt;[secret]&lt;/b&gt;');
	});

	test.each([
		[() => Promise.reject(new Fault('policy', 'Not allowed', 'Ask.')), /Not allowed. Ask/],
		[async () => reply(503, {}), /unavailable \(HTTP 503\)/],
		[async () => reply(200, { issuer: 'https://other.example.com' }), /Check the Issuer URL/],
	])('names why it cannot start: %#', async (send, message) => {
		expect((await startSignIn(signInWith(send), LINK, false)).body).toMatch(message);
	});
});
