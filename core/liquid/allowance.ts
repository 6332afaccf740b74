import { type JsonObject, sizeOf } from '../json';

const LARGEST_DATA = 10_000_000;

export class OverAllowance extends Error {}

/** What one rendering may use. It grows with the data, so a runaway on a small result ends early. */
export class Allowance {
	readonly cpuMs: number;
	/** In characters or entries, for any one text or list. */
	private readonly largestValue: number;
	private memoryLeft: number;

	constructor(data: JsonObject) {
		const size = sizeOf(data, LARGEST_DATA);
		this.cpuMs = Math.min(1_000 + size / 100, 5_000);
		this.largestValue = Math.min(1e6 + 2 * size, 1e8);
		this.memoryLeft = Math.min(2e7 + 8 * size, 1e8);
	}

	checkLength(length: number): void {
		if (length <= this.largestValue) return;
		const limit = this.largestValue.toLocaleString('en-US');
		throw new OverAllowance(`it builds a text or list longer than the limit of ${limit}`);
	}

	/** Liquid reports here before it builds a text or a list. */
	use(length: number): void {
		if (!(length > 0)) return;
		this.checkLength(length);
		this.memoryLeft -= length;
		if (this.memoryLeft < 0)
			throw new OverAllowance('it builds more texts and lists than its memory limit');
	}
}
