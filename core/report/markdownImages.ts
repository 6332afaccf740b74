import { type Edit, END, type Rule } from './rewriter';

/** In a label, these can make a renderer look past the first `]`. */
const UNCLEAR_LABEL = /[[`\\<\n\r|]/;

/** Makes each image a link. A `![` that no destination or definition can complete, as in `vec![1]`, stays. */
export class MarkdownImages implements Rule {
	private previous = '';
	private mark?: Edit;
	/** The image whose label has been plain so far. */
	private plain?: Edit;
	private isAfterBracket = false;
	private hasDefinition = false;
	private awaitingDestination: Edit[] = [];
	private awaitingDefinition: Edit[] = [];

	read(character: string, position: number): Edit | undefined {
		this.followLabel(character);
		if (this.mark) this.followMark(this.mark, character);
		if (character === '!') {
			// Without this mark, one before it would make the image, and a backslash would undo the link.
			const replacement = this.previous === '!' || this.previous === '\\' ? '! ' : '';
			this.mark = { start: position, end: position + 1, replacement, state: 'open' };
		}
		if (this.previous === ']' && character === ':') this.hasDefinition = true;
		if (this.hasDefinition || character === END) {
			this.awaitingDestination = this.decide(this.awaitingDestination, this.hasDefinition);
			this.awaitingDefinition = this.decide(this.awaitingDefinition, this.hasDefinition);
		}
		this.previous = character;
		return this.mark;
	}

	private followMark(mark: Edit, character: string): void {
		this.mark = undefined;
		if (character !== '[') {
			mark.state = 'unwanted';
			return;
		}
		this.plain = mark;
		this.awaitingDestination.push(mark);
	}

	private followLabel(character: string): void {
		if (this.isAfterBracket) {
			if (character === ' ' || character === '\t') return;
			if (character === '(') this.awaitingDestination = this.decide(this.awaitingDestination, true);
			else if (this.plain) this.awaitingDefinition.push(...this.awaitingDestination.splice(-1));
			this.plain = undefined;
		}
		if (this.plain && UNCLEAR_LABEL.test(character)) this.plain = undefined;
		this.isAfterBracket = character === ']';
	}

	/** Returns what is left to decide. */
	private decide(marks: Edit[], areImages: boolean): Edit[] {
		for (const mark of marks) mark.state = areImages ? 'wanted' : 'unwanted';
		return [];
	}
}
