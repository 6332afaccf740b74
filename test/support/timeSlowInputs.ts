// Asks for the answers to the named slow inputs, and prints each with its longest stall.
// That is in processor time, which other programs on the machine do not lengthen.
import { setImmediate } from 'node:timers/promises';
import { Fault } from '../../core/fault';
import { cpuMs } from '../../core/timeLimit';
import { SLOW_INPUTS } from './slowInputs';

async function timed(step) {
	let answer;
	let stallMs = 0;
	let last = cpuMs();
	Promise.try(step).then(
		(value) => (answer = String(value)),
		(error) => (answer = error instanceof Fault ? error.explanation : `Crashed: ${error}`),
	);
	while (answer === undefined || stallMs === 0) {
		await setImmediate();
		stallMs = Math.max(stallMs, cpuMs() - last);
		last = cpuMs();
	}
	return { answer, stallMs };
}

async function main() {
	for (const name of process.argv.slice(2)) {
		const results = [];
		for (const step of [await SLOW_INPUTS[name][1]()].flat()) results.push(await timed(step));
		const answers = [...new Set(results.map(({ answer }) => answer.slice(0, 300)))];
		const stallMs = Math.round(Math.max(...results.map((result) => result.stallMs)));
		console.log(JSON.stringify({ name, stallMs, answers }));
	}
}

void main();
