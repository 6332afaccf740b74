import { mkdirSync } from 'node:fs';
import type { Browser } from 'playwright-core';
import { type Demo, setUpDemo } from '../demo/setUp';
import { launchBrowser, openChat, openEditor, PHONE, sayInChat } from '../n8n/browser';
import { installChatWidget } from '../n8n/install.mjs';
import type { N8n } from '../n8n/instance';
import { executeManually, publishChat, template } from '../n8n/templates';
import { startTemporaryN8n } from '../n8n/temporary';
import { openLink } from '../standIns/approver';

const FOLDER = 'docs/images';
const SHARP = { deviceScaleFactor: 2 };
const SETTLE_MS = 1_500;

async function canvas(browser: Browser, n8n: N8n, { parts }: Demo): Promise<void> {
	const workflow = template('email-approval', parts);
	workflow.nodes = workflow.nodes.filter(({ name }) => name !== 'Note');
	const { id } = await n8n.save(workflow);
	const page = await openEditor(browser, n8n, `/workflow/${id}`, {
		...SHARP,
		viewport: { width: 1240, height: 940 },
	});
	await page.getByText('always asks').waitFor();
	await page.waitForTimeout(SETTLE_MS);
	await page.screenshot({
		path: `${FOLDER}/canvas.png`,
		clip: { x: 90, y: 262, width: 1140, height: 530 },
	});
}

async function reviewPage(browser: Browser, n8n: N8n, { inbox, workflowIds }: Demo): Promise<void> {
	await executeManually(n8n, workflowIds['email-approval'], 'Start');
	const { link } = await inbox.next();
	await openLink(link);
	for (const colorScheme of ['light', 'dark'] as const) {
		const page = await browser.newPage({ ...PHONE, ...SHARP, colorScheme });
		await page.goto(link);
		await page.screenshot({ path: `${FOLDER}/review-${colorScheme}.png` });
	}
}

async function chat(browser: Browser, n8n: N8n, { parts }: Demo): Promise<void> {
	const workflow = template('chat-approval', parts);
	Object.assign(workflow.nodes[0].parameters.options as object, {
		title: 'Helpdesk',
		subtitle: 'Ask about a ticket.',
	});
	const { url } = await publishChat(n8n, workflow);
	const page = await openChat(browser, url, installChatWidget(), {
		...PHONE,
		...SHARP,
		viewport: { width: 440, height: 868 },
	});
	await sayInChat(page, 'Show T-101, then close T-101: the router was replaced.');
	await page.getByRole('button', { name: 'Accept' }).click();
	await page.getByText('Destructive').waitFor();
	await page.waitForTimeout(SETTLE_MS);
	await page.getByRole('button', { name: 'Reject' }).last().scrollIntoViewIfNeeded();
	await page.screenshot({ path: `${FOLDER}/chat.png` });
}

async function report(browser: Browser, n8n: N8n, { inbox, workflowIds }: Demo): Promise<void> {
	await n8n.finished(await executeManually(n8n, workflowIds['monday-report'], 'Every Monday'));
	const page = await browser.newPage({ ...PHONE, ...SHARP });
	await page.setContent(
		inbox.mails.find(({ subject }) => subject.startsWith('Monday'))?.html ?? '',
	);
	await page.screenshot({ path: `${FOLDER}/report.png` });
}

async function main(): Promise<void> {
	mkdirSync(FOLDER, { recursive: true });
	const n8n = await startTemporaryN8n();
	const [demo, browser] = await Promise.all([setUpDemo(n8n), launchBrowser()]);
	for (const take of [canvas, reviewPage, chat, report]) await take(browser, n8n, demo);
	await browser.close();
	process.exit(0);
}

void main();
