import { isObject, type JsonObject, mapStrings, tryParseJson } from '../../json';
import { namesNoQuantity } from './fieldNames';
import { numbersInCell, numbersInProse, type WrittenNumber } from './numerals';
import { splitTables } from './tables';

/** A tool's result, with what it may only be repeating. */
export interface Evidence {
	result: string;
	args: unknown;
	question: string;
}

const DEEPEST = 100;

/** The names of the columns, where an object lists them apart from its rows. */
function columnsOf({ columns, fields, headers }: JsonObject): string[] | undefined {
	const list = columns ?? fields ?? headers;
	if (!Array.isArray(list)) return undefined;
	return list.map((column) => String(isObject(column) ? column.name : column));
}

/** Finds the quantities in one result, leaving out ids, dates and echoes of what was asked. */
class Reader {
	private readonly echoedTexts: string[] = [];
	private readonly echoedFields = new Set<string>();

	constructor(
		{ args, question }: Evidence,
		private readonly found: (value: number) => void,
	) {
		mapStrings([args, question], (text) => {
			// SQL servers repeat a script one statement at a time.
			for (const part of text.split(';').map((each) => each.trim())) {
				// A bare number is no echo: the result may hold the same one by right.
				if (/\d/.test(part) && numbersInCell(part).length === 0)
					this.echoedTexts.push(part, JSON.stringify(part).slice(1, -1));
			}
			return text;
		});
		this.echoedTexts.sort((a, b) => b.length - a.length);
		this.noteArguments('', args);
	}

	read(value: unknown, name = '', columns: string[] = [], depth = 0): void {
		if (depth > DEEPEST) return;
		if (typeof value === 'number') this.take({ name, value });
		else if (typeof value === 'string') this.readText(value, name, depth);
		else if (Array.isArray(value)) {
			const isRow = name === '' && value.length === columns.length;
			for (const [index, entry] of value.entries()) {
				if (Array.isArray(entry) && columns.length > 0) this.read(entry, '', columns, depth + 1);
				else this.read(entry, isRow ? columns[index] : name, [], depth + 1);
			}
		} else if (isObject(value)) {
			const own = columnsOf(value);
			for (const [key, entry] of Object.entries(value)) this.read(entry, key, own, depth + 1);
		}
	}

	private noteArguments(name: string, value: unknown): void {
		if (Array.isArray(value)) for (const entry of value) this.noteArguments(name, entry);
		else if (isObject(value))
			for (const [key, entry] of Object.entries(value)) this.noteArguments(key, entry);
		else this.echoedFields.add(`${name.toLowerCase()} ${value}`);
	}

	private readText(text: string, name: string, depth: number): void {
		if (!/\d/.test(text)) return;
		const whole = numbersInCell(text);
		for (const value of whole) this.take({ name, value });
		if (whole.length > 0) return;
		const json = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
		if (json !== undefined) return this.read(json, name, [], depth + 1);
		const own = this.echoedTexts.reduce((rest, echo) => rest.replaceAll(echo, '…'), text);
		if (!own.includes('\n')) {
			for (const number of numbersInProse(own)) this.take({ ...number, name: number.name || name });
			return;
		}
		for (const piece of splitTables(own))
			this.readText(piece.text, piece.column || name, depth + 1);
	}

	private take({ name, value }: WrittenNumber): void {
		const isEcho = this.echoedFields.has(`${name.toLowerCase()} ${value}`);
		if (!isEcho && !namesNoQuantity(name, value)) this.found(value);
	}
}

export function quantitiesIn(evidence: Evidence[]): number[] {
	const quantities: number[] = [];
	for (const each of evidence)
		new Reader(each, (value) => quantities.push(value)).read(each.result);
	return quantities;
}
