import { setImmediate } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import pLimit from 'p-limit';
import { LIMITS } from './limits';
import { lazy } from './memo';

/** Work that was stopped with less processor time than this was held up by a busy machine, and gets longer. */
const FAIR_CPU_MS = LIMITS.blockingMs / 3;
const TRIES = 3;
const TURN_MS = 20;

export class OutOfTime extends Error {
	constructor(subject = 'it') {
		super(`${subject} takes longer than the limit of ${LIMITS.blockingMs} ms`);
	}
}

/** This thread's processor time. */
export function cpuMs(): number {
	const { user, system } = process.threadCpuUsage();
	return (user + system) / 1000;
}

// `vm` is no sandbox here. Its timeout is Node's only way to interrupt synchronous code.
const watchdog = lazy(() => ({ script: new Script('work()'), context: createContext() }));

function isTimeout(error: unknown): boolean {
	return (error as NodeJS.ErrnoException | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
}

/**
 * Runs synchronous work, and throws `OutOfTime` if it blocks for too long. That costs about 0.2 ms.
 * The work may be stopped anywhere, without its `finally` blocks, and started again. So it must
 * load no module, and leave nothing shared half changed.
 */
export function withinTimeLimit<Result>(work: () => Result): Result {
	const { script, context } = watchdog();
	const started = cpuMs();
	for (let tries = 1; ; tries++) {
		context.work = work;
		const timeout = LIMITS.blockingMs * tries;
		try {
			return script.runInContext(context, { timeout, displayErrors: false });
		} catch (error) {
			if (!isTimeout(error)) throw error;
			if (tries === TRIES || cpuMs() - started >= FAIR_CPU_MS) throw new OutOfTime();
		} finally {
			context.work = undefined;
		}
	}
}

const line = pLimit(1);
let turnStarted: number | undefined;

function isTurnOver(): boolean {
	if (turnStarted !== undefined) return performance.now() - turnStarted > TURN_MS;
	turnStarted = performance.now();
	void setImmediate().then(() => (turnStarted = undefined));
	return false;
}

/** Lets the event loop turn, if the work since its last turn has kept it waiting. */
export async function giveWay(): Promise<void> {
	while (isTurnOver()) await setImmediate();
}

/** For a loop over a batch, whose steps are quick but many. */
export async function eachInTurn<Item>(
	items: Iterable<Item>,
	step: (item: Item) => void,
): Promise<void> {
	for (const item of items) {
		if (isTurnOver()) await giveWay();
		step(item);
	}
}

/**
 * Runs one piece of synchronous work, after a turn of the event loop if earlier pieces have kept
 * it waiting. All callers share one line, so that pieces which are ready together do not add up.
 */
export function inTurn<Result>(work: () => Result): Promise<Result> {
	return line(async () => {
		await giveWay();
		return work();
	});
}
