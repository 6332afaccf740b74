/**
 * The text of one reply, over all attempts at it. What was streamed cannot be taken back, so a later
 * attempt is silent while it says the same, and starts a new paragraph if it says something else.
 */
export class StreamedText {
	private shown = '';
	private attempt = '';

	constructor(private readonly write: (text: string) => void) {}

	begin(): (piece: string) => void {
		this.attempt = '';
		return (piece) => this.add(piece);
	}

	/** The last attempt may have stopped short of an earlier one. */
	end(): void {
		if (this.attempt.length < this.shown.length) this.startOver();
	}

	private add(piece: string): void {
		const at = this.attempt.length;
		const repeated = at < this.shown.length ? this.shown.slice(at, at + piece.length) : '';
		this.attempt += piece;
		if (!piece.startsWith(repeated)) return this.startOver();
		if (piece.length === repeated.length) return;
		this.shown = this.attempt;
		this.write(piece.slice(repeated.length));
	}

	private startOver(): void {
		this.shown = this.attempt;
		this.write(`\n\n${this.attempt}`);
	}
}
