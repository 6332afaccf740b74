import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { Fault } from '../../core/fault';
import { MEGABYTE } from '../../core/limits';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { redactor } from '../../core/secrets';
import { testServer } from '../../nodes/shared/credentialTest';
import { SEEDED } from '../support/core';

/** Four times the promise, for a busy machine. What is quadratic at these sizes takes far longer. */
const BOUND_MS = 1_000;
/** Just under the limits for one server and for a whole configuration. */
const SIZES = [100_000, MEGABYTE - 1_000];

const url = 'https://example.com/mcp';
const repeated = (piece, size) => piece.repeat(size / piece.length);
const numbered = (size, make) => Array.from({ length: size / 40 }, (_, n) => make(n));
const CHINESE = String.fromCharCode(...Array.from({ length: 20_000 }, (_, n) => 0x4e00 + n));
const pasted = (json) => ({ useJson: true, url, json });
const entry = (value) => pasted(JSON.stringify(value));

/** The timeout ends a pattern that backtracks, which would otherwise hang the test run. */
function cpuMs(run) {
	const before = process.threadCpuUsage();
	runInNewContext('run()', { run }, { timeout: 10 * BOUND_MS });
	return process.threadCpuUsage(before).user / 1_000;
}

function expectQuickAnswer(fields) {
	const read = () => {
		try {
			redactor(serverFromCredential(fields).secrets)('A short result');
		} catch (error) {
			if (!(error instanceof Fault)) throw error;
			expect(error.explanation.length).toBeLessThan(2_000);
		}
	};
	expect(cpuMs(read)).toBeLessThan(BOUND_MS);
}

const PLACES = [
	(text) => pasted(text),
	(text) => pasted(`{"url": "${url}", "a": [${text}]}`),
	(text) => entry({ url: `${url}/${text}` }),
	(text) => entry({ url: `${url}?${text}` }),
	(text) => entry({ url, type: text }),
	(text) => entry({ url, [text]: 'a' }),
	(text) => entry({ url, headers: { A: text } }),
	(text) => entry({ url, auth: text }),
	(text) => entry({ command: text }),
	(text) => entry({ command: `npx mcp-remote ${url} ${text}` }),
	(text) => entry({ command: 'a', args: [text], env: { [text.slice(0, 9)]: '' } }),
	(text) => entry({ command: 'a', env: { [text]: 'a-value' } }),
	(text) => ({ url: `https://${text}` }),
	(text) => ({ url, transport: 'bridge', command: text }),
	(text) => ({ url, authentication: 'bearer', token: text }),
	(text) => ({ url, variables: { values: [{ name: text, value: text }] } }),
];
const PIECES = [
	...'aZ1é _-./:=&?,;@%$*\n"\'\\{}[]<>',
	...[
		'//',
		'/*',
		'*/',
		'${',
		'{{',
		'${A}',
		'://',
		'Bearer ',
		'YOUR_',
		'-H ',
		'token=',
		'eyJ',
		'{}',
	],
];

test('any repeated text, in any place, gets a quick answer or refusal', async () => {
	const piece = fc.constantFrom(...PIECES);
	const pattern = fc.array(piece, { minLength: 1, maxLength: 3 }).map((all) => all.join(''));
	await fc.assert(
		fc.property(
			fc.nat(PLACES.length - 1),
			fc.tuple(piece, pattern, piece),
			fc.constantFrom(...SIZES),
			(place, [start, middle, end], size) =>
				expectQuickAnswer(PLACES[place](start + repeated(middle, size) + end)),
		),
		{ ...SEEDED, numRuns: 300, endOnFailure: true },
	);
});

test.each(
	Object.entries({
		'comments before a fragment': (size) => pasted(`${repeated('/**/ ', size)}x`),
		'one long comment': (size) => pasted(`/*${repeated('a', size)}`),
		'many values': (size) => pasted(`[${repeated('{},', size)}]`),
		'many servers': (size) => entry({ servers: numbered(size, () => ({ url })) }),
		'many options': (size) => entry({ command: `mcp-remote ${url} -${repeated('a', size)}` }),
		'many secrets': (size) =>
			entry({ url, headers: Object.fromEntries(numbered(size, (n) => [`${n}-key`, `key-${n}`])) }),
		'a placeholder that is never closed': (size) => ({ url: `\${${repeated(' ', size)}` }),
		'a variable that is filled in many times': (size) => ({
			url: `${url}/${repeated('${A}', size / 2)}`,
			variables: { values: [{ name: 'A', value: repeated('a', size / 2) }] },
		}),
		'a host of many letters': (size) =>
			entry({ command: 'a', bridge_url: `https://${repeated(CHINESE, size / 3)}` }),
		'a name of closing braces': (size) => ({
			url,
			variables: { values: [{ name: `${repeated('}', size)}a`, value: 'a' }] },
		}),
	}),
)('%s', (_name, fieldsOf) => SIZES.forEach((size) => expectQuickAnswer(fieldsOf(size))));

test('testing a credential of many servers leaves n8n free between them', async () => {
	const servers = Array.from({ length: 2_000 }, () => ({ url: 'not a URL' }));
	let tested;
	expect(cpuMs(() => (tested = testServer({}, { data: entry(servers) })))).toBeLessThan(BOUND_MS);
	expect((await tested).message).toMatch(/Only the first 50 of 2,000 servers were tested/);
});

test.each(['some words ', 'secret-', 'secret-1 '])('30 MB of "%s" is redacted quickly', (piece) => {
	const result = repeated(piece, 30 * MEGABYTE);
	const redact = redactor(['secret-1', 'secret-2', 'a/b"c-secret']);
	expect(cpuMs(() => redact(result))).toBeLessThan(3 * BOUND_MS);
});
