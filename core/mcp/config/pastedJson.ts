import {
	createScanner,
	getNodeValue,
	type ParseErrorCode,
	parseTree,
	printParseErrorCode,
	visit,
} from 'jsonc-parser';
import { Fault } from '../../fault';
import { LIMITS, MEGABYTE } from '../../limits';
import { plural, withoutCodeFence } from '../../text';
import { foreignJsonFault } from './foreignText';

const MOST_VALUES = 10_000;
const OPTIONS = { allowTrailingComma: true };
const PASTE_LESS = 'Paste only the entries of the servers that you need.';

/** A fragment starts with a key, after any comments. */
function isFragment(text: string): boolean {
	const scanner = createScanner(text, true);
	scanner.scan();
	return text[scanner.getTokenOffset()] === '"';
}

/** Says where the mistake is but never quotes it, since the text may hold a token. */
function syntaxFault(text: string, error: ParseErrorCode, offset: number): Fault {
	const lines = text.slice(0, offset).split('\n');
	const what = printParseErrorCode(error)
		.replace(/\B[A-Z]/g, ' $&')
		.toLowerCase();
	const where = `line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
	const remedy = /[“”‘’']/.test(text.charAt(offset))
		? 'Replace its curly or single quotes with straight double quotes (").'
		: 'Paste the whole block again, with all its braces and no text around it. Comments and trailing commas are fine.';
	return new Fault('setup', `The JSON configuration is invalid: ${what} at ${where}`, remedy);
}

/** Stops at the first fault. The parser would go on past a million, and overflow the stack on depth. */
function assertParsable(text: string): void {
	let depth = 0;
	let values = 0;
	const count = (): void => {
		if (++values <= MOST_VALUES) return;
		const message = `The JSON configuration holds more than ${plural(MOST_VALUES, 'value')}`;
		throw new Fault('limit', message, PASTE_LESS);
	};
	const open = (): void => {
		count();
		if (++depth <= LIMITS.schemaDepth) return;
		const message = `The JSON configuration is invalid: it is nested deeper than ${LIMITS.schemaDepth} levels`;
		throw new Fault('limit', message, "Paste the server's configuration again.");
	};
	const close = (): void => void depth--;
	const onError = (error: ParseErrorCode, offset: number): never => {
		throw foreignJsonFault(text) ?? syntaxFault(text, error, offset);
	};
	const nesting = {
		onObjectBegin: open,
		onArrayBegin: open,
		onObjectEnd: close,
		onArrayEnd: close,
	};
	visit(text, { ...nesting, onLiteralValue: count, onError }, OPTIONS);
}

/** Reads JSON as it is copied from READMEs and editors: fenced, commented, or a bare fragment. */
export function parsePastedJson(pasted: string): unknown {
	if (Buffer.byteLength(pasted) > LIMITS.configurationBytes) {
		const message = `The JSON configuration is over the limit of ${LIMITS.configurationBytes / MEGABYTE} MB`;
		throw new Fault('limit', message, PASTE_LESS);
	}
	// Web pages indent with no-break spaces.
	const bare = withoutCodeFence(pasted).replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
	if (!bare.trim()) {
		const remedy = "Paste the server's configuration, or turn off Use JSON Configuration.";
		throw new Fault('setup', 'The JSON configuration is empty', remedy);
	}
	const text = isFragment(bare) ? `{${bare}\n}` : bare;
	assertParsable(text);
	const tree = parseTree(text, [], OPTIONS);
	return tree && getNodeValue(tree);
}
