import type { Clock } from '../../clock';
import { cancelledFault, type Fault, type FaultCode, toFault } from '../../fault';
import { DEFAULTS } from '../../limits';
import { isSafeToRepeat, isTransient } from '../retry';
import { unsentFault } from '../unsentFault';
import { type Level, newLevel, raise, setBack } from './level';
import { SlowdownWatch } from './slowdown';

const OVERLOAD: FaultCode[] = ['unavailable', 'timeout', 'dropped', 'refused'];
/** A provider may refuse a request now and then at any load. More than this share means a limit. */
const TOLERATED_REFUSALS = 0.22;
const REFUSAL_WEIGHT = 1 / 16;
const FREE_REPEATS = 5;
/** A longer wait is for an allowance of the minute, and says nothing about how many may overlap. */
const LONGEST_CROWDING_WAIT_MS = 5_000;
/** Trying a higher level may cost another wait, so it is put off for this many. */
const WAITS_BETWEEN_TRIES = 10;
/** In a queue, replies may yet take twice as long as the latest, whatever the level does. */
const SAFE_SHARE_OF_TIMEOUT = 1 / 4;

export interface LimiterOptions {
	clock: Clock;
	signal?: AbortSignal;
	/** The user's Concurrency. The level starts there, and only refusals lower it. */
	cap?: number;
	onChange?(): void;
}

export interface Sending<Result> {
	timeoutMs: number;
	/** The user has limited the retries, so none may be spent on finding a level. */
	hasRetryCap: boolean;
	/** It cannot be sent again after a fault that leaves its outcome open. */
	onlyIfNoEffect?: boolean;
	/** Nobody approved it and it changes nothing, so it may be sent again after a 503 that crowding caused. */
	isPlainRead?: boolean;
	/** How many more such requests the reply says that the account may send, if it says so. */
	allowanceAfter?(result: Result): number | undefined;
}

/** Sends an attempt when there is room for it. `turn` is something else to wait for after that. */
export type Throttle<Result> = (
	attempt: () => Promise<Result>,
	turn?: () => Promise<void>,
) => Promise<Result>;

export async function unthrottled<Result>(
	attempt: () => Promise<Result>,
	turn?: () => Promise<void>,
): Promise<Result> {
	await turn?.();
	return attempt();
}

interface Sent {
	number: number;
	at: number;
	load: number;
	course: number;
	repliesBefore: number;
}

/** Bounds the requests that are under way to one model or server, at a level that it finds itself. */
export class Limiter {
	private readonly slowdown: SlowdownWatch;
	private readonly queue: Array<{ most: number; letIn(): void }> = [];
	/** Refused requests, which wait to learn whether others get through. */
	private readonly refused: Array<(othersGotThrough: boolean) => void> = [];
	/** Those under way, and those that wait for their `turn`. */
	private admitted = 0;
	private underWay = 0;
	private sent = 0;
	private replies = 0;
	private refusalShare = 0;
	private allowance = { requests: Infinity, number: 0 };

	constructor(
		private readonly level: Level,
		private readonly options: LimiterOptions,
	) {
		this.slowdown = new SlowdownWatch(level);
	}

	get room(): number {
		return Math.max(1, Math.floor(Math.min(this.level.value, this.allowance.requests)));
	}

	throttle<Result>(sending: Sending<Result>): Throttle<Result> {
		return (attempt, turn) => this.send(sending, attempt, turn);
	}

	/** A request that was only refused as one too many is sent again here, and costs no retry. */
	private async send<Result>(
		sending: Sending<Result>,
		attempt: () => Promise<Result>,
		turn?: () => Promise<void>,
	): Promise<Result> {
		for (let repeats = 0; ; repeats++) {
			await this.enter(sending, repeats > 0, turn);
			const sent = this.noteSent();
			try {
				const result = await attempt();
				this.noteReply(sent, sending, sending.allowanceAfter?.(result));
				return result;
			} catch (error) {
				const fault = toFault(error);
				this.noteFault(sent, fault, sending);
				const mayRepeat = !sending.hasRetryCap && repeats < FREE_REPEATS;
				if (!mayRepeat || !(await this.wasCrowdedOut(sent, fault, sending))) throw error;
			}
		}
	}

