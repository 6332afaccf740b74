import type MarkdownIt from 'markdown-it';

interface Cell {
	token: MarkdownIt.Token;
	text: string;
}

/** With its sign, currency and unit, as in `-$1,200.50`, `(3.5%)`, `1 200 €` or `12 ms`. */
const NUMBER =
	/^[(~≈<>+\-−±▲▼ ]*(?:[A-Z]{0,3}\p{Sc} ?|[A-Z]{3} )?[+\-−]?\.?\d[\d.,'’\s]*(?:[%×\p{Sc}]|\p{L}{1,4})?\)?$/u;
const NO_VALUE = /^(?:[-–—]?|n\/a|null)$/i;

/** A date or an id that broke at its hyphen would be hard to read. */
const SHORT_WORD = /^\S{1,12}$/;
const LONGEST_NUMBER = 40;

const isNumber = ({ text }: Cell): boolean => text.length <= LONGEST_NUMBER && NUMBER.test(text);

/** The columns of every table, each from its heading down. */
function columnsOf(tokens: MarkdownIt.Token[]): Cell[][] {
	const columns: Cell[][] = [];
	let first = 0;
	let place = 0;
	for (const [index, token] of tokens.entries()) {
		if (token.type === 'table_open') first = columns.length;
		if (token.type === 'tr_open') place = first;
		if (token.type !== 'th_open' && token.type !== 'td_open') continue;
		const parts = tokens[index + 1].children ?? [];
		const text = parts.map(({ content }) => content).join('');
		(columns[place++] ??= []).push({ token, text });
	}
	return columns;
}

/** Sets columns of numbers flush right. Models write `:--` out of habit, so only other columns keep their alignment. */
export function alignColumns(tokens: MarkdownIt.Token[]): void {
	for (const [heading, ...cells] of columnsOf(tokens)) {
		const values = cells.filter(({ text }) => !NO_VALUE.test(text));
		const isNumeric = values.length > 0 && values.every(isNumber);
		const alignment = isNumeric
			? 'text-align:right'
			: (heading.token.attrGet('style') ?? 'text-align:left');
		heading.token.attrSet('style', alignment);
		for (const { token, text } of cells) {
			const staysWhole = isNumeric || SHORT_WORD.test(text);
			token.attrSet('style', `${alignment}${staysWhole ? ';white-space:nowrap' : ''}`);
		}
	}
}
