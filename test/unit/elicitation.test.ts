import { setTimeout } from 'node:timers/promises';
import {
	ElicitResultSchema,
	ResultSchema,
	UrlElicitationRequiredError,
} from '@modelcontextprotocol/sdk/types.js';
import fc from 'fast-check';
import { Fault } from '../../core/fault';
import { readInputRequest } from '../../core/mcp/calling/inputRequests';
import { inputRequest } from '../../core/mcp/callStep';
import { SessionPool } from '../../core/mcp/sessionPool';
import { sendJson, until } from '../../scripts/standIns/http';
import { SEEDED } from '../support/core';
import { accept, execution } from '../support/steps';
import {
	askingServer,
	askInRequest,
	booked,
	BOOKING,
	bookingQuestion,
	elicitation,
	SIGN_IN_URL,
	VISIT,
} from '../support/stepServers';

const ADA = accept({ name: 'Ada' });
const MONDAY = { day: 'Monday' };
const at = ({ url }, path) => url.replace('/mcp', path).replace(/^http(.*\/ws)$/, 'ws$1');

/** Answers every call with the same reply, which the SDK's server might refuse to send. */
const replying = (result) =>
	askingServer({
		modern: true,
		intercept({ method, body }, response) {
			if (method !== 'tools/call') return false;
			sendJson(response, 200, { jsonrpc: '2.0', id: body.id, result });
			return true;
		},
	});

describe.each([
	['revision 2026-07-28', true, '/mcp'],
	['Streamable HTTP', false, '/mcp'],
	['SSE', false, '/sse'],
	['WebSocket', false, '/ws'],
])('a question under %s', (_name, modern, path) => {
	test('is answered, with defaults for what the answer leaves out', async () => {
		const run = execution(at(await askingServer({ modern }), path));
		const step = await run.call('book_table', MONDAY);
		expect(step.requests).toEqual([
			{
				mode: 'form',
				key: expect.any(String),
				message: 'Who is the table on Monday for?',
				schema: BOOKING,
			},
		]);
		expect((await run.carryOn(step, ADA)).result.text).toBe('booked 2 seats on Monday for Ada');
		expect([run.client.takeRefusals(), run.unused]).toEqual([[], []]);
	});

	test('is declined, or cancelled if it has no answer', async () => {
		const run = execution(at(await askingServer({ modern }), path));
		const declined = await run.carryOn(await run.call('book_table', MONDAY), { action: 'decline' });
		const unanswered = await run.carryOn(await run.call('book_table', MONDAY));
		expect(declined.result.text).toBe('not booked on Monday: decline');
		expect(unanswered.result.text).toBe('not booked on Monday: cancel');
	});

	test('may be a page to visit', async () => {
		const server = await askingServer({ modern });
		const run = execution(at(server, path));
		const step = await run.call('sign_in');
		expect(step.requests).toMatchObject([{ mode: 'url', message: 'Sign in.', url: SIGN_IN_URL }]);
		await run.carryOn(step, accept());
		expect(server.answers).toEqual([{ action: 'accept' }]);
	});

	test('outlasts every timeout', async () => {
		const timing = { requestMs: 700, ceilingMs: 800, streamIdleMs: 700 };
		const run = execution(at(await askingServer({ modern }), path), { timing });
		const step = await run.call('book_table', MONDAY);
		await setTimeout(1_500);
		expect((await run.carryOn(step, ADA)).result.text).toMatch(/^booked/);
	});
});

