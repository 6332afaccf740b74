import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { startSalesServer } from '../../scripts/demo/sales';
import { demoScript } from '../../scripts/demo/script';
import { CHROMIUM, launchBrowser, PHONE } from '../../scripts/n8n/browser';
import { executeManually, template } from '../../scripts/n8n/templates';
import { sendJson } from '../../scripts/standIns/http';
import { startInbox } from '../../scripts/standIns/inbox';
import { MODEL_NAME } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { n8n, serverCredential, useN8n } from '../support/n8n';
import { failingServer, scriptedModel } from '../support/servers';

let folder, sales, good;
useN8n();
beforeAll(async () => {
	folder = mkdtempSync(join(n8n.home, 'sales-'));
	sales = await kept(startSalesServer(folder));
	good = await report({ prices: { [MODEL_NAME]: { input: 400, output: 900 } } });
});

/** Runs the template against DBHub, and gives its one mail and its Answers. */
async function report({ script = demoScript, prices, server = sales, question } = {}) {
	const inbox = await kept(startInbox());
	const { provider, type, data } = (await scriptedModel(script)).through('openaiChat');
	const credentials = {
		model: await n8n.credential(type, data),
		server: await serverCredential({ serverName: 'Sales database', url: server.url }),
		smtp: await n8n.credential('smtp', inbox.credential),
	};
	const workflow = template('monday-report', { provider, model: MODEL_NAME, credentials });
	const parametersOf = (name) => workflow.nodes.find((node) => node.name === name).parameters;
	if (prices) parametersOf('AI Insight Agent').options.prices = JSON.stringify(prices);
	const parameters = parametersOf('Questions');
	if (question) parameters.jsCode = parameters.jsCode.replace('\n`;', `\n${question}\n\`;`);
	const id = await executeManually(n8n, (await n8n.save(workflow)).id, 'Every Monday');
	const execution = await n8n.finished(id);
	expect(execution.error).toBe('');
	expect(inbox.mails).toHaveLength(1);
	return { ...inbox.mails[0], answers: execution.json('AI Insight Agent') };
}

test("one mail has each question, the database's figures, the source and the cost", () => {
	const { subject, html, text, answers } = good;
	const database = new DatabaseSync(join(folder, 'sales.db'));
	const { revenue } = database
		.prepare(
			`SELECT sum(revenue) AS revenue FROM sales WHERE region = 'North'
			AND date(day, 'weekday 0') = date('now', 'localtime', 'weekday 0', '-7 days')`,
		)
		.get();
	database.close();
	expect(subject).toMatch(/^Monday report, \d+ \w+ \d{4}$/);
	expect(answers.flatMap(({ warnings }) => warnings)).toEqual([]);
	const cost = answers.reduce((total, { costUsd }) => total + costUsd, 0);
	expect(cost).toBeGreaterThan(0.01);
	expect(html.match(/<table/g)).toHaveLength(3);
	for (const form of [html, text]) {
		expect(form).toMatch(/each region.*eight weeks.*five products/s);
		expect(form).toContain(`$${revenue.toLocaleString('en-US')}`);
		expect(form.match(/Source: Sales database/g)).toHaveLength(3);
		expect(form).toContain(`(${MODEL_NAME}). Cost: $${cost.toFixed(2)}`);
	}
});

(CHROMIUM ? test : test.skip)(
	'each question shows its own chart, and it fits a phone',
	async () => {
		const page = await (await kept(launchBrowser())).newPage(PHONE);
		// The inbox's parser puts each inline attachment in place of its `cid:`.
		await page.setContent(good.html);
		const charts = await page
			.locator('img')
			.evaluateAll((images) => images.filter((image) => image.naturalWidth).map(({ src }) => src));
		expect(new Set(charts).size).toBe(2);
		expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
	},
);

test('it says which questions failed or lack data, and keeps the other answers', async () => {
	const script = (conversation, response) => {
		const { question, turn } = conversation;
		if (question.includes('eight weeks'))
			return sendJson(response, 400, { error: { message: 'The request was refused' } });
		if (question.includes('five products') && turn === 0)
			return { calls: [{ name: 'execute_sql', args: { sql: 'DELETE FROM sales' } }] };
		return demoScript(conversation);
	};
	const { subject, html } = await report({ script, question: 'Is <b>R&D</b> on budget?' });
	const trouble = '1 of 4 questions could not be answered, and 2 of 4 answers may be incomplete';
	expect(subject).toContain(trouble);
	const [top, regions, weeks, products, budget] = html.split('<h2');
	expect(top).toContain(trouble);
	expect(regions).toMatch(/<table.*<img/s);
	expect(weeks).toMatch(/could not be answered.*The request was refused/s);
	expect(products).toMatch(/Some data could not be read.*read-?only/is);
	expect(budget).toMatch(/&lt;b>R&amp;D.*No data was read.*Cost: not known/s);
});

test('it is still sent when the server fails', async () => {
	const server = Object.assign(await failingServer(), { isDown: true });
	const { subject, html } = await report({ server });
	expect(subject).toContain('3 of 3 questions could not be answered');
	expect(html).toContain('401');
});
