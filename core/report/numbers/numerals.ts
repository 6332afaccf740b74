export interface WrittenNumber {
	/** The field or column that holds it, if any. */
	name: string;
	value: number;
}

const LONGEST_CELL = 60;
const CURRENCY = String.raw`(?:\p{Sc}|US\$|USD|EUR|GBP|CHF)`;
const UNIT = String.raw`(?:%|\p{Sc}|USD|EUR|GBP|CHF|ms|s|min|h|[kKMGT]i?B|kg|g|km|m|°[CF]?)`;
const CELL = new RegExp(
	String.raw`^(\()?([-+−])?(?:${CURRENCY}\s?)?([-−])?(\.?\d[\d.,'’\s]*?(?:[eE][-+]?\d+)?)\s?${UNIT}?(\))?$`,
	'u',
);

/** Each way of writing digits, with what separates the thousands in it. "1.234" is in two of them. */
const NOTATIONS: Array<[form: RegExp, separator: RegExp]> = [
	[/^(?:0|[1-9]\d*)?(?:\.\d+)?(?:[eE][-+]?\d+)?$/, /,/g],
	[/^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?$/, /,/g],
	[/^[1-9]\d{0,2}(?:['’\s]\d{3})+(?:[.,]\d+)?$/, /['’\s]/g],
	[/^[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$/, /\./g],
	[/^(?![1-9]\d{0,2},\d{3}$)(?:0|[1-9]\d*),\d+$/, /\./g],
];

/** What a text may stand for, if all of it is one number with its sign, currency or unit. */
export function numbersInCell(text: string): number[] {
	if (text.length > LONGEST_CELL) return [];
	const [, opening, sign, lateSign, digits, closing] = CELL.exec(text.trim()) ?? [];
	if (!digits || Boolean(opening) !== Boolean(closing)) return [];
	// Accountants write a negative amount in brackets.
	const isNegative = Boolean(opening ?? lateSign) || (sign !== undefined && sign !== '+');
	return NOTATIONS.filter(([form]) => form.test(digits)).map(
		([, separator]) =>
			Number(digits.replace(separator, '').replace(',', '.')) * (isNegative ? -1 : 1),
	);
}

const MONTH = String.raw`(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`;
const DAY = String.raw`(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?\b`;
const YEAR = String.raw`(?:19|20)\d\d\b`;

/** Dates, addresses and list markers whose digits would otherwise stand alone as words. */
const NO_QUANTITY = new RegExp(
	[
		String.raw`\b${DAY}\.? ${MONTH}(?:,? ${YEAR})?`,
		String.raw`\b${MONTH}\.? (?:${DAY}(?![.,]\d)(?:,? ${YEAR})?|${YEAR})`,
		String.raw`\b(?:Q[1-4]|FY|in|since) ${YEAR}`,
		String.raw`\b\d{1,4}(?::\d\d)+(?:[.,]\d+)?(?: ?[-+]\d\d:?\d\d)?`,
		String.raw`\b(?:[iI][dD]|No\.) \d+`,
		String.raw`\bhttps?://[^\s"']+`,
		String.raw`^\s{0,8}\d{1,3}[.)] `,
	].join('|'),
	'g',
);

/** A name before `:` or `=`, a bracket, or a word with whatever joins an id or a number together. */
const TOKEN =
	/'?(?<name>[\p{L}_][\p{L}\d_]{0,60})["'*]{0,2} ?[:=]|(?<bracket>[[\]()])|(?:[^\s"[\](){}<>|;:=*`]|(?<=\d)[\u00a0\u202f](?=\d))+/gu;

/** The numbers that stand as words of their own in a line, as those in `T-12` and `2026-05-01` do not. */
export function* numbersInProse(line: string): Generator<WrittenNumber> {
	let name = '';
	let isInList = false;
	for (const { 0: token, groups } of line.replace(NO_QUANTITY, ' … ').matchAll(TOKEN)) {
		if (groups?.name) name = groups.name;
		else if (groups?.bracket) isInList = token === '[';
		else if (token.length > LONGEST_CELL && !token.includes(',')) name = '';
		else {
			const word = token.length > LONGEST_CELL ? token : token.replace(/^[',~]+|[',.!?]+$/g, '');
			const whole = isInList ? [] : numbersInCell(word);
			const values = whole.length > 0 ? whole : word.split(',').flatMap(numbersInCell);
			for (const value of values) yield { name, value };
			if (word && !isInList) name = '';
		}
	}
}
