import { CHROMIUM, launchBrowser, openEditor } from '../../scripts/n8n/browser';
import { kept } from './cleanUp';
import { n8n } from './n8n';

/** The editor takes what is typed only after a pause. */
export const DEBOUNCE_MS = 2_000;

export const describeInBrowser = CHROMIUM ? describe : describe.skip;

let browser;

/** The page that `visit` opened last. */
export let page;

export function useBrowser() {
	beforeAll(async () => (browser = await kept(launchBrowser())));
	afterEach(() => page?.close());
}

export async function visit(path, options) {
	await page?.close();
	page = await openEditor(browser, n8n, path, options);
}

export const part = (id) => page.locator(`[data-test-id="${id}"]`);
export const field = (name) => part(`parameter-input-${name}`);
export const handle = (node, kind) =>
	page.locator(`.vue-flow__handle[data-node-name="${node}"][data-handleid="${kind}"]`);
export const listed = (name) => part('node-creator-item-name').getByText(name, { exact: true });
export const canvasNode = (name) =>
	page.locator(`[data-test-id="canvas-node"][data-node-name="${name}"]`);
export const openPanel = (name) => canvasNode(name).dblclick();
export const closePanel = () => part('ndv-close-button').click();

export async function startWorkflow() {
	await visit('/workflow/new');
	await part('canvas-plus-button').click();
	await page.getByText('Trigger manually').click();
}

export async function pick(name) {
	await part('node-creator-search-bar').fill(name);
	await listed(name).click();
	await page.getByRole('button', { name: 'Add to workflow' }).click();
}

export async function chooseCredential(name) {
	await part('node-credentials-select').click();
	await page.getByRole('option', { name }).click();
}
