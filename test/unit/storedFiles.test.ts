import { MEGABYTE } from '../../core/limits';
import { chooseFiles } from '../../core/prompt/attachments';
import { filesOf } from '../../core/answer/answer';
import { readBytes } from '../../core/storage/fileStore';
import { followPlan, MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { accepted, loopWith, memoryFiles, memorySource, modelAt } from '../support/core';
import { scriptedModel } from '../support/servers';
import { plannedModel, simulation } from '../support/simulation';

const WHOLE = `${'é'.repeat(MEGABYTE)} 4711`;
const image = (bytes, fill = 0) => ({
	type: 'image',
	mimeType: 'image/png',
	data: Buffer.alloc(bytes, fill).toString('base64'),
});
const tool = (name, ...content) => ({ name, result: { content } });
const BIG = tool('big', { type: 'text', text: WHOLE }, image(9));
const ACT = { name: 'act' };
const planned = (...turns) => JSON.stringify({ turns });
const failing = async () => Promise.reject(new Error('The disk is gone'));

/** A question that calls `big`, waits for `act`, and then takes the turns that `then` gives for the first call's id. */
async function afterAWait(files, then) {
	const requests = [];
	const model = {
		reply(settings, { messages }) {
			requests.push(messages);
			const id = loop.run.questions[0].turns[0]?.calls[0].id;
			const text = planned([['big', {}]], [['act', {}]], ...then(id));
			return plannedModel.reply(settings, { messages: [{ text }, ...messages] });
		},
	};
	const sources = [memorySource('S', [BIG, ACT])];
	const loop = await loopWith({ model, sources, agent: { drawCharts: true }, host: { files } });
	const waiting = await loop.pass((await loop.pass()).map(accepted));
	const parkedLength = JSON.stringify(loop.run).length;
	await loop.pass(waiting.map(accepted));
	const reports = requests.at(-1).flatMap((message) => message.reports ?? []);
	return { answer: loop.answers()[0], reports, parkedLength, asked: loop.run.questions[0] };
}

const readAndDraw = (id) => [
	[['read_result', { id, page: 21 }]],
	[
		[
			'draw_chart',
			{ type: 'bar', title: 'T', labels: ['a'], datasets: [{ label: 'n', data: [4711] }] },
		],
	],
];

describe('after a wait', () => {
	test('the rest of a result is read by page and vouches for a chart, and each file is written once', async () => {
		const storage = memoryFiles();
		const { answer, reports, parkedLength, asked } = await afterAWait(storage.of('1'), readAndDraw);
		expect(parkedLength).toBeLessThan(70_000);
		expect(reports[0].images).toEqual([{ mimeType: 'image/png', data: image(9).data }]);
		expect(reports[2].text).toContain('é 4711');
		expect(answer.warnings).toEqual([]);
		expect(asked.charts[0].png.handle.fileName).toBe('chart.png');
		expect(storage.files.size).toBe(3);
	});

	test.each([
		['fails', failing],
		['keeps files in memory', async () => null],
	])('nothing is lost where the storage %s', async (_, write) => {
		const { answer, reports, asked } = await afterAWait({ write }, readAndDraw);
		expect(reports[2].text).toContain('é 4711');
		expect(answer).toMatchObject({ warnings: [], charts: [{ type: 'bar' }] });
		expect(filesOf(asked).map(({ data }) => data.slice(0, 12))).toEqual([
			image(9).data,
			WHOLE.slice(0, 12),
		]);
	});

	test('a file that cannot be read changes no outcome, and the model and the user are told', async () => {
		const files = { ...memoryFiles().of('1'), read: failing };
		const { answer, reports } = await afterAWait(files, (id) => readAndDraw(id).slice(0, 1));
		expect(answer).toMatchObject({
			finishReason: 'answered',
			toolCalls: [{ outcome: 'success' }, { outcome: 'success' }],
			warnings: [
				expect.stringMatching(/An image from big .* disk is gone/),
				expect.stringMatching(/The rest of a result of big .* disk is gone/),
			],
		});
		expect(reports[0].text).toContain("You cannot see this result's images");
		expect(reports[2].text).toContain('cannot be read now');
	});
});

test('a retry keeps its files when the earlier execution is pruned, also those of ended questions', async () => {
	const world = simulation({
		sources: [memorySource('S', [BIG, ACT])],
		questions: [planned([['big', {}]]), planned([['big', {}]], [['act', {}]])],
	});
	await world.start();
	await world.vote(world.notices.at(-1));
	await world.retry();
	world.storage.prune('1');
	await world.vote(world.notices.at(-1));
	expect(world.status).toBe('end');
	const files = world.stored.run.questions.flatMap(filesOf);
	const store = world.storage.of(world.executionId);
	const read = await Promise.all(files.map(({ data }) => readBytes(store, data)));
	const [picture, text] = [9, read[1].length];
	expect(read.map(({ length }) => length)).toEqual([picture, text, picture, text]);
	expect(read[1].toString().startsWith(WHOLE)).toBe(true);
});

test('a one-call question that failed is answered from its stored result, which is then dropped', async () => {
	let isDown = true;
	const model = {
		reply: async () =>
			isDown ? failing() : plannedModel.reply({}, { messages: [{ text: planned() }] }),
	};
	const loop = await loopWith({
		model,
		sources: [memorySource('S', [tool('big', { type: 'text', text: WHOLE })])],
		settings: { approval: 'never' },
		agent: { mode: 'singleTool', tool: 'big', comment: true },
	});
	await loop.pass();
	expect(JSON.stringify(loop.run).length).toBeLessThan(70_000);
	isDown = false;
	delete loop.run.questions[0].ending;
	await loop.pass();
	expect(loop.answers()[0].output === `${WHOLE}\n\nDone`).toBe(true);
	expect(loop.run.questions[0].turns[0].calls[0].end.raw).toBeUndefined();
});

describe('the images of a request', () => {
	async function requestsFor(content, turns) {
		const requests = [];
		const model = {
			reply: (settings, asking) => (
				requests.push(asking.messages),
				plannedModel.reply(settings, asking)
			),
		};
		const loop = await loopWith({
			model,
			sources: [memorySource('S', [tool('shot', ...content)])],
			questions: [planned(...Array(turns).fill([['shot', {}]]))],
			settings: { approval: 'never' },
			agent: { maxSteps: 50 },
		});
		await loop.pass();
		const reports = requests.map((messages) => messages.flatMap((each) => each.reports ?? []));
		return { requests, reports, asked: loop.run.questions[0] };
	}
	const countOf = (reports) => reports.flatMap(({ images }) => images).length;

	test('stay under 20 MB, and the older ones go several at a time', async () => {
		const { reports, asked } = await requestsFor([image(3 * MEGABYTE)], 10);
		expect(reports.map(countOf)).toEqual([0, 1, 2, 3, 4, 5, 2, 3, 4, 5, 2]);
		expect(reports[10][0].text).toContain('images are left out');
		expect(filesOf(asked)).toHaveLength(10);
	});

	test('are at most 20, and the past changes only when some go', async () => {
		const { requests, reports } = await requestsFor([image(9)], 40);
		expect(Math.max(...reports.map(countOf))).toBe(20);
		const startsWithLast = (messages, turn) =>
			JSON.stringify(messages).startsWith(JSON.stringify(requests[turn - 1] ?? []).slice(0, -1));
		expect(requests.flatMap((each, turn) => (startsWithLast(each, turn) ? [] : turn))).toEqual([
			21, 32,
		]);
	});

	test('are the first of a result that has too many', async () => {
		const many = Array.from({ length: 30 }, (_, n) => image(9, n));
		const { requests, reports, asked } = await requestsFor(many, 1);
		expect(reports[1][0].images.map(({ data }) => data)).toEqual(
			many.slice(0, 20).map(({ data }) => data),
		);
		expect(reports[1][0].text).toContain("only the first 20 of this result's 30 images");
		expect(requests[1][1].hasPastChanged).toBe(false);
		expect(asked.warnings).toEqual([expect.stringContaining('not sent to the model')]);
	});

	test("include the question's own", () => {
		const offered = Array(21).fill({ key: 'a', fileName: 'a', mimeType: 'image/png', bytes: 9 });
		const { files, leftOut } = chooseFiles(offered, { sendImages: true });
		expect([files.length, leftOut]).toEqual([20, [expect.stringContaining('at most 20 images')]]);
	});

	test.each(['anthropic', 'gemini'])('can go without %s refusing a signature', async (api) => {
		const server = await scriptedModel(followPlan);
		const loop = await loopWith({
			api,
			model: modelAt(api, server.through(api).baseUrl),
			sources: [memorySource('S', [tool('shot', ...[0, 1, 2, 3, 4, 5].map((n) => image(9, n)))])],
			questions: [plan(...Array(6).fill([['shot']]))],
			settings: { approval: 'never' },
			agent: { model: MODEL_NAME },
		});
		await loop.pass();
		expect(loop.answers()[0]).toMatchObject({
			finishReason: 'answered',
			warnings: [expect.stringContaining('Older images')],
		});
		expect(server.requests).toHaveLength(7);
	});
});