describe('revision 2026-07-28', () => {
	test('is answered from another process', async () => {
		const first = execution((await askingServer({ modern: true })).url);
		const step = await first.call('book_table', MONDAY);
		await first.slot.close('end');
		expect((await first.inNewProcess().carryOn(step, ADA)).result.text).toMatch(/for Ada$/);
	});

	test('a server that never stops asking is given up', async () => {
		const server = await replying({
			resultType: 'input_required',
			inputRequests: { again: bookingQuestion('Monday') },
		});
		const { client } = execution(server.url);
		const [tool] = (await client.listTools()).tools;
		await expect(client.callTool(tool, MONDAY)).rejects.toThrow(/after 20 rounds/);
		expect(server.count('tools/call')).toBe(21);
	});

	test('a server that only wants its state back gets it', async () => {
		const run = (_args, { sdk }) =>
			sdk.request.mcpReq.requestState() ?? { resultType: 'input_required', requestState: 'kept' };
		const server = await askingServer({ modern: true, tools: [{ name: 'again', run }] });
		expect((await execution(server.url).call('again')).result.text).toBe('kept');
	});

	test.each([
		[{ a: { method: 'sampling/createMessage', params: {} } }, /sampling/],
		[{ a: bookingQuestion('Monday'), b: { method: 'roots/list' } }, /roots/],
		[{ a: elicitation({ ...VISIT, url: 'javascript:alert(1)' }) }, /not a web page/],
		[{ a: elicitation({ message: 'x'.repeat(200_000) }) }, /too large/],
		[{ ...Array(21).fill(bookingQuestion('Monday')) }, /21 answers at once/],
		[{}, /did not say what it wants/],
	])('what nobody can answer fails the call (%#)', async (inputRequests, words) => {
		const server = await replying({ resultType: 'input_required', inputRequests });
		await expect(execution(server.url).call('sign_in')).rejects.toMatchObject({
			code: 'rejected',
			message: expect.stringMatching(words),
		});
		expect(server.count('tools/call')).toBe(1);
	});

	test("the credential's token is in neither the question nor what is stored", async () => {
		const token = 'token-of-the-credential';
		const requestedSchema = {
			type: 'object',
			properties: { key: { type: 'string', default: token } },
		};
		const question = elicitation({ message: `Is ${token} yours?`, requestedSchema });
		const server = await replying({ resultType: 'input_required', inputRequests: { question } });
		const fields = { authentication: 'bearer', token };
		const step = await execution(server.url, { fields }).call('sign_in');
		expect(step.requests[0].message).toBe('Is [secret] yours?');
		expect(JSON.stringify(step)).not.toContain(token);
	});
});

