import { CodeTracker } from './codeTracker';

/** Stands for the character after the last. */
export const END = '';

/** A change to the text from `start` up to `end`. The text from there on waits while it is open. */
export interface Edit {
	start: number;
	end: number;
	replacement: string;
	state: 'open' | 'wanted' | 'unwanted';
	/** Code protects what it holds from Markdown, but not from an HTML tag that was left open. */
	concernsAttribute?: boolean;
	isInCode?: boolean;
}

export function attributeEdit(start: number, replacement: string): Edit {
	return { start, end: start + 1, replacement, state: 'wanted', concernsAttribute: true };
}

export interface Rule {
	/** Takes the next character. Returns any edit that it opens, in order of `start`. */
	read(character: string, position: number, code: CodeTracker): Edit | undefined;
}

/** Applies a rule's edits to a text that arrives in chunks, except in what is certainly code. */
export class Rewriter {
	private readonly code = new CodeTracker();
	private readonly edits: Edit[] = [];
	private nextEdit = 0;
	private held = '';
	private released = 0;
	private position = 0;

	constructor(private readonly rule: Rule) {}

	push(chunk: string): string {
		this.held += chunk;
		for (let index = 0; index < chunk.length; index++) this.read(chunk[index]);
		return this.release();
	}

	end(): string {
		this.read(END);
		return this.release();
	}

	private read(character: string): void {
		const codeStart = this.code.read(character, this.position);
		if (codeStart !== undefined) this.spareFrom(codeStart);
		const edit = this.rule.read(character, this.position, this.code);
		if (edit) this.edits.push(edit);
		this.position += character.length;
	}

	private spareFrom(codeStart: number): void {
		for (let index = this.edits.length - 1; this.edits[index]?.start >= codeStart; index--) {
			const edit = this.edits[index];
			edit.isInCode = !edit.concernsAttribute || this.code.isOutsideTags;
		}
	}

	private release(): string {
		let output = '';
		let end = this.position;
		for (; this.nextEdit < this.edits.length; this.nextEdit++) {
			const edit = this.edits[this.nextEdit];
			if (edit.isInCode || edit.state === 'unwanted' || edit.start < this.released) continue;
			// Until code is closed, a reader may render what it holds as Markdown.
			if (edit.state === 'open' || edit.start >= (this.code.start ?? Infinity)) {
				end = edit.start;
				break;
			}
			output += this.take(edit.start) + edit.replacement;
			this.take(edit.end);
		}
		return output + this.take(end);
	}

	private take(end: number): string {
		const length = end - this.released;
		if (length <= 0) return '';
		const text = this.held.slice(0, length);
		this.held = this.held.slice(length);
		this.released = end;
		return text;
	}
}
