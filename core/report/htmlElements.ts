import { type Edit, END, type Rule } from './rewriter';

/** These can fetch through what they contain. */
const FETCH_BY_CONTENT = ['script', 'style', 'svg'];
/** Without attributes these are harmless, as in `List<Object>`. Outlook renders the `v:` ones. */
const FETCH_BY_ATTRIBUTE = [
	...'applet audio base bgsound embed fencedframe frame iframe image img input link'.split(' '),
	...'meta model object portal source track video'.split(' '),
	...'v:background v:fill v:image v:imagedata v:stroke v:vmlframe'.split(' '),
];
const NAME_BEGINNINGS = new Set(
	[...FETCH_BY_CONTENT, ...FETCH_BY_ATTRIBUTE].flatMap((name) =>
		[...name].map((_, index) => name.slice(0, index + 1)),
	),
);

const LONGEST_IMAGE_TAG = 2_000;
/** A quote before `,` or `:` may end a JSON string, which must not be swallowed. */
const ATTRIBUTE =
	/ +([\w-]+)=(?:\\"([^"\\]*)\\"|"(?! *[,:\]}])([^"\\]*)"|'([^'"\\]*)'|([^ "'\\]+))/gy;

/** A Markdown link in place of an `<img>`, given the text between its name and its `>`. */
function linkFor(attributes: string): string | undefined {
	const matches = [...attributes.matchAll(ATTRIBUTE)];
	const rest = attributes.slice(matches.reduce((length, [whole]) => length + whole.length, 0));
	const values = new Map(matches.map(([, name, ...value]) => [name.toLowerCase(), value.join('')]));
	const source = values.get('src') ?? '';
	if (!/^ *\/?$/.test(rest) || !/^https?:\/\/[\w.~:/?#@$&+,;=%-]+$/i.test(source)) return undefined;
	const label = values
		.get('alt')
		?.replace(/[^\p{L}\p{N} .,-]/gu, '')
		.trim();
	return `[${label || 'image'}](${source})`;
}

/** Makes a plain `<img>` a link, and the start tag of any other element that fetches into text. */
export class HtmlElements implements Rule {
	private tag?: Edit;
	private name = '';
	/** What has followed the name of an `<img>`. */
	private attributes?: string;

	read(character: string, position: number): Edit | undefined {
		if (this.tag) {
			if (this.attributes === undefined) this.readName(this.tag, character);
			else this.readImage(this.tag, this.attributes, character, position);
			if (this.tag.state !== 'open') this.tag = undefined;
		}
		if (character !== '<') return undefined;
		this.name = '';
		this.attributes = undefined;
		this.tag = { start: position, end: position + 1, replacement: '&lt;', state: 'open' };
		return this.tag;
	}

	private readName(tag: Edit, character: string): void {
		const longer = this.name + character.toLowerCase();
		if (character !== END && NAME_BEGINNINGS.has(longer)) {
			this.name = longer;
		} else if (this.name === 'img' && character === ' ') {
			this.attributes = character;
		} else {
			const endsName = character === END || /[\s/\\]/.test(character);
			const fetches = FETCH_BY_CONTENT.includes(this.name)
				? endsName || character === '>'
				: endsName && FETCH_BY_ATTRIBUTE.includes(this.name);
			tag.state = fetches ? 'wanted' : 'unwanted';
		}
	}

	private readImage(tag: Edit, attributes: string, character: string, position: number): void {
		if (attributes.length < LONGEST_IMAGE_TAG && /[^<>`\r\n]/.test(character)) {
			this.attributes = attributes + character;
			return;
		}
		tag.state = 'wanted';
		const link = character === '>' ? linkFor(attributes) : undefined;
		if (!link) return;
		tag.replacement = link;
		tag.end = position + 1;
	}
}
