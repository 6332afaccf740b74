/** Enough of a line to tell what it opens or closes. */
const HEAD_LENGTH = 80;
const OPENER = /^( {0,3})(`{3,20}|~{3,20}) ?[\w+#.-]{0,30}$/;
/** After any list or quote markers: another kind of fence, or HTML, which may swallow a fence. */
const DISPUTED = /^[\s>*+\d.)-]*(?:```|~~~|<)|^[\s>*+\d.)-]{80}/;

/** Follows the fenced code that CommonMark and Showdown, which n8n's Markdown node uses, agree on. */
export class FenceTracker {
	open?: { start: number; indent: string; fence: string; hasContent: boolean };
	/** The two may differ on where code is, from here to the end. */
	isLost = false;
	private head = '';

	/** Takes a character that is not a line break. */
	add(character: string): void {
		if (this.head.length < HEAD_LENGTH) this.head += character;
	}

	/** Where the code began, if this line closes it. */
	endLine(position: number): number | undefined {
		const line = this.head;
		this.head = '';
		if (this.isLost) return undefined;
		if (this.open) return this.readInside(line, this.open);
		const [, indent, fence] = OPENER.exec(line) ?? [];
		if (fence) this.open = { start: position, indent, fence, hasContent: false };
		else if (DISPUTED.test(line)) this.lose();
		return undefined;
	}

	lose(): void {
		this.isLost = true;
		this.open = undefined;
	}

	private readInside(line: string, open: NonNullable<FenceTracker['open']>): number | undefined {
		const { start, indent, fence, hasContent } = open;
		const isWhole = line.length < HEAD_LENGTH;
		if (hasContent && isWhole && line.replace(/ +$/, '') === indent + fence) {
			this.open = undefined;
			return start;
		}
		open.hasContent = true;
		const text = line.trimStart();
		const mayClose = text.startsWith(fence) || (!isWhole && text.length < fence.length);
		const mayLeaveList = line !== '' && !line.startsWith(indent);
		// Showdown takes `<pre>` blocks out before it looks for fences.
		if (mayClose || mayLeaveList || /^<pre/i.test(text)) this.lose();
		return undefined;
	}
}
