import { DEFAULTS } from '../../limits';
import { isHeld, type Level, raise, setBack } from './level';
import { type Measure, measureOf, type TimedReply, ReplyTimes } from './replyTimes';

const FEWEST_TRIAL_REPLIES = 6;
const DOUBTFUL_STEP = 0.25;
const STEP_DOWN = 0.8;
/** As a logarithm of throughput. Two loads that differ by less do equally well. */
const CLEAR_GAIN = 0.05;
/** A reply that took this much longer than the quickest may be the first sign of a jam. */
const STRETCH = 1.5;
/** After such a reply or a setback, the level goes only this far beyond the reply's load. */
const CAREFUL_REACH = 1.2;
const HOLD = { rounds: 16 };

interface Trial {
	replies: TimedReply[];
	/** What it has to match. */
	rival: Measure;
	/** The level from before the slowdown, until a trial has shown that load was the cause. */
	unproven?: Level;
}

/**
 * Raises a level while replies stay quick. Replies also slow down because the work has changed, so a
 * lower level is only tried, and is kept if it gets as much done.
 */
export class SlowdownWatch {
	/** Counts the changes of course. A reply says something only about the one in which it was sent. */
	course = 0;
	private times = new ReplyTimes();
	private trial?: Trial;
	private quickestMs = Infinity;

	constructor(private readonly level: Level) {}

	note(reply: TimedReply, course: number, most: number): void {
		if (course !== this.course) return;
		if (this.trial) return this.noteInTrial(this.trial, reply);
		const found = this.times.add(reply);
		const { level } = this;
		this.quickestMs = Math.min(this.quickestMs, reply.ms);
		const isStretched = reply.ms > STRETCH * this.quickestMs;
		const reach =
			isStretched || level.base > 0 ? Math.min(most, reply.load * CAREFUL_REACH + 1) : most;
		if (found.kind === 'quick' || isHeld(level)) raise(level, reply.ms, reach);
		if (found.kind === 'quick') return;
		// Where less merely does as well, the next tool or turn may have use for the usual level.
		const isJammed = found.better.throughput - found.slow.throughput > CLEAR_GAIN;
		const better = Math.max(Math.round(found.better.load), isJammed ? 1 : DEFAULTS.concurrency);
		if (better >= Math.floor(level.value)) return;
		if (found.kind === 'slow') this.begin(better, { rival: found.slow, unproven: { ...level } });
		else level.value = Math.max(level.base, level.value - DOUBTFUL_STEP);
	}

	/** For when something else has set the level. */
	dropTrial(): void {
		if (this.trial) this.changeCourse();
	}

	private changeCourse(trial?: Trial): void {
		this.course++;
		this.times = new ReplyTimes();
		this.trial = trial;
	}

	private begin(value: number, trial: Omit<Trial, 'replies'>): void {
		this.level.value = value;
		this.changeCourse({ ...trial, replies: [] });
	}

	private noteInTrial({ replies, rival, unproven }: Trial, reply: TimedReply): void {
		const { level } = this;
		if (replies.push(reply) < Math.max(FEWEST_TRIAL_REPLIES, level.value)) return;
		const tried = measureOf(replies);
		const gain = tried.throughput - rival.throughput;
		// If load is not the cause, throughput falls as far as the load did.
		const hasLost = gain < Math.min(0, Math.log(tried.load / rival.load) / 2);
		// The first lower level is a guess from few replies, and may itself be jammed.
		const mayGainMore = unproven !== undefined || gain > CLEAR_GAIN;
		if (hasLost && unproven) {
			Object.assign(level, unproven);
		} else if (mayGainMore && level.value > 1) {
			return this.begin(Math.floor(level.value * STEP_DOWN), { rival: tried });
		} else {
			const kept = unproven || gain > 0 ? level.value : Math.round(rival.load);
			level.value = Math.max(kept, level.base + 1);
			setBack(level, kept, HOLD);
		}
		this.changeCourse();
	}
}
