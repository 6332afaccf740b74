import { MEGABYTE } from '../../core/limits';
import { sendJson } from '../../scripts/standIns/http';
import { followPlan, plan } from '../../scripts/standIns/models/scriptedModel';
import { accepted, loopWith, memorySource, modelAt } from '../support/core';
import { object, scriptedModel, text } from '../support/servers';

const APIS = ['openaiChat', 'openaiResponses', 'anthropic', 'gemini'];
const PICTURE = { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' };
const NEVER = { approval: 'never' };
const refuse = (response, status, message) => sendJson(response, status, { error: { message } });
const file = (fileName, mimeType, bytes = 9) => ({ key: fileName, fileName, mimeType, bytes });
const returning = (name, value) => ({ name, result: { content: [{ type: 'text', text: value }] } });

async function loopThrough(api, script, { tools = [], host, ...setup }) {
	const server = await scriptedModel(script);
	const source = memorySource('S', tools);
	const loop = await loopWith({
		api,
		model: modelAt(api, server.through(api).baseUrl),
		sources: [source],
		host: { readFile: async () => PICTURE.data, ...host },
		...setup,
	});
	return { loop, server, source };
}

async function answerThrough(api, script, setup) {
	const { loop, ...rest } = await loopThrough(api, script, { settings: NEVER, ...setup });
	await loop.pass();
	return { answer: loop.answers()[0], ...rest };
}

describe.each(APIS)('through %s', (api) => {
	test('the date follows the question, and stays the same after a wait', async () => {
		const setup = { tools: [{ name: 'act' }], questions: [plan([['act']])] };
		const { loop, server } = await loopThrough(api, followPlan, {
			...setup,
			input: { dateNote: 'Asked on Monday.' },
		});
		await loop.pass((await loop.pass()).map(accepted));
		expect(server.requests.map(({ note }) => note)).toEqual([
			'Asked on Monday.',
			'Asked on Monday.',
		]);
		expect(server.requests[0].system).not.toContain('Monday');
	});

	test('images and PDFs reach the model, and any other file is named', async () => {
		const files = [
			file('a.pdf', 'Application/PDF; x=1'),
			file('b.xlsx', 'application/zip'),
			file('c.jpg', 'image/jpg'),
		];
		const { answer, server } = await answerThrough(api, followPlan, { input: { files } });
		expect(server.requests[0].files).toEqual(['application/pdf', 'image/jpeg']);
		expect(answer.warnings).toEqual([
			expect.stringMatching(/"b.xlsx" was not sent.*application\/zip/),
		]);
		expect(server.requests[0].note).toContain(answer.warnings[0]);
	});

	test('a refused image is left out with a note, in one more try', async () => {
		const script = (conversation, response) =>
			conversation.images > 0
				? refuse(
						response,
						400,
						'At least one of the image dimensions exceed max allowed size: 8000 pixels',
					)
				: followPlan(conversation);
		const { answer, server, source } = await answerThrough(api, script, {
			tools: [{ name: 'snap', result: { content: [PICTURE] } }, { name: 'act' }],
			questions: [plan([['snap']], [['act']])],
		});
		expect(answer).toMatchObject({
			output: expect.stringMatching(/cannot see.*act done/s),
			warnings: [expect.stringMatching(/image from snap was not sent.*8000 pixels/)],
		});
		expect([server.requests.length, source.calls.length]).toEqual([4, 2]);
	});

	test('a full window shortens the oldest results, which can still be read', async () => {
		const script = (conversation, response) => {
			const { results, turn } = conversation;
			if (results.join('').length > 25_000)
				return refuse(response, 400, 'prompt is too long: 9000 tokens > 8000 maximum');
			if (turn < 3) return followPlan(conversation);
			if (turn > 3) return { text: results.at(-1) };
			return { calls: [{ name: 'read_result', args: JSON.parse(/\{.*\}/.exec(results[0])[0]) }] };
		};
		const { answer, server, source } = await answerThrough(api, script, {
			tools: [...'abc'].map((name) => returning(name, name.repeat(10_000))),
			questions: [plan([['a']], [['b']], [['c']])],
		});
		expect(answer).toMatchObject({
			output: expect.stringContaining('a'.repeat(10_000)),
			warnings: [expect.stringContaining('shortened')],
		});
		expect(server.requests.at(-1).results[2]).toBe('c'.repeat(10_000));
		expect(source.calls).toHaveLength(3);
	});

	test.each(APIS)(
		'a fallback on %s carries on after a wait, and repeats no call',
		async (second) => {
			const fallback = await scriptedModel(followPlan);
			const script = (conversation, response) =>
				conversation.turn === 0 ? followPlan(conversation) : refuse(response, 503, 'Overloaded');
			const { loop, source, server } = await loopThrough(api, script, {
				tools: [{ name: 'refund', inputSchema: object({ id: text }) }, { name: 'notify' }],
				questions: [plan([['refund', { id: 'R1' }]], [['notify']])],
				host: { fallbackModel: async () => modelAt(second, fallback.through(second).baseUrl) },
			});
			for (let waiting = await loop.pass(); waiting;)
				waiting = await loop.pass(waiting.map(accepted));
			expect(loop.answers()).toMatchObject([
				{
					output: 'Results: refund done | notify done',
					warnings: [expect.stringMatching(/fallback.*Overloaded/)],
				},
			]);
			expect(source.calls.map(({ tool }) => tool)).toEqual(['refund', 'notify']);
			expect(server.requests).toHaveLength(2);
			expect(JSON.stringify(fallback.requests[0].body)).toContain('R1');
		},
	);

	test('a turn that is refused when it is sent back is retold', async () => {
		let isRefusing = true;
		const script = (conversation, response) => {
			if (conversation.turn === 0 || !isRefusing) return followPlan(conversation);
			isRefusing = false;
			return refuse(response, 400, 'The encrypted content could not be verified');
		};
		const { answer } = await answerThrough(api, script, {
			tools: [{ name: 'act' }],
			questions: [plan([['act']])],
		});
		expect(answer).toMatchObject({
			output: 'Results: act done',
			warnings: [expect.stringContaining('could not be verified')],
		});
	});
});

describe('a context window', () => {
	const windowOf =
		(size, script = followPlan) =>
		(conversation, response) =>
			[...conversation.texts, ...conversation.results].join('').length > size
				? refuse(response, 400, "This model's maximum context length is 8192 tokens")
				: script(conversation);

	test('smaller than one result makes the pages smaller too', async () => {
		const readOn = (conversation) =>
			conversation.turn === 1
				? { calls: [{ name: 'read_result', args: /\{"id.*\}/.exec(conversation.results[0])[0] }] }
				: followPlan(conversation);
		const { answer } = await answerThrough('openaiChat', windowOf(8_000, readOn), {
			tools: [returning('big', 'x'.repeat(120_000))],
			questions: [plan([['big']])],
		});
		expect(answer.output).toMatch(/x{2000}\n\[Cut: page 2 of/);
	});

	test('that the memory fills loses its oldest messages, and no result', async () => {
		const history = [...'abcd'].flatMap((name) => [
			{ role: 'user', text: name },
			{ role: 'assistant', text: name.repeat(3_000) },
		]);
		const { answer, server } = await answerThrough('anthropic', windowOf(13_000), {
			tools: [returning('read', 'r'.repeat(2_000))],
			questions: [plan([['read']])],
			input: { history },
		});
		expect(answer).toMatchObject({
			output: `Results: ${'r'.repeat(2_000)}`,
			warnings: [expect.stringContaining('memory')],
		});
		expect(server.requests.at(-1).texts[0]).toBe('c');
	});

	test('shortens the result that a one-call mode asks about', async () => {
		const { answer } = await answerThrough(
			'openaiChat',
			windowOf(8_000, () => ({ text: 'Many' })),
			{
				tools: [returning('big', 'x'.repeat(40_000))],
				agent: { mode: 'singleTool', presentation: 'model' },
			},
		);
		expect(answer).toMatchObject({
			output: 'Many',
			warnings: [expect.stringContaining('shortened')],
		});
	});

	test('that nothing fits fails the question after a few tries, and keeps its calls', async () => {
		const script = (conversation, response) =>
			windowOf(conversation.turn ? 0 : Infinity)(conversation, response);
		const { answer, server } = await answerThrough('openaiChat', script, {
			tools: [returning('big', 'x'.repeat(50_000))],
			questions: [plan([['big']])],
		});
		expect(answer).toMatchObject({
			errorMessage: expect.stringContaining('maximum context length'),
			toolCalls: [{ outcome: 'success' }],
		});
		expect(server.requests.length).toBeLessThan(15);
	});
});

test('a refused image on the question is left out, and its PDF stays', async () => {
	const script = (conversation, response) =>
		conversation.files.includes('image/png')
			? refuse(response, 400, 'Could not process image')
			: { text: 'Read' };
	const files = [file('a.pdf', 'application/pdf'), file('b.png', 'image/png')];
	const { answer, server } = await answerThrough('anthropic', script, { input: { files } });
	expect(answer).toMatchObject({
		output: 'Read',
		warnings: [expect.stringMatching(/"b.png".*Could not process/)],
	});
	expect(server.requests[1]).toMatchObject({
		files: ['application/pdf'],
		note: expect.stringContaining('b.png'),
	});
});

test.each(['messages[1].content must be a string', "Invalid value 'file': use 'image_url'"])(
	'a PDF that is refused with %j is left out, and the image stays',
	async (words) => {
		const script = (conversation, response) =>
			conversation.files.includes('application/pdf')
				? refuse(response, 400, words)
				: followPlan(conversation);
		const files = [file('a.pdf', 'application/pdf'), file('b.png', 'image/png')];
		const { answer } = await answerThrough('openaiChat', script, { input: { files } });
		expect(answer).toMatchObject({
			finishReason: 'answered',
			warnings: [expect.stringContaining('"a.pdf" was not sent')],
		});
	},
);

test('a refused turn is retold, though the refusal quotes words about files', async () => {
	const words = "Extra inputs are not permitted: 'reasoning_content', 'I need the document.'";
	const { answer } = await answerThrough(
		'openaiChat',
		(conversation, response, { messages }) =>
			messages.some(({ tool_call_id: id }) => id?.startsWith('call'))
				? refuse(response, 422, words)
				: followPlan(conversation),
		{ tools: [{ name: 'act' }], questions: [plan([['act']])] },
	);
	expect(answer).toMatchObject({
		output: 'Results: act done',
		warnings: [expect.stringContaining('sent again')],
	});
});

test('files that are empty or too large are named, and never read', async () => {
	const files = [
		file('a', 'image/png', 4 * MEGABYTE),
		file('b', 'application/pdf', 16 * MEGABYTE),
		file('c', 'image/png', 0),
	];
	const { answer } = await answerThrough('openaiChat', followPlan, {
		input: { files },
		host: { readFile: undefined },
	});
	expect(answer).toMatchObject({
		finishReason: 'answered',
		warnings: [/3.75 MB/, /15 MB/, /empty/].map((why) => expect.stringMatching(why)),
	});
});

test('a wrong key is not hidden behind the fallback', async () => {
	const fallbackModel = jest.fn();
	const { answer } = await answerThrough(
		'openaiChat',
		(_conversation, response) => refuse(response, 401, 'Bad key'),
		{ host: { fallbackModel } },
	);
	expect(answer.errorMessage).toContain('Bad key');
	expect(fallbackModel).not.toHaveBeenCalled();
});
