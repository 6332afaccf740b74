import { mkdirSync } from 'node:fs';
import type { Browser, Locator } from 'playwright-core';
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
const MARGIN = 12;
const PANELS = {
	'AI Insight Agent': 'panel-agent',
	'MCP Toolset': 'panel-toolset',
	'Wait for Approval': 'panel-wait',
};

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

async function panels(browser: Browser, n8n: N8n, { parts }: Demo): Promise<void> {
	const { id } = await n8n.save(template('email-approval', parts));
	const page = await openEditor(browser, n8n, `/workflow/${id}`, {
		viewport: { width: 1400, height: 1000 },
	});
	const part = (name: string): Locator => page.locator(`[data-test-id="${name}"]`);
	for (const [node, file] of Object.entries(PANELS)) {
		await page.locator(`[data-test-id="canvas-node"][data-node-name="${node}"]`).dblclick();
		await page.mouse.move(0, 0);
		await page.waitForTimeout(SETTLE_MS);
		const panel = await part('node-parameters').boundingBox();
		const last = await part('collection-parameter-add').last().boundingBox();
		if (!panel || !last) throw new Error(`The panel of ${node} did not open`);
		const height = last.y + last.height + MARGIN - panel.y;
		await page.screenshot({ path: `${FOLDER}/${file}.png`, clip: { ...panel, height } });
		await part('ndv-close-button').click();
	}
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

const PICTURES = [canvas, panels, reviewPage, chat, report];

/** Takes the pictures that the command line names, or all. */
async function main(): Promise<void> {
	const known = PICTURES.map(({ name }) => name);
	const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
	const unknown = wanted.find((name) => !known.includes(name));
	if (unknown)
		throw new Error(`There is no picture "${unknown}". Choose from: ${known.join(', ')}.`);
	mkdirSync(FOLDER, { recursive: true });
	const n8n = await startTemporaryN8n();
	const [demo, browser] = await Promise.all([setUpDemo(n8n), launchBrowser()]);
	for (const take of PICTURES.filter(({ name }) => wanted.includes(name)))
		await take(browser, n8n, demo);
	await browser.close();
	process.exit(0);
}

void main();
