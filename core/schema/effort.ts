import { Fault } from '../fault';
import { type JsonObject, sizeOf } from '../json';
import { LIMITS } from '../limits';
import { cpuMs, OutOfTime, withinTimeLimit } from '../timeLimit';

// Work this small takes a few milliseconds at worst, and is spared the cost of a time limit.
const SMALL_SCHEMA = 20_000;
const SMALL_VALUE = 5_000;
const SMALL_PRODUCT = 5_000_000;

const SLOW_MS = 5;

/** Runs work on a schema alone. Throws a fault if it takes too long. */
export function withinSchemaLimit<Result>(schema: JsonObject, work: () => Result): Result {
	// A reference can stand for any amount of work.
	const hasReferences = (): boolean => JSON.stringify(schema).includes('"$ref"');
	try {
		const isSmall = sizeOf(schema, SMALL_SCHEMA) <= SMALL_SCHEMA && !hasReferences();
		return isSmall ? work() : withinTimeLimit(work);
	} catch (error) {
		if (!(error instanceof OutOfTime)) throw error;
		const reason = `its schema takes longer to read than the limit of ${LIMITS.blockingMs} ms`;
		throw new Fault('limit', reason, '');
	}
}

/** Limits the time that values take under one schema, each by itself and many in a row. */
export class Effort {
	private readonly schemaSize: number;
	/** What slow values have taken since the event loop last had a turn. */
	private slowMs = 0;

	constructor(schema: JsonObject, linked?: (object: JsonObject) => unknown) {
		this.schemaSize = sizeOf(schema, SMALL_SCHEMA, linked);
	}

	/** `weight` is how much more the work may cost than the sizes suggest. */
	isSmall(value: unknown, weight: number): boolean {
		return this.schemaSize * sizeOf(value, SMALL_VALUE) * weight <= SMALL_PRODUCT;
	}

	/** Throws `OutOfTime`. */
	spend<Result>(value: unknown, work: () => Result, weight = 1): Result {
		if (this.isSmall(value, weight)) return work();
		if (this.slowMs >= LIMITS.blockingMs / 2)
			throw new OutOfTime('checking it with the ones before it');
		const started = cpuMs();
		try {
			return withinTimeLimit(work);
		} finally {
			this.record(cpuMs() - started);
		}
	}

	private record(spentMs: number): void {
		if (spentMs < SLOW_MS) return;
		if (this.slowMs === 0) setImmediate(() => (this.slowMs = 0));
		this.slowMs += spentMs;
	}
}
