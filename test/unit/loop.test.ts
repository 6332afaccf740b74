import { usageFrom } from '../../core/models/usage';
import { loopWith, memorySource, rejected } from '../support/core';
import { object, text } from '../support/servers';

const TOOLS = [
	{ name: 'read', annotations: { readOnlyHint: true }, inputSchema: object({ key: text }) },
	{ name: 'write', inputSchema: object({ key: text }) },
];
const usage = usageFrom({ inputTokens: 1, outputTokens: 1 });

/** Makes the calls that the question lists, and answers with their results. */
const model = {
	async reply(_settings, { messages }) {
		const { number, turns } = JSON.parse(messages[0].text.split('\n')[0]);
		const results = messages.filter(({ role }) => role === 'results');
		const turn = turns[results.length];
		const calls = (turn ?? []).map((name, n) => ({
			id: `${n}`,
			name,
			args: { key: `${number}.${results.length}.${n}` },
		}));
		return {
			ending: 'complete',
			reason: 'stop',
			text: `Answer ${number}`,
			calls,
			native: {},
			usage,
		};
	},
};

test('reads in a turn overlap, and a write waits for them and holds back what follows', async () => {
	const log = [];
	const source = memorySource('S', TOOLS);
	const { call } = source;
	source.call = async (tool, args) => {
		log.push(`start ${args.key.at(-1)}`);
		await new Promise((resolve) => setImmediate(resolve));
		log.push(`end ${args.key.at(-1)}`);
		return call(tool, args);
	};
	const questions = [JSON.stringify({ number: 0, turns: [['read', 'read', 'write', 'read']] })];
	await (
		await loopWith({ model, sources: [source], questions, settings: { approval: 'never' } })
	).pass();
	expect(log).toEqual([
		'start 0',
		'start 1',
		'end 0',
		'end 1',
		'start 2',
		'end 2',
		'start 3',
		'end 3',
	]);
});

test('a server is listed once for all questions, and after a wait only if it is about to be called', async () => {
	const source = memorySource('S', TOOLS);
	const catalog = jest.spyOn(source, 'catalog');
	const questions = [0, 1, 2].map((number) => JSON.stringify({ number, turns: [['write']] }));
	const loop = await loopWith({ model, sources: [source], questions });
	await loop.pass((await loop.pass()).map(rejected));
	expect([catalog.mock.calls.length, loop.run.catalogs.length, loop.run.setups.length]).toEqual([
		1, 1, 1,
	]);
});
