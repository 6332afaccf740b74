import MarkdownIt from 'markdown-it';
import { Html, markup } from '../../review/html';
import { STYLES } from './mailStyles';
import { alignColumns } from './tableColumns';

const LINK = /^(https?:\/\/|mailto:)/i;

/** Short rows are filled up with cells, and a reference repeats its address, so a little text can make a huge page. */
const MOST_TOKENS = 30_000;
const MOST_LINK_CHARACTERS = 500_000;

/** The report's own headings stand above those of an answer. */
const HIGHEST_HEADING = 3;

const parser = new MarkdownIt({ html: false, breaks: true }).disable('image');
parser.validateLink = (url) => LINK.test(url);
parser.block.ruler.before('table', 'stopWhenHuge', (state, _start, end) => {
	if (state.tokens.length <= MOST_TOKENS) return false;
	state.line = end;
	return true;
});

export function preformatted(text: string): Html {
	return markup`<pre style="${STYLES.pre}">${text}</pre>`;
}

const { rules } = parser.renderer;
rules.fence = rules.code_block = (tokens, index) => preformatted(tokens[index].content).markup;
// Models break a line inside a cell with this tag, since Markdown has no way to.
rules.text = (tokens, index) =>
	markup`${tokens[index].content}`.markup.replace(/&lt;br ?\/?&gt;/gi, '<br>');
rules.table_open = () => `<div style="${STYLES.scroller}"><table style="${STYLES.table}">`;
rules.table_close = () => '</table></div>';

function style(token: MarkdownIt.Token): void {
	if (token.type.startsWith('heading_'))
		token.tag = `h${Math.max(HIGHEST_HEADING, Number(token.tag[1]))}`;
	if (token.nesting === -1) return;
	const own = [STYLES[token.tag], token.attrGet('style')].filter(Boolean).join(';');
	token.attrs = token.attrs?.filter(([name, value]) => name !== 'title' && value !== '') ?? null;
	if (own) token.attrSet('style', own);
}

/** HTML that runs and fetches nothing. Mail clients drop style sheets, so each element has its own style. */
export function mailMarkdown(text: string): Html {
	const blocks = parser.parse(text, {});
	if (blocks.length > MOST_TOKENS) return preformatted(text);
	const tokens = blocks.flatMap((block) => [block, ...(block.children ?? [])]);
	const linkCharacters = tokens.reduce(
		(sum, token) => sum + String(token.attrGet('href') ?? '').length,
		0,
	);
	if (linkCharacters > MOST_LINK_CHARACTERS) return preformatted(text);
	alignColumns(blocks);
	tokens.forEach(style);
	return new Html(parser.renderer.render(blocks, parser.options, {}));
}
