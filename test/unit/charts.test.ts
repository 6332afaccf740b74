import fc from 'fast-check';
import MarkdownIt from 'markdown-it-13';
import { Converter } from 'showdown';
import { configurationOf, readChart } from '../../core/report/chart';
import { CHART_TYPES } from '../../core/report/chartKinds';
import { drawOnThread } from '../../core/report/chartThread';
import { chatOutput, chatPictures, withoutChatPictures } from '../../core/answer/chatPictures';
import { answerFiles } from '../../core/answer/pictures';
import { rememberedReply } from '../../core/answer/answer';
import { readBase64 } from '../../core/storage/fileStore';
import { cpuMs } from '../../core/timeLimit';
import { MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import { object, scriptedModel } from '../support/servers';

const ROWS = '[{"id":1,"sum":97470},{"id":2,"sum":96720},{"id":3,"sum":null}]';
const SALES = {
	name: 'sales',
	inputSchema: object({}),
	result: { content: [{ type: 'text', text: ROWS }] },
};
const chartOf = (data, rest = {}) => ({
	type: 'bar',
	title: 'Sales',
	labels: ['North', 'Zürich', 'Москва'],
	datasets: [{ label: 'Sum', data }],
	...rest,
});
const TRUE = chartOf([97470, 96720, null]);
const INVENTED = chartOf([1, 2, 96720]);
const draw = (chart) => ['draw_chart', chart];

async function ask(question, { agent, api = 'openaiChat', script, tools = [SALES] } = {}) {
	const model = await scriptedModel(script);
	const loop = await loopWith({
		api,
		model: modelAt(api, model.through(api).baseUrl),
		sources: [memorySource('S', tools)],
		questions: [question],
		settings: { approval: 'never' },
		agent: { drawCharts: true, model: MODEL_NAME, ...agent },
	});
	await loop.pass();
	const [asked] = loop.run.questions;
	const files = await Promise.all(
		answerFiles(asked).map(async (file) => ({
			...file,
			data: await readBase64(loop.files, file.data),
		})),
	);
	return { answer: loop.answers()[0], files, asked, run: loop.run, store: loop.files };
}

test.each(['openaiChat', 'openaiResponses', 'anthropic', 'gemini'])(
	'a model draws through %s, and no chart of several is lost',
	async (api) => {
		const line = { ...TRUE, type: 'line' };
		const { answer, files, asked, run } = await ask(
			plan([['sales', {}]], [draw(TRUE), draw(line), draw(TRUE)]),
			{ api },
		);
		const data = { labels: TRUE.labels, datasets: TRUE.datasets };
		expect(answer).toMatchObject({
			chart: { type: 'bar', data },
			charts: [{ type: 'bar' }, { type: 'line' }],
			toolCalls: [{ tool: 'sales' }],
			warnings: [],
		});
		expect(files.map(({ property, data }) => [property, data.slice(0, 5)])).toEqual([
			['chart', 'iVBOR'],
			['chart_1', 'iVBOR'],
		]);
		expect(rememberedReply(run, asked)).not.toContain('iVBOR');
	},
);

test.each([
	[INVENTED, 'in no tool result of this question: 1 (North), 2 (Zürich).'],
	[{ ...TRUE, title: '売上 Sales' }, 'lacks the characters 売, 上.'],
])('the model is told why a chart is refused, and may correct it', async (chart, reason) => {
	const refused = await ask(plan([['sales', {}]], [draw(chart)]));
	expect(refused.files).toEqual([]);
	expect(refused.answer.chart).toBeUndefined();
	expect(refused.answer.output).toContain(reason);
	expect(refused.answer.warnings).toEqual([expect.stringContaining(reason)]);
	const corrected = await ask(plan([['sales', {}]], [draw(chart)], [draw(TRUE)]));
	expect([corrected.files.length, corrected.answer.warnings]).toEqual([1, []]);
});

test('a result that was cut, or found by tool search, vouches too, and an error does not', async () => {
	const agent = { toolSearch: 'on', resultCharacters: 20 };
	const question = plan([['call_tool', { name: 'sales' }]], [draw(TRUE)]);
	expect((await ask(question, { agent })).answer.chart).toBeDefined();
	const tools = [{ ...SALES, result: { ...SALES.result, isError: true } }];
	expect((await ask(question, { agent, tools })).answer.chart).toBeUndefined();
});

test("without the option, draw_chart is free to be a server's tool", async () => {
	const tools = [{ ...SALES, name: 'draw_chart' }];
	const { answer } = await ask(plan([draw({})]), { agent: { drawCharts: false }, tools });
	expect(answer.toolCalls).toMatchObject([{ tool: 'draw_chart', outcome: 'success' }]);
});

test.each([
	[{ drawCharts: true }, TRUE, ['chart'], []],
	[{ drawCharts: false, presentation: 'chart' }, TRUE, ['chart'], []],
	[{ drawCharts: true }, INVENTED, [], [expect.stringContaining('1 (North)')]],
])(
	'a one-call mode with %j asks again after invented values',
	async (options, second, properties, warnings) => {
		const script = ({ question }) => ({
			text: JSON.stringify(question.includes('1 (North)') ? second : INVENTED),
		});
		const { answer, files } = await ask('Draw', {
			script,
			agent: { mode: 'singleTool', ...options },
		});
		expect(answer).toMatchObject({ output: ROWS, warnings });
		expect(files.map(({ property }) => property)).toEqual(properties);
	},
);

test('a model that fails to write the chart does not cost the result', async () => {
	const script = () => ({ text: '' });
	const { answer } = await ask('Draw', { script, agent: { mode: 'singleTool' } });
	expect(answer).toMatchObject({ output: ROWS, warnings: [expect.stringMatching(/^No chart/)] });
});

test('a chart keeps only checked data', () => {
	const data = { labels: ['a'], datasets: [{ data: [1], formatter: 'function () {}' }] };
	expect(configurationOf(readChart({ type: 'pie', data }).chart)).toEqual({
		type: 'pie',
		data: { labels: ['a'], datasets: [{ data: [1] }] },
		options: {},
	});
});

test.each([
	[chartOf([1]), 'one value for each label'],
	[chartOf([null, null, null]), 'no values'],
	[chartOf([1, -2, 3], { type: 'pie' }), 'negative'],
	[chartOf(Array(1e6).fill(1)), 'at most 400 labels'],
	[{ ...TRUE, datasets: Array(9).fill(TRUE.datasets[0]) }, 'at most 8 datasets'],
	[{ ...TRUE, title: 'x'.repeat(201) }, 'title'],
])('a chart that could not be read is refused (%#)', (chart, problem) => {
	expect(readChart(chart).problem).toContain(problem);
});

test.each(CHART_TYPES)(
	'a %s chart shows its values and its text, markup included',
	async (type) => {
		const evidence = [{ result: '[1,2,3]', args: {}, question: '' }];
		const charts = [
			chartOf([1, 2, 3]),
			chartOf([1, 2, 2]),
			chartOf([1, 2, 3], { title: '</text>&\0' }),
		];
		const drawings = await Promise.all(
			charts.map((chart) => drawOnThread({ chart: { ...chart, type }, evidence })),
		);
		expect(drawings.map(({ kind }) => kind)).toEqual(['drawn', 'drawn', 'drawn']);
		expect(new Set(drawings.map(({ png }) => png)).size).toBe(3);
	},
);

test('the largest chart over a large result leaves the event loop free', async () => {
	const data = Array.from({ length: 400 }, (_, index) => index);
	const chart = {
		type: 'bar',
		labels: data.map((index) => `${index}`.padEnd(200, ' long')),
		datasets: Array(8).fill({ label: 'Sum', data }),
	};
	const result = JSON.stringify(Array.from({ length: 200_000 }, (_, n) => ({ n, name: 'T-1' })));
	// This thread's processor time, since a busy machine delays the event loop by itself.
	const ticks = [cpuMs()];
	const timer = setInterval(() => ticks.push(cpuMs()), 20);
	const { kind } = await drawOnThread({ chart, evidence: [{ result, args: {}, question: '' }] });
	clearInterval(timer);
	const stalls = [...ticks.slice(1), cpuMs()].map((tick, place) => tick - ticks[place]);
	expect(kind).toBe('drawn');
	expect(Math.max(...stalls)).toBeLessThan(250);
});

test("a server's image cannot write Markdown into the chat, or stay in a memory", async () => {
	const image = (mimeType, data) => ({ type: 'image', mimeType, data, uri: 'a](b) ![.png' });
	const content = [
		image('image/png', 'AAAA\nAAAA'),
		image('image/svg+xml', 'BBBB'),
		image('image/gif', 'C'.repeat(5e6)),
	];
	const tools = [{ ...SALES, result: { content } }];
	const { asked, store } = await ask(plan([['sales', {}]]), {
		tools,
		agent: { sendImages: false },
	});
	expect(withoutChatPictures(await chatPictures('', [asked], store))).toBe(
		'\n\n[image]\n\nAn image is too large to show here.',
	);
});

const PICTURED = {
	...SALES,
	result: { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] },
};

