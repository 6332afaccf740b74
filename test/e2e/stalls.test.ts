import { setTimeout } from 'node:timers/promises';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n, useN8n, withEnv } from '../support/n8n';
import { mcpServer, object } from '../support/servers';
import { doubling, INTERNAL_URL, LOOPING, SENTENCE, WORDS } from '../support/slowInputs';

/** Far above 250 ms, since n8n and the machine have other work, and far below these inputs' stalls. */
const LONGEST_SILENCE_MS = 2_500;

useN8n(() => withEnv({ NODE_OPTIONS: '--max-old-space-size=768' }));

const tools = [
	{
		name: 'note',
		inputSchema: object({
			text: { type: 'string', pattern: WORDS },
			title: { type: 'string', pattern: `^(?=.)${WORDS}` },
			link: { type: 'string', format: 'url' },
		}),
		run: () => 'noted',
	},
];

async function answerWhileHealthy(question, { options, toolset, script } = {}) {
	const server = await mcpServer({ tools });
	const flow = await agentFlow({
		server,
		options,
		script,
		toolset: { approval: 'never', options: toolset },
	});
	let isDone = false;
	const asking = flow.ask(question).finally(() => (isDone = true));
	asking.catch(() => {});
	while (!isDone) {
		const signal = AbortSignal.timeout(LONGEST_SILENCE_MS);
		expect(await (await fetch(`${n8n.url}/healthz`, { signal })).json()).toEqual({ status: 'ok' });
		await setTimeout(20);
	}
	return (await asking)[0];
}

// The first run loads the SDKs, which is no fault of its input.
beforeAll(async () => (await agentFlow()).ask('Hello'));

test('patterns and formats accept what is valid, and name what is not', async () => {
	const slow = Array(50).fill({ title: `${SENTENCE}.` });
	const args = [{ text: SENTENCE }, { link: INTERNAL_URL }, { text: `${SENTENCE}.` }, ...slow];
	const { output, toolCalls } = await answerWhileHealthy(plan(args.map((each) => ['note', each])));
	expect(toolCalls.map(({ status }) => status)).toEqual([
		...['allowed', 'allowed', 'blocked'],
		...slow.map(() => 'blocked'),
	]);
	expect(output).toContain(`does not match the pattern ${WORDS}`);
});

test.each([
	[LOOPING, /runs for longer/],
	['{{ (1..99999999) | size }}', /builds a text or list longer/],
])('the template %s is refused for each result', async (resultTemplate, warning) => {
	const question = plan([['note'], ['note', { text: 'Again' }]]);
	const { warnings } = await answerWhileHealthy(question, {
		toolset: { resultTemplate },
	});
	expect(warnings).toEqual(Array(2).fill(expect.stringMatching(warning)));
});

test('an unclosed code fence is no JSON', async () => {
	const replies = [`\`\`\`${'a'.repeat(80_000)}`, '{}'];
	const script = () => ({ text: replies.shift() });
	const options = { outputSchema: '{"type": "object"}' };
	expect(await answerWhileHealthy('Hello', { options, script })).toMatchObject({ output: '{}' });
});

test('a tool whose schema doubles at each level is set aside', async () => {
	tools.push({ name: 'bomb', inputSchema: { type: 'object', ...doubling('allOf', {}) } });
	const { warnings } = await answerWhileHealthy('Hello').finally(() => tools.pop());
	expect(warnings).toEqual([expect.stringMatching(/bomb.*1 MB/)]);
});
