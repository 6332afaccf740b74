import { BARE_CALL_STARTS, CALL_MARKS } from './calls';
import { namesBothTags, openingTags, REASONING_TAGS } from './reasoning';

const OPENING_TAGS = REASONING_TAGS.map(({ open }) => open);
const CLOSING_TAGS = REASONING_TAGS.map(({ close }) => close);
const LONGEST_MARK = Math.max(...[...CLOSING_TAGS, ...CALL_MARKS].map(({ length }) => length));

type Phase =
	| { kind: 'start'; space: string; followsReasoning: boolean }
	| { kind: 'reasoning'; close: string; isShort: boolean }
	| { kind: 'answer' }
	/** Only the whole text will show what this is. */
	| { kind: 'held' };

/** Where the text's end may be the beginning of a mark. */
function possibleMarkAt(text: string, marks: string[]): number {
	let at = Math.max(0, text.length - LONGEST_MARK);
	while (at < text.length && !marks.some((mark) => mark.startsWith(text.slice(at)))) at++;
	return at;
}

/** Passes streamed text on, but for what may prove to be reasoning or a call. */
export class AnswerStream {
	private phase: Phase;
	private pending = '';
	private shown = '';

	constructor(
		private readonly write: (text: string) => void,
		private readonly expected: { calls: boolean; loneClosingTag?: string },
	) {
		this.phase = expected.loneClosingTag
			? { kind: 'reasoning', close: expected.loneClosingTag, isShort: false }
			: { kind: 'start', space: '', followsReasoning: false };
	}

	add(piece: string): void {
		if (this.phase.kind === 'held') return;
		this.pending += piece;
		for (let next = this.advance(); next; next = this.advance()) this.phase = next;
	}

	/** Writes what is still missing of the reply's final text. */
	end(text: string): void {
		const shown = this.shown.trimStart();
		const final = shown ? text.trimStart() : text;
		if (shown.startsWith(final)) return;
		this.write(final.startsWith(shown) ? final.slice(shown.length) : `\n\n${final}`);
	}

	/** Uses up what it can of the pending text, and gives the next phase if this one is over. */
	private advance(): Phase | undefined {
		const { phase } = this;
		if (phase.kind === 'start') return this.readStart(phase);
		if (phase.kind === 'reasoning') return this.skipReasoning(phase);
		return phase.kind === 'answer' ? this.passAnswer() : undefined;
	}

	private readStart(phase: Extract<Phase, { kind: 'start' }>): Phase | undefined {
		const text = this.pending.trimStart();
		if (!phase.followsReasoning) phase.space += this.pending.slice(0, -text.length || undefined);
		this.pending = text;
		const tags = openingTags(text);
		if (tags) {
			this.pending = text.slice(tags.open.length);
			return { kind: 'reasoning', close: tags.close, isShort: true };
		}
		const callStarts = this.expected.calls ? [...BARE_CALL_STARTS, ...CALL_MARKS] : [];
		if (callStarts.some((mark) => text.startsWith(mark))) return { kind: 'held' };
		if ([...OPENING_TAGS, ...callStarts].some((mark) => mark.startsWith(text))) return undefined;
		this.pending = phase.space + text;
		return { kind: 'answer' };
	}

	private skipReasoning(phase: Extract<Phase, { kind: 'reasoning' }>): Phase | undefined {
		const end = this.pending.indexOf(phase.close);
		if (end >= 0) {
			if (phase.isShort && namesBothTags(this.pending.slice(0, end))) return { kind: 'held' };
			this.pending = this.pending.slice(end + phase.close.length);
			return { kind: 'start', space: '', followsReasoning: true };
		}
		// Only the end is kept, so that long reasoning is not searched again with each piece.
		if (this.pending.length > 2 * LONGEST_MARK) {
			this.pending = this.pending.slice(-LONGEST_MARK);
			phase.isShort = false;
		}
		return undefined;
	}

	private passAnswer(): Phase | undefined {
		const marks = this.expected.calls ? [...CLOSING_TAGS, ...CALL_MARKS] : CLOSING_TAGS;
		if (marks.some((mark) => this.pending.includes(mark))) return { kind: 'held' };
		const text = this.pending.slice(0, possibleMarkAt(this.pending, marks));
		this.pending = this.pending.slice(text.length);
		this.shown += text;
		if (text) this.write(text);
		return undefined;
	}
}
