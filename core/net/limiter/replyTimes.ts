import { memo } from '../../memo';

export interface TimedReply {
	/** Its request's place among all that were sent. */
	number: number;
	/** How many requests were under way when it was sent, itself included. */
	load: number;
	ms: number;
}

/** What some replies at about the same load say. Logarithms keep one long reply from outweighing the rest. */
export interface Measure {
	load: number;
	count: number;
	/** The mean logarithm of replies a millisecond. */
	throughput: number;
	/** The sum of its squared deviations. */
	scatter: number;
}

/** How a reply's load compares with the lower ones. */
export type Finding =
	{ kind: 'quick' } | { kind: 'slow' | 'doubtful'; slow: Measure; better: Measure };

const STEPS_IN_A_DOUBLING = 4;
const REPLIES_KEPT = 32;
/** The share of a rise in load that must come back as throughput for the rise to be of use. */
const LEAST_GAIN = 0.1;
/** Both are in standard errors. The first is high because the question is asked after every reply. */
const CERTAINTY = 3.5;
const SUSPICION = 0.5;
/** Until replies have shown how much they scatter, they are taken to scatter this much. */
const ASSUMED = { scatter: 0.1, count: 1 };

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function measureOf(replies: TimedReply[]): Measure {
	const count = replies.length;
	const each = replies.map(({ load, ms }) => Math.log(load / Math.max(ms, 1)));
	const throughput = sum(each) / count;
	const scatter = sum(each.map((value) => (value - throughput) ** 2));
	return { load: sum(replies.map(({ load }) => load)) / count, count, throughput, scatter };
}

function worth({ throughput, load }: Measure): number {
	return throughput - LEAST_GAIN * Math.log(load);
}

/** The latest reply times at each load. They tell a slowdown from replies that merely vary. */
export class ReplyTimes {
	private readonly replies = new Map<number, TimedReply[]>();
	private readonly measures = new Map<number, Measure>();

	add(reply: TimedReply): Finding {
		const step = Math.round(STEPS_IN_A_DOUBLING * Math.log2(reply.load));
		const replies = memo(this.replies, step, (): TimedReply[] => []);
		replies.push(reply);
		// By their arrival, the latest would be all the long ones of an earlier round.
		replies.sort((a, b) => b.number - a.number).splice(REPLIES_KEPT);
		const own = measureOf(replies);
		this.measures.set(step, own);

		const all = [...this.measures.values()];
		const variance =
			(ASSUMED.scatter + sum(all.map(({ scatter }) => scatter))) /
			(ASSUMED.count + sum(all.map(({ count }) => count - 1)));
		const leastWorth = (measure: Measure): number =>
			worth(measure) - Math.sqrt(variance / measure.count);
		const [best] = all.sort((a, b) => leastWorth(b) - leastWorth(a));
		if (best.load >= own.load) return { kind: 'quick' };
		const lead =
			(worth(best) - worth(own)) / Math.sqrt(variance / best.count + variance / own.count);
		if (lead <= SUSPICION) return { kind: 'quick' };
		return { kind: lead > CERTAINTY ? 'slow' : 'doubtful', slow: own, better: best };
	}
}
