import type { CodeTracker } from './codeTracker';
import { LinkDefinitions } from './linkDefinitions';
import { attributeEdit, type Edit, END, type Rule } from './rewriter';

/** These fetch, or run a script that could, on any element. */
const FETCHING_NAME = /^(?:style|background|on[a-z]{5,}|onload|onblur)$/i;
const LONGEST_NAME = 40;
const LONGEST_STYLE = 500;

const QUOTED_STYLE = /^(?:\\?"[\w :;#%.,!/'+-]*\\?"|'[\w :;#%.,!/+-]*')/;
const UNFINISHED_STYLE = /^\\?(?:"[^"]*|'[^']*)$/;

/**
 * CSS fetches only through a function such as `url(`. A renderer may escape the quotes, and the
 * value then runs on to the next blank, so that much is read.
 */
function isHarmlessStyle(value: string): boolean {
	const plain = value.replace(/(?:rgb|hsl)a?\([\d ,.%]*\)|&(?:amp|nbsp|lt|gt|quot);/g, '');
	return QUOTED_STYLE.test(plain) && !/[(&`[=]/.test(plain);
}

/**
 * Disarms attributes that fetch, by writing their `=` as an entity. It looks beyond HTML tags,
 * because Showdown does not escape quotes in links: `[a](x"style="…)` becomes an attribute too.
 */
export class HtmlAttributes implements Rule {
	/** Empty once it is too long, or has a character before it that no attribute can. */
	private word = '';
	private previous = ' ';
	private isAfterWord = false;
	private isOnLaterLine = false;
	/** Showdown removes a link's definition, which may stand between a name and its `=`. */
	private isAnySignSuspect = false;
	private style?: { edit: Edit; value: string };
	private readonly definitions = new LinkDefinitions();

	read(character: string, position: number, code: CodeTracker): Edit | undefined {
		if (this.style) this.readStyle(this.style, character);
		const colonEdit = this.definitions.read(character, position, code);
		const edit = character === '=' ? this.readSign(position, code) : colonEdit;
		this.readWord(character);
		this.previous = character;
		return edit;
	}

	private readWord(character: string): void {
		if (/[a-z]/i.test(character)) {
			const canStart = /[\s"'/<>:(]/.test(this.previous);
			if (canStart || this.isAfterWord) this.word = canStart ? character : '';
			else if (this.word) this.word = this.word.length < LONGEST_NAME ? this.word + character : '';
			this.isAfterWord = false;
			this.isOnLaterLine = false;
			return;
		}
		this.isAfterWord = true;
		if (character === '\n') this.isOnLaterLine = true;
		if (!this.word || /[\s>\\]/.test(character)) return;
		if (character === '[' && this.isOnLaterLine && FETCHING_NAME.test(this.word))
			this.isAnySignSuspect = true;
		this.word = '';
	}

	private readSign(position: number, code: CodeTracker): Edit | undefined {
		if (!this.isAnySignSuspect && !FETCHING_NAME.test(this.word)) return undefined;
		this.definitions.areUnsafe ||= code.isOutsideTags;
		if (code.isOutsideTags && code.start === undefined) return undefined;
		const edit = attributeEdit(position, '&#61;');
		if (this.word.toLowerCase() === 'style') {
			edit.state = 'open';
			this.style = { edit, value: '' };
		}
		return edit;
	}

	private readStyle(style: { edit: Edit; value: string }, character: string): void {
		const isBlank = character === ' ' && !UNFINISHED_STYLE.test(style.value);
		const isComplete = isBlank || character === '\n' || character === END;
		if (!isComplete) style.value += character;
		if (!isComplete && !/[`=]/.test(character) && style.value.length < LONGEST_STYLE) return;
		style.edit.state = isComplete && isHarmlessStyle(style.value) ? 'unwanted' : 'wanted';
		this.style = undefined;
	}
}
