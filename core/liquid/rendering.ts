import pLimit from 'p-limit';
import { isObject, type JsonObject } from '../json';
import { cpuMs, inTurn, withinTimeLimit } from '../timeLimit';
import { Allowance, OverAllowance } from './allowance';
import type { Engine } from './engine';

const SLICE_MS = 10;

/** Long renderings run one at a time, so that their memory does not add up. */
const longRenderings = pLimit(1);

function isGenerator(value: unknown): value is Generator<unknown> {
	return isObject(value) && typeof value.next === 'function' && typeof value.throw === 'function';
}

/** Drives Liquid's nested generators, as its own `toValueSync` does, but can pause between steps. */
class Rendering {
	private readonly stack: Array<Iterator<unknown>>;
	private value: unknown;
	private isError = false;

	constructor(
		generator: Iterator<unknown>,
		readonly allowance: Allowance,
	) {
		this.stack = [generator];
	}

	/** The text, if it is finished within a slice of time. */
	advance(): string | undefined {
		const pauseAt = performance.now() + SLICE_MS;
		for (let steps = 1; this.stack.length > 0; steps++) {
			if (steps % 16 === 0 && performance.now() > pauseAt) return undefined;
			this.step(this.stack[this.stack.length - 1]);
			// Liquid does not count what `capture` and the output grow to.
			if (typeof this.value === 'string') this.allowance.checkLength(this.value.length);
		}
		if (this.isError) throw this.value;
		return String(this.value);
	}

	private step(generator: Iterator<unknown>): void {
		try {
			const result = this.isError ? generator.throw?.(this.value) : generator.next(this.value);
			this.isError = false;
			this.value = result?.value;
			if (result?.done) this.stack.pop();
			if (isGenerator(this.value)) this.stack.push(this.value);
		} catch (error) {
			this.stack.pop();
			this.isError = true;
			this.value = error;
		}
	}
}

async function renderToEnd(start: () => Rendering): Promise<string> {
	let paused: Rendering | undefined;
	let spentMs = 0;
	function advance(): string | undefined {
		// One that a busy machine stopped in mid-step cannot go on, and so starts again.
		const rendering = paused ?? start();
		paused = undefined;
		const started = cpuMs();
		const text = rendering.advance();
		spentMs += cpuMs() - started;
		const limit = Math.round(rendering.allowance.cpuMs).toLocaleString('en-US');
		if (text === undefined && spentMs > rendering.allowance.cpuMs)
			throw new OverAllowance(`it runs for longer than the limit of ${limit} ms`);
		paused = rendering;
		return text;
	}
	for (;;) {
		const text = await inTurn(() => withinTimeLimit(advance));
		if (text !== undefined) return text;
	}
}

/** Renders in slices, between which the event loop turns. A short rendering waits for no long one. */
export async function renderInSlices(
	engine: Engine,
	template: string,
	data: JsonObject,
	isStrict: boolean,
): Promise<string> {
	function start(): Rendering {
		const allowance = new Allowance(data);
		return new Rendering(engine.start(template, data, isStrict, allowance), allowance);
	}
	const text = await inTurn(() => withinTimeLimit(() => start().advance()));
	return text ?? longRenderings(() => renderToEnd(start));
}
