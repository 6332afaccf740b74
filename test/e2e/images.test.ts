import { randomUUID } from 'node:crypto';
import { CHROMIUM, launchBrowser, openChat, PHONE, sayInChat } from '../../scripts/n8n/browser';
import { publishChat } from '../../scripts/n8n/templates';
import { Canvas, locate } from '../../scripts/n8n/workflow';
import { until } from '../../scripts/standIns/http';
import { MODEL_NAME, plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, n8n, serverCredential, useN8n } from '../support/n8n';
import { httpServer, mcpServer, object, scriptedModel } from '../support/servers';
import { install } from '../support/tasks';

async function chatWith(model, responseMode, server) {
	const through = model.through('openaiChat');
	const canvas = new Canvas()
		.add('Chat', 'ai.chatTrigger@1.3', {
			webhookId: randomUUID(),
			parameters: { options: { responseMode } },
		})
		.add('Agent', 'our.aiInsightAgent', {
			credentials: await n8n.credential(through.type, through.data),
			parameters: {
				provider: through.provider,
				model: locate(MODEL_NAME),
				question: '={{ $json.chatInput }}',
				options: { drawCharts: true },
			},
		})
		.add('Toolset', 'our.mcpToolset', {
			parameters: { approval: 'never' },
			credentials: await serverCredential({ url: (await mcpServer(server)).url }),
		})
		.connect('Chat', 'Agent')
		.connect('Toolset', 'Agent', 0, 'ai_tool')
		.add('Memory', 'ai.memoryBufferWindow@1.3')
		.connect('Memory', 'Agent', 0, 'ai_memory');
	// With a memory of its own, this node saves the whole message, pictures included.
	if (responseMode === 'responseNodes')
		canvas
			.add('Send', 'ai.chat@1.3', {
				parameters: {
					operation: 'send',
					message: '={{ $json.output }}',
					options: { memoryConnection: true },
				},
			})
			.connect('Agent', 'Send')
			.connect('Memory', 'Send', 0, 'ai_memory');
	return (await publishChat(n8n, canvas.workflow)).url;
}

const PIXEL =
	'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const SALES = {
	name: 'sales',
	inputSchema: object({}),
	run: () => ({
		content: [
			{ type: 'text', text: 'region,sum\nNorth,97470\nSouth,96720' },
			{ type: 'image', mimeType: 'image/png', data: PIXEL },
		],
	}),
};
const chartOf = (type) => [
	'draw_chart',
	{
		type,
		title: `Sales [${type}]`,
		labels: ['North', 'South'],
		datasets: [{ label: 'Sum', data: [97470, 96720] }],
	},
];
const DRAWING = plan([['sales', {}]], [chartOf('bar'), chartOf('pie')]);

(CHROMIUM ? describe : describe.skip)("n8n's chat (skipped without Chromium)", () => {
	let browser;
	useN8n();
	beforeAll(async () => (browser = await kept(launchBrowser())));

	test.each(['lastNode', 'streaming'])('fetches no image of an answer: %s', async (mode) => {
		const requests = [];
		const { url } = await httpServer((request, response) => {
			requests.push(request.url);
			response.end();
		});
		// The scripted model streams a text in halves, which here part between `!` and `[`.
		const rest = `[a](${url}/a) ![b][r] ![r] <img src="${url}/c">\n\n[r]: ${url}/b\n\nDone!`;
		const text = ' !'.padStart(rest.length, 'x') + rest;
		const page = await openChat(
			browser,
			await chatWith(await scriptedModel(() => ({ text })), mode),
			await install('installChatWidget'),
		);
		await sayInChat(page, 'Show me');
		const answer = page.locator('.chat-message-from-bot', { hasText: 'Done!' });
		await answer.waitFor();
		// This shows that the page can reach the server, and comes after any request of the answer's.
		await page.evaluate(`fetch('${url}/last', { mode: 'no-cors' }).then(() => true)`);
		expect(requests).toEqual(['/last']);
		expect(await answer.locator('a').allTextContents()).toEqual(['a', 'b', 'r', 'image']);
	});

	test.each(['lastNode', 'streaming', 'responseNodes'])(
		"shows charts and a tool's image, and sends none of them to the model later: %s",
		async (mode) => {
			const model = await scriptedModel();
			const url = await chatWith(model, mode, { tools: [SALES] });
			const page = await openChat(browser, url, await install('installChatWidget'), PHONE);
			await sayInChat(page, DRAWING);
			const images = page.locator('.chat-message-from-bot img');
			await images.nth(2).waitFor({ timeout: 120_000 });
			const shown = await images.evaluateAll((all) =>
				Promise.all(
					all.map(async (image) => {
						await image.decode();
						return [image.alt, image.naturalWidth, image.getBoundingClientRect().right <= 375];
					}),
				),
			);
			expect(shown).toEqual([
				['Sales bar', 840, true],
				['Sales pie', 840, true],
				['Image from a tool', 1, true],
			]);

			const asked = model.requests.length;
			await sayInChat(page, plan());
			await until('the next question', () => model.requests.length > asked);
			const sent = JSON.stringify(model.requests.at(-1));
			expect(sent).toContain('97470');
			expect(sent).not.toContain('iVBOR');
		},
	);

	test('outside a chat, the pictures are binary data alone', async () => {
		const flow = await agentFlow({
			server: await mcpServer({ tools: [SALES] }),
			toolset: { approval: 'never' },
			options: { drawCharts: true, includeHtml: true },
		});
		const [answer] = await flow.ask(DRAWING);
		expect(answer.output).not.toContain('base64');
		expect(answer.html.match(/(?<=cid:)(?:chart(?:_1(?=_))?|data)/g)).toEqual([
			'chart',
			'chart_1',
			'data',
		]);
	});
});
