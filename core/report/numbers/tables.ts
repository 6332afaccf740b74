export interface Piece {
	/** The heading over a cell. It is empty for a line that is in no table. */
	column: string;
	text: string;
}

const DELIMITERS = ['|', '\t', ';', ','];
const RULE = /^[\s|:+=-]+$/;

function cellsOf(line: string, delimiter: string): string[] {
	const cells = [''];
	let isQuoted = false;
	for (const character of line.replaceAll('\\|', '/')) {
		if (character === '"' && delimiter !== '|') isQuoted = !isQuoted;
		else if (character === delimiter && !isQuoted) cells.push('');
		else cells[cells.length - 1] += character;
	}
	return cells.map((cell) => cell.trim());
}

/** Headings hold no amounts. That tells them from lines such as "North: 97,470". */
function isHeading(line: string, delimiter: string): boolean {
	if (!line.includes(delimiter) || /^\s*[[{]/.test(line)) return false;
	return delimiter !== ',' || !/\d,\d{3}(?!\d)|[:=] ?\S?\d|, .*[.:]$/.test(line);
}

/** Cuts a text into the cells of its Markdown, CSV and tab-separated tables, and its other lines. */
export function* splitTables(text: string): Generator<Piece> {
	const lines = text.split(/\r?\n/).filter((line) => !RULE.test(line));
	let table: { delimiter: string; columns: string[] } | undefined;
	for (const [index, line] of lines.entries()) {
		const cells = table ? cellsOf(line, table.delimiter) : [];
		if (cells.length === table?.columns.length) {
			for (const [place, cell] of cells.entries())
				yield { column: table.columns[place], text: cell };
			continue;
		}
		const next = lines[index + 1] ?? '';
		const delimiter = DELIMITERS.find(
			(each) => isHeading(line, each) && cellsOf(line, each).length === cellsOf(next, each).length,
		);
		table = delimiter ? { delimiter, columns: cellsOf(line, delimiter) } : undefined;
		// A table may have no headings, so its first line is read too, all but years that head columns.
		for (const piece of table?.columns ?? [line])
			if (!table || !/^(?:19|20)\d\d$/.test(piece)) yield { column: '', text: piece };
	}
}