	private async enter(
		sending: Sending<never>,
		isRepeat: boolean,
		turn?: () => Promise<void>,
	): Promise<void> {
		// What could not be sent again is never risked in the search for a higher level.
		const most = sending.onlyIfNoEffect && !sending.isPlainRead ? this.start : Infinity;
		await new Promise<void>((letIn) => {
			if (isRepeat) this.queue.unshift({ most, letIn });
			else this.queue.push({ most, letIn });
			this.admit();
		});
		try {
			await turn?.();
			if (this.options.signal?.aborted) throw unsentFault(cancelledFault());
		} catch (error) {
			this.leave();
			throw error;
		}
	}

	private admit(): void {
		while (this.queue.length > 0 && this.admitted < Math.min(this.room, this.queue[0].most)) {
			this.admitted++;
			this.queue.shift()?.letIn();
		}
	}

	private leave(): void {
		this.admitted--;
		this.admit();
		this.options.onChange?.();
	}

	private noteSent(): Sent {
		return {
			number: ++this.sent,
			at: this.options.clock.now(),
			load: ++this.underWay,
			course: this.slowdown.course,
			repliesBefore: this.replies,
		};
	}

	private noteReply(sent: Sent, sending: Sending<never>, allowance = Infinity): void {
		const { clock, cap } = this.options;
		const { number, load, course } = sent;
		const ms = clock.now() - sent.at;
		if (number > this.allowance.number) this.allowance = { requests: allowance, number };
		if (cap === undefined) {
			const mayExplore = !sending.hasRetryCap && ms < sending.timeoutMs * SAFE_SHARE_OF_TIMEOUT;
			const most = mayExplore ? DEFAULTS.mostConcurrency : DEFAULTS.concurrency;
			// A reply vouches only for loads near its own.
			this.slowdown.note({ number, load, ms }, course, Math.min(most, 2 * load));
		} else {
			raise(this.level, ms, cap);
		}
		this.underWay--;
		this.replies++;
		this.refusalShare *= 1 - REFUSAL_WEIGHT;
		for (const tell of this.refused.splice(0)) tell(true);
		this.leave();
	}

	private noteFault(sent: Sent, fault: Fault, { onlyIfNoEffect }: Sending<never>): void {
		this.underWay--;
		if (isRefusal(fault)) this.noteRefusal(sent, fault.details.retryAfterMs);
		else if (OVERLOAD.includes(fault.code) && this.level.value > this.start) {
			this.lower(this.start);
			// Each try at a higher level could cost more calls.
			if (onlyIfNoEffect) this.level.heldReplies = Number.MAX_SAFE_INTEGER;
		}
		if (this.underWay === 0) for (const tell of this.refused.splice(0)) tell(false);
		// The caller may start a pause, which the next request must not slip past.
		void this.options.clock.sleep(0).then(() => this.leave());
	}

	private get start(): number {
		return this.options.cap ?? DEFAULTS.concurrency;
	}

	private noteRefusal(sent: Sent, waitMs = 0): void {
		const { level, start } = this;
		const taken = this.underWay + this.replies - sent.repliesBefore;
		this.refusalShare += (1 - this.refusalShare) * REFUSAL_WEIGHT;
		if (waitMs > LONGEST_CROWDING_WAIT_MS) {
			if (level.value > start) this.lower(Math.max(start, Math.min(level.value, sent.load / 2)));
		} else if (taken === 0) {
			// It takes none at all, so the number was not the cause.
			this.slowdown.dropTrial();
			Object.assign(level, newLevel(start));
		} else if (waitMs > 0 || this.refusalShare > TOLERATED_REFUSALS) {
			const isAboveLevel = sent.load > level.value;
			const ceiling = isAboveLevel ? level.value : Math.floor(level.value) - 1;
			this.lower(Math.min(ceiling, taken), WAITS_BETWEEN_TRIES * waitMs);
		}
	}

	private lower(value: number, holdMs = 0): void {
		this.slowdown.dropTrial();
		setBack(this.level, value, { rounds: 1, ms: holdMs });
	}

	private async wasCrowdedOut(sent: Sent, fault: Fault, sending: Sending<never>): Promise<boolean> {
		if (sending.isPlainRead && fault.details.status === 503 && sent.load > this.start) return true;
		const isPlainRefusal = isRefusal(fault) && !fault.details.retryAfterMs;
		if (!isPlainRefusal || !isSafeToRepeat(fault, sending.onlyIfNoEffect)) return false;
		if (this.replies > sent.repliesBefore) return true;
		return this.underWay > 0 && new Promise((resolve) => this.refused.push(resolve));
	}
}

function isRefusal(fault: Fault): boolean {
	return fault.code === 'rateLimited' && isTransient(fault);
}
