import { CHROMIUM, launchBrowser, PHONE } from '../../scripts/n8n/browser';
import { decide } from '../../scripts/standIns/approver';
import { startInbox } from '../../scripts/standIns/inbox';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, n8n, useN8n } from '../support/n8n';
import { mcpServer, object, text } from '../support/servers';

useN8n();

const TABLE = `## Sales in December

Print is **behind** plan.

| Region | Product | Day | Revenue | Last year | Change | Orders |
|---|---|---|---|---|---|---|
| North | Office network | 2026-12-01 | $97,470.00 | $96,720.00 | +0.8% | 1,204 |
| South | Print | 2026-12-02 | $8,120.50 | $9,900.00 | -18.0% | 97 |`;

const SVG = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>');

test('an Answer has its question and input after a wait, and its summary marks an edit', async () => {
	const flow = await agentFlow({
		options: { includeInput: true },
		toolset: { options: { fixedArguments: { values: [{ name: 'user', value: 'tenant-key' }] } } },
	});
	const question = plan([['close_ticket', { id: 'T1' }]], [['close_ticket', { id: 'T2' }]]);
	const item = { question, output: 'mine', error: 'mine', callId: 'mine', region: 'North' };
	const id = await flow.start(item);
	await decide(await flow.link());
	await decide(await flow.link(), 'accept', { editedArgs: { id: 'T3' } });
	const [answer] = await flow.answers(id);
	expect(answer).toMatchObject({ question, input: item, output: expect.stringContaining('T3') });
	expect(['error', 'callId', 'html'].filter((name) => name in answer)).toEqual([]);
	expect(answer.summary.replace(/\d+ ms/g, '…').split('\n')).toEqual([
		'- `close_ticket` on `Helpdesk` with `id: "T1"`: accepted, success, …',
		'- `close_ticket` on `Helpdesk` with `id: "T3"`: accepted, edited, success, …',
	]);
});

test('a question that could not begin has its text, and HTML that says why', async () => {
	const flow = await agentFlow({
		options: { includeHtml: true, maxSteps: '={{ $json.steps }}' },
	});
	const answers = await flow.ask({ question: 'A', steps: 2 }, { question: 'B', steps: -1 });
	expect(answers[1]).toMatchObject({
		question: 'B',
		html: expect.stringMatching(/could not be answered.*Max Steps/s),
		inlineImages: [],
	});
});

(CHROMIUM ? test : test.skip)(
	'the tables and images of several Answers arrive in one mail that fits a phone (skipped without Chromium)',
	async () => {
		const [browser, reports] = [await kept(launchBrowser()), await kept(startInbox())];
		const page = await browser.newPage(PHONE);
		const pictures = {};
		for (const [name, width] of Object.entries({ North: 300, South: 200 }))
			pictures[name] = await page.screenshot({ clip: { x: 0, y: 0, width, height: 40 } });
		const image = (data, mimeType) => ({ type: 'image', mimeType, data: data.toString('base64') });
		const run = ({ region }) => ({
			content: [image(pictures[region], 'image/png'), image(SVG, 'image/svg+xml')],
		});
		const flow = await agentFlow({
			server: await mcpServer({
				tools: [{ name: 'map', inputSchema: object({ region: text }), run }],
			}),
			script: ({ turn, question }) =>
				turn === 0 ? { calls: [{ name: 'map', args: { region: question } }] } : { text: TABLE },
			toolset: { approval: 'never' },
			options: { includeHtml: true, sendImages: false },
			extend: async (canvas) =>
				canvas
					.add('All', 'base.aggregate', {
						parameters: { aggregate: 'aggregateAllItemData', options: { includeBinaries: true } },
					})
					.add('Mail', 'base.emailSend@2.1', {
						credentials: await n8n.credential('smtp', reports.credential),
						parameters: {
							fromEmail: 'n8n@example.com',
							toEmail: 'ops@example.com',
							emailFormat: 'html',
							html: "={{ $json.data.map(a => a.html).join('<hr>') }}",
							options: {
								appendAttribution: false,
								attachments: '={{ $json.data.flatMap(a => a.inlineImages).join() }}',
							},
						},
					})
					.connect('Agent', 'All')
					.connect('All', 'Mail'),
		});
		await flow.ask('North', 'South');

		// The inbox puts each attachment in place of its content id, as a mail client does.
		const { html } = await reports.next();
		await page.setContent(`<meta name="viewport" content="width=device-width">${html}`);
		const widths = page.locator('img').evaluateAll((all) => all.map((each) => each.naturalWidth));
		expect(await widths).toEqual([300, 200]);
		expect(await page.locator('table').count()).toBe(2);
		expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
	},
);
