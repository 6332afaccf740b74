import { join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { type N8nApi, OWNER } from './api';
import { findProgram } from './process';

export const CHROMIUM = findProgram('chromium', 'chromium-browser', 'google-chrome');
export const PHONE = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };

/** A browser that can resolve no name, and so reaches only 127.0.0.1. */
export function launchBrowser(): Promise<Browser> {
	const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
	return chromium.launch({ executablePath: CHROMIUM, args });
}

/** n8n's hosted chat, whose widget comes from a local copy in place of a CDN. */
export async function openChat(
	browser: Browser,
	url: string,
	widgetFolder: string,
	options?: BrowserContextOptions,
): Promise<Page> {
	const page = await browser.newPage(options);
	await page.route('**/@n8n/chat/dist/*', (route) =>
		route.fulfill({
			path: join(widgetFolder, 'dist', route.request().url().split('/').at(-1) as string),
		}),
	);
	await page.goto(url);
	return page;
}

export async function sayInChat(page: Page, message: string): Promise<void> {
	await page.locator('textarea').fill(message);
	await page.locator('.chat-input-send-button').click();
}

export async function openEditor(
	browser: Browser,
	n8n: N8nApi,
	path: string,
	options?: BrowserContextOptions,
): Promise<Page> {
	const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
	await page.request.post(`${n8n.url}/rest/login`, {
		data: { emailOrLdapLoginId: OWNER.email, password: OWNER.password },
	});
	// The editor is slow to load on a busy machine, at every navigation.
	page.setDefaultTimeout(120_000);
	await page.goto(n8n.url + path);
	return page;
}
