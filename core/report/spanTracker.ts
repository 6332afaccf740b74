/**
 * Follows code spans outside fenced code. Renderers differ on them around HTML, tables and odd
 * links, so it gives up at the first of those.
 */
export class SpanTracker {
	open?: { start: number; length: number };
	isLost = false;
	openBrackets = 0;
	private backticks = 0;
	/** The last few characters. */
	private recent = '';
	private isInDestination = false;
	private isInUrl = false;

	/** Where the code began, if it is closed just before this character. */
	read(character: string, position: number): number | undefined {
		if (this.isLost) return undefined;
		const closed = character === '`' ? undefined : this.endBackticks(position);
		if (character === '`') this.backticks++;
		if (this.open ? this.breaksSpan(character) : this.breaksProse(character)) this.lose();
		this.recent = this.recent.slice(-4) + character;
		return closed;
	}

	/** The backticks just read turned out to open a fence. */
	forgetLine(): void {
		this.open = undefined;
		this.backticks = 0;
		this.recent = '';
	}

	lose(): void {
		this.isLost = true;
		this.open = undefined;
	}

	private endBackticks(position: number): number | undefined {
		const { backticks: length, open } = this;
		this.backticks = 0;
		if (length === 0) return undefined;
		this.open = open ? undefined : { start: position, length };
		// After an unclosed `[`, the chat's markdown-it 13 may miss a span.
		if (open?.length === length && length < 3)
			return this.openBrackets > 0 ? undefined : open.start;
		if (open) this.lose();
		return undefined;
	}

	private breaksSpan(character: string): boolean {
		// Showdown takes `<code>` elements out before it looks for spans.
		if (character === 'e' || character === 'E') return this.recent.toLowerCase().endsWith('<cod');
		return character === '\n' || character === '|' || character === '';
	}

	private breaksProse(character: string): boolean {
		const previous = this.recent.slice(-1);
		if (previous === '<' && character.trim() !== '') return true;
		if (this.isInDestination) {
			this.isInDestination = character !== ')';
			return /[\s"'`<([\]\\]/.test(character) || (previous === '(' && character === ')');
		}
		if (character === '`') return previous === '\\' || this.isInUrl;
		if (character === ' ' || character === '\n') this.isInUrl = false;
		if (character === '/' && previous === ':') this.isInUrl = true;
		if (character === '[') this.openBrackets++;
		if (character === ']' && previous !== '\\' && this.openBrackets > 0) this.openBrackets--;
		// Showdown allows blanks before a link's destination.
		if (character === '(' && /\][ \t]+$|^[ \t]+$/.test(this.recent)) return true;
		this.isInDestination = previous === ']' && character === '(';
		return previous === ']' && character === ':';
	}
}
