import { randomUUID } from 'node:crypto';
import { CHROMIUM, launchBrowser, openChat, sayInChat } from '../../scripts/n8n/browser';
import { publishChat } from '../../scripts/n8n/templates';
import { Canvas, locate } from '../../scripts/n8n/workflow';
import { MODEL_NAME } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { n8n, serverCredential, useN8n } from '../support/n8n';
import { httpServer, mcpServer, scriptedModel } from '../support/servers';
import { install } from '../support/tasks';

async function chatWith(text, responseMode) {
	const through = (await scriptedModel(() => ({ text }))).through('openaiChat');
	const { workflow } = new Canvas()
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
			},
		})
		.add('Toolset', 'our.mcpToolset', {
			parameters: { approval: 'never' },
			credentials: await serverCredential({ url: (await mcpServer()).url }),
		})
		.connect('Chat', 'Agent')
		.connect('Toolset', 'Agent', 0, 'ai_tool');
	return (await publishChat(n8n, workflow)).url;
}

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
			await chatWith(text, mode),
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
});
