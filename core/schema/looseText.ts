import { isDeeperThan, isObject, tryParseJson } from '../json';
import { LIMITS } from '../limits';

/** No longer text is a number, a truth value or another spelling of an option. */
const LONGEST_WORD = 200;
const JSON_NUMBER = /^-?(0|[1-9]\d*)(?:\.(\d+))?(?:e[+-]?\d+)?$/;
const WORDS = new Map([
	['true', true],
	['false', false],
	['null', null],
	['none', null],
	['nil', null],
]);
const NON_VALUES = ['', 'null', 'none', 'nil', 'undefined', 'n/a'];

function significantDigits(number: string): string {
	const [mantissa] = number.split('e');
	return mantissa.replace(/\D/g, '').replace(/^0+|0+$/g, '');
}

function exactNumber(word: string): number | undefined {
	if (!JSON_NUMBER.test(word)) return undefined;
	const number = Number(word);
	const isExact =
		Math.abs(number) <= Number.MAX_SAFE_INTEGER &&
		(String(number) === word || significantDigits(String(number)) === significantDigits(word));
	return isExact ? number : undefined;
}

/** The number, truth value or null that a text spells, if nothing is lost by reading it so. */
export function scalarIn(text: string): number | boolean | null | undefined {
	if (text.length > LONGEST_WORD) return undefined;
	const word = text.trim().toLowerCase();
	return WORDS.has(word) ? WORDS.get(word) : exactNumber(word);
}

/** The object or list that a text spells. */
export function containerIn(text: string): object | undefined {
	const parsed = /^\s*[[{]/.test(text) ? tryParseJson(text.trim()) : undefined;
	return parsed && !isDeeperThan(parsed, LIMITS.schemaDepth) ? parsed : undefined;
}

/** Only separators between letters are ignored: "-date" is not "date", nor is "1-2" "12". */
export function plainOption(text: string): string {
	if (text.length > LONGEST_WORD) return text;
	return text
		.trim()
		.toLowerCase()
		.replace(/(?<=\p{L})[\s_-]+(?=\p{L})/gu, '');
}

/** What models write for a parameter that they have no value for. */
export function isNonValue(value: unknown): boolean {
	if (typeof value === 'string') return NON_VALUES.includes(value.trim().toLowerCase());
	if (Array.isArray(value)) return value.length === 0;
	return value === null || (isObject(value) && Object.keys(value).length === 0);
}

/** Such a text may as well be a whole list, or broken JSON, as one item. */
export function mayBeSeveral(text: string): boolean {
	return /[,;\n]|^\s*[[{]/.test(text);
}

/** The sizes of the numbers in a JSON text whose spelling is lost by parsing, as that of 2.0 is. */
export function respeltNumbersIn(json: string): Set<number> {
	const spellings = json.match(/(?<![\w.])\d+(?:\.\d+(?:e[+-]?\d+)?|e[+-]?\d+)/gi) ?? [];
	return new Set(spellings.map(Number));
}