test.each([true, false])(
	"a tool's image is in a chat's output only with Draw Charts (%p)",
	async (drawCharts) => {
		const setup = { tools: [PICTURED], agent: { drawCharts, sendImages: false } };
		const { run, asked, answer, store } = await ask(plan([['sales', {}]]), setup);
		expect(withoutChatPictures(await chatOutput(run, asked, answer, store))).toBe(
			answer.output + (drawCharts ? '\n\n[image]' : ''),
		);
	},
);

test('a picture shows in the chat after a text that leaves its code open', async () => {
	const setup = { tools: [PICTURED], agent: { sendImages: false } };
	const { asked, store } = await ask(plan([['sales', {}]]), setup);
	const chat = new MarkdownIt();
	const expectPicture = async (text) =>
		expect(chat.render(text + (await chatPictures(text, [asked], store)))).toMatch(
			/<img src="data:[^>]+><\/p>\n$/,
		);
	await Promise.all(
		['1. Run:\n   ```sql\n   a', '- ```\n  a\n  ```', '> ```\n> a', '```\r\na\r\n'].map(
			expectPicture,
		),
	);
	const line = fc.constantFrom(
		'```',
		'````',
		'```sql',
		' ``` ',
		'~~~',
		'~~~ `',
		'```a```',
		'a',
		'',
	);
	fc.assert(
		fc.asyncProperty(fc.array(line), (lines) => expectPicture(lines.join('\n'))),
		SEEDED,
	);
});

test("a model's arguments in the summary fetch nothing after n8n's Markdown node", async () => {
	const tools = [{ ...SALES, inputSchema: object({ q: { type: 'string' } }) }];
	const q = '<code style=background:url(//127.0.0.1/a)>x</code>';
	const { answer } = await ask(plan([['sales', { q }]]), { tools });
	const html = new Converter().makeHtml(answer.summary);
	expect(html).toContain('background:url');
	expect(html).not.toContain('<code style=');
});
