import { parse, stringify } from 'flatted';
import { warn } from '../../core/run/state';
import { cpuMs, eachInTurn } from '../../core/timeLimit';
import { accepted, loopWith, memorySource } from '../support/core';
import { plannedModel } from '../support/simulation';

async function parkedTwice(count) {
	const question = JSON.stringify({ turns: [[['act', {}]], [['act', {}]]] });
	const loop = await loopWith({
		model: plannedModel,
		sources: [memorySource('S', [{ name: 'act' }])],
		questions: Array(count).fill(question),
	});
	await loop.pass((await loop.pass()).map(accepted));
	return loop.run;
}

test('a parked question with two calls is stored as at most 25 objects and texts', async () => {
	const entries = async (count) => JSON.parse(stringify(await parkedTwice(count))).length;
	expect(((await entries(110)) - (await entries(10))) / 100).toBeLessThanOrEqual(25);
});

test("one question's warning does not reach those that were stored with it", async () => {
	const { questions } = parse(stringify(await parkedTwice(2)));
	expect(questions[0].warnings).toBe(questions[1].warnings);
	warn(questions[0], 'Mine');
	expect(questions.map(({ warnings }) => warnings)).toEqual([['Mine'], []]);
});

test('a long loop lets the event loop turn', async () => {
	let turns = 0;
	const timer = setInterval(() => turns++, 1);
	await eachInTurn(Array(100), () => {
		for (const until = cpuMs() + 2; cpuMs() < until;);
	});
	clearInterval(timer);
	expect(turns).toBeGreaterThan(3);
});
