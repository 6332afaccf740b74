import type { CodeTracker } from './codeTracker';
import { attributeEdit, type Edit } from './rewriter';

/** Disarms the link definitions, as in `[name]: address`, that Showdown would turn into HTML. */
export class LinkDefinitions {
	/** A definition reaches back, and so could expose something that was left as it is. */
	areUnsafe = false;
	private previous = '';
	private hasTagInParagraph = false;
	private isLineBlank = true;
	/** The start of a definition's address. */
	private address?: string;

	read(character: string, position: number, code: CodeTracker): Edit | undefined {
		if (character === '\r') return undefined;
		this.followParagraph(character, code);
		const edit = this.readColon(character, position);
		this.previous = character;
		return edit;
	}

	/** Removing a definition can join a paragraph to the next block, and its spans are then raw HTML. */
	private followParagraph(character: string, code: CodeTracker): void {
		if (character === '<' && code.isInSpan) this.hasTagInParagraph = true;
		if (character === '[' && this.isLineBlank && this.hasTagInParagraph) this.areUnsafe = true;
		if (character === '\n' && this.previous === '\n') this.hasTagInParagraph = false;
		this.isLineBlank = character === '\n' || (this.isLineBlank && character === ' ');
	}

	/** A `data:` address is written out unescaped, with its blanks removed. */
	private readColon(character: string, position: number): Edit | undefined {
		if (character === ':' && this.previous === ']') {
			this.address = '';
			return this.areUnsafe ? attributeEdit(position, '&#58;') : undefined;
		}
		if (this.address === undefined || /[\s<]/.test(character)) return undefined;
		const address = this.address + character;
		this.address = 'data'.startsWith(address) ? address : undefined;
		return address === 'data:' ? attributeEdit(position, '&#58;') : undefined;
	}
}