describe('a question inside an open request', () => {
	/** Asks on the session's own stream, with nothing that names the call. */
	const looseTool = (before = async () => {}) => ({
		name: 'loose',
		async run({ day }, { sdk }) {
			await before(day);
			return booked(day, await sdk.server.request(bookingQuestion(day), ElicitResultSchema));
		},
	});

	test('goes to the call on whose stream it came', async () => {
		const run = execution((await askingServer()).url);
		const days = Array.from({ length: 12 }, (_, index) => `day ${index}`);
		const steps = await Promise.all(days.map((day) => run.call('book_table', { day })));
		expect(steps.map(({ requests }) => requests.map(({ message }) => message))).toEqual(
			days.map((day) => [`Who is the table on ${day} for?`]),
		);
		const ends = await Promise.all(
			steps.map((step) => run.carryOn(step, accept({ name: step.args.day }))),
		);
		expect(ends.map(({ result }) => result.text)).toEqual(
			days.map((day) => `booked 2 seats on ${day} for ${day}`),
		);
	});

	test.each(['/mcp', '/sse', '/ws'])(
		'on %s, one that names no call is taken only if one call is open',
		async (path) => {
			const run = execution(at(await askingServer({ tools: [looseTool()] }), path));
			const first = await run.call('loose', MONDAY);
			const second = await run.call('loose', { day: 'Friday' });
			expect(second.result.text).toBe('not booked on Friday: decline');
			expect(run.client.takeRefusals().join()).toMatch(/Friday for\?" was declined: .*which call/);
			expect((await run.carryOn(first, ADA)).result.text).toBe('booked 2 seats on Monday for Ada');
		},
	);

	test.each([
		['the same process', (run) => run],
		['another process', async (run) => (await run.slot.close('detach'), run.inNewProcess())],
	])(
		'the late question of a call that timed out does not go to a call in %s',
		async (_name, processAfter) => {
			const [late, rest] = [Promise.withResolvers(), Promise.withResolvers()];
			const tools = [
				{
					name: 'late',
					run: (args, context) =>
						looseTool(() => late.promise)
							.run(args, context)
							.finally(rest.resolve),
				},
				{ name: 'other', run: async () => (late.resolve(), await rest.promise, 'done') },
			];
			const first = execution((await askingServer({ tools })).url, {
				timing: { requestMs: 1_000 },
			});
			await expect(first.call('late', MONDAY)).rejects.toMatchObject({ code: 'timeout' });
			const run = await processAfter(first);
			expect((await run.call('other')).result.text).toBe('done');
			expect(run.client.takeRefusals().join()).toMatch(/was declined/);
		},
	);

	test("a resumed session hears questions on the session's own stream", async () => {
		const first = execution((await askingServer({ tools: [looseTool()] })).url);
		await first.client.listTools();
		await first.slot.close('detach');
		const run = first.inNewProcess();
		expect((await run.carryOn(await run.call('loose', MONDAY), ADA)).result.text).toMatch(
			/for Ada$/,
		);
	});

	test('cannot be answered from another process, which uses other request ids', async () => {
		const server = await askingServer();
		const first = execution(server.url);
		const step = await first.call('book_table', MONDAY);
		const second = first.inNewProcess();
		await expect(second.carryOn(step, ADA)).rejects.toMatchObject({
			code: 'dropped',
			message: expect.stringMatching(/restarted, or another worker/),
		});
		await second.call('book_table', { day: 'Friday' });
		const ids = server.requests
			.filter(({ method }) => method.startsWith('tools/'))
			.map(({ body }) => body.id);
		expect(new Set(ids).size).toBe(4);
		expect(server.answers).toEqual([]);
	});

	test('may be followed by another', async () => {
		const twice = async (_args, context) => {
			const first = await askInRequest(context, bookingQuestion('Monday'));
			const second = await askInRequest(context, bookingQuestion('Friday'));
			return `${first.content.name} and ${second.content.name}`;
		};
		const run = execution((await askingServer({ tools: [{ name: 'twice', run: twice }] })).url);
		const second = await run.carryOn(await run.call('twice'), ADA);
		expect(second.requests).toMatchObject([{ message: expect.stringContaining('Friday') }]);
		expect((await run.carryOn(second, accept({ name: 'Bo' }))).result.text).toBe('Ada and Bo');
	});

	test('a server that gave up and finished has its result returned, with a notice', async () => {
		const hasty = (_args, context) =>
			askInRequest(context, bookingQuestion('Monday'), 200).catch(() => 'went on alone');
		const run = execution((await askingServer({ tools: [{ name: 'hasty', run: hasty }] })).url);
		const step = await run.call('hasty');
		await until('the result', () => [...run.slot.openRequests.values()][0].hasEnded);
		expect((await run.carryOn(step, ADA)).result.text).toBe('went on alone');
		expect(run.unused).toEqual([expect.stringMatching(/stopped waiting/)]);
	});

	test('the timeout runs again after the answer', async () => {
		const stuck = (_args, context) =>
			askInRequest(context, bookingQuestion('Monday')).then(() => new Promise(() => {}));
		const server = await askingServer({ tools: [{ name: 'stuck', run: stuck }] });
		const run = execution(server.url, { timing: { requestMs: 700 } });
		await expect(run.carryOn(await run.call('stuck'), ADA)).rejects.toMatchObject({
			code: 'timeout',
		});
	});

	test('an answer that the server refuses leaves the outcome open', async () => {
		const intercept = ({ body }, response) =>
			body?.result && (sendJson(response, 400, { error: 'No.' }), true);
		const run = execution((await askingServer({ intercept })).url);
		await expect(run.carryOn(await run.call('book_table', MONDAY), ADA)).rejects.toMatchObject({
			code: 'protocol',
			message: expect.stringMatching(/could not be delivered.*No\./),
			details: { hadNoEffect: false },
		});
	});

	test('a request for sampling is refused, with a notice', async () => {
		const sample = (_args, { sdk }) =>
			sdk.request.sendRequest({ method: 'sampling/createMessage', params: {} }, ResultSchema);
		const run = execution((await askingServer({ tools: [{ name: 'sample', run: sample }] })).url);
		await expect(run.call('sample')).rejects.toThrow(/\(sampling\), which n8n does not give/);
		expect(run.client.takeRefusals().join()).toMatch(/sampling/);
	});

	test.each([
		['stopped', (_run, stop) => stop.abort()],
		['ended', (run) => run.slot.close('end')],
	])('is cancelled when the execution is %s', async (_name, end) => {
		let signal;
		const waiting = (_args, context) => (
			(signal = context.signal),
			askInRequest(context, bookingQuestion('Monday'))
		);
		const server = await askingServer({ tools: [{ name: 'waiting', run: waiting }] });
		const stop = new AbortController();
		const run = execution(server.url, { signal: stop.signal });
		await run.call('waiting');
		expect(signal.aborted).toBe(false);
		await end(run, stop);
		await until('the cancellation', () => signal.aborted);
	});

	test('keeps its session from being closed as idle', async () => {
		const server = await askingServer();
		const run = execution(server.url);
		const step = await run.call('book_table', MONDAY);
		new SessionPool({ idleMs: 50, hasOtherWorkers: false }).slot('1', 'server', () => run.slot);
		await setTimeout(300);
		expect((await run.carryOn(step, ADA)).result.text).toMatch(/^booked/);
		await until('the end of the session', () => server.sessions.size === 0);
	});
});

test.each([true, false])(
	"a resource's question is declined with a notice (2026-07-28: %s)",
	async (modern) => {
		const question = bookingQuestion('Monday');
		const contents = [{ uri: 'note://1', text: 'read' }];
		const intercept = ({ method, body }, response) => {
			if (method !== 'resources/read') return false;
			const event = (message) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
			const result =
				modern && !body.params.inputResponses
					? { resultType: 'input_required', inputRequests: { question } }
					: { contents };
			response.writeHead(200, { 'content-type': 'text/event-stream' });
			response.end((modern ? '' : event({ id: 0, ...question })) + event({ id: body.id, result }));
			return true;
		};
		const { client } = execution((await askingServer({ modern, intercept })).url);
		expect(await client.readResource('note://1')).toEqual({ contents });
		expect(client.takeRefusals().join()).toMatch(/declined: it did not come from a call/);
	},
);

test('after the error that asks for a visit, the call is sent again only if the visit is confirmed', async () => {
	let isSignedIn = false;
	const guarded = () => {
		if (isSignedIn) return 'let in';
		throw new UrlElicitationRequiredError([VISIT]);
	};
	const server = await askingServer({ tools: [{ name: 'guarded', run: guarded }] });
	const run = execution(server.url);
	const step = await run.call('guarded');
	expect(step.requests).toMatchObject([{ mode: 'url', url: SIGN_IN_URL }]);
	await expect(run.carryOn(step, { action: 'decline' })).rejects.toMatchObject({
		code: 'rejected',
	});
	expect(server.calls).toHaveLength(1);
	isSignedIn = true;
	expect((await run.inNewProcess().carryOn(step, accept())).result.text).toBe('let in');
});

test('any request is either read or refused with a fault', () => {
	const field = (...usual) => fc.oneof(fc.constantFrom(...usual), fc.jsonValue());
	const params = fc.record(
		{
			mode: field('form', 'url'),
			message: field('Who?'),
			url: field(SIGN_IN_URL, 'file:///'),
			requestedSchema: field(BOOKING),
		},
		{ requiredKeys: [] },
	);
	const check = (raw) => {
		let request;
		try {
			request = readInputRequest('key', raw);
		} catch (error) {
			return expect(error).toBeInstanceOf(Fault);
		}
		expect(inputRequest.parse(request).url ?? 'http:').toMatch(/^https?:/);
	};
	fc.assert(
		fc.property(fc.oneof(params.map(elicitation), fc.jsonValue()), (raw) => void check(raw)),
		SEEDED,
	);
});
