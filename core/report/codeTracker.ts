import { FenceTracker } from './fenceTracker';
import { SpanTracker } from './spanTracker';

/** Finds the stretches of a Markdown text that are certain to be rendered as code. */
export class CodeTracker {
	private readonly fences = new FenceTracker();
	private readonly spans = new SpanTracker();
	private isAfterReturn = false;

	/** Where the stretch began that will be code if it is closed properly. */
	get start(): number | undefined {
		return (this.fences.open ?? this.spans.open)?.start;
	}

	get isInSpan(): boolean {
		return this.spans.open !== undefined;
	}

	/** No HTML and no link so far could have left a tag open around this point. */
	get isOutsideTags(): boolean {
		return !this.spans.isLost && this.spans.openBrackets === 0;
	}

	/** Takes the next character, or '' at the end. Returns the start of any code that this closes. */
	read(character: string, position: number): number | undefined {
		const isOddBreak = character === '\u2028' || character === '\u2029';
		if (isOddBreak || (this.isAfterReturn && character !== '\n')) this.lose();
		this.isAfterReturn = character === '\r';
		if (this.isAfterReturn) return undefined;

		const wasFenced = this.fences.open !== undefined;
		let closed: number | undefined;
		if (character === '\n' || character === '') closed = this.fences.endLine(position);
		else this.fences.add(character);
		if (this.fences.isLost || (character === '' && this.fences.open)) this.lose();
		if (!wasFenced && !this.fences.open) return this.spans.read(character, position);
		this.spans.forgetLine();
		return closed;
	}

	private lose(): void {
		this.fences.lose();
		this.spans.lose();
	}
}
